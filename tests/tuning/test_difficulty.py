"""Curves, floors, ceilings and proposed levels."""

import numpy as np
import pytest

from planted_pilots import ANGLES, orientation, pilot, recovers
from popout.stimuli.catalogue import load_catalogue
from popout.tuning.curves import Interval, fit_time
from popout.tuning.difficulty import Answer, Difficulty
from popout.tuning.levels import advise_levels
from popout.tuning.proposal import edit_yaml
from popout.tuning.tables import levels_table, subtypes_table


@pytest.fixture
def catalogue(empty_study):
    return load_catalogue(empty_study.catalogue_file)


def answered(times_ms, people=8, **columns):
    """Everyone takes about these times at the seven levels; None is a miss."""
    stimuli = [orientation(k, a).model_copy(update=columns) for k, a in enumerate(ANGLES, start=1)]
    return Difficulty(
        [
            Answer(str(person), stimulus, time_ms and time_ms * (0.95 + 0.1 * (person % 2)))
            for person in range(people)
            for stimulus, time_ms in zip(stimuli, times_ms, strict=False)
        ],
        len(ANGLES),
    )


def test_a_planted_threshold_is_recovered_within_its_interval():
    assert sum(map(recovers, range(30))) >= 27


def test_the_interval_is_narrow_enough_to_tell_two_thresholds_apart():
    assert pilot(1, 0.2, 6).threshold.high < pilot(2, 0.6, 6).threshold.low


def test_the_time_curve_holds_the_truth_in_its_interval():
    rng, x = np.random.default_rng(1), np.tile(np.linspace(0, 1, 7), 4)
    true_ms = 600 * np.exp(2 * np.maximum(0.6 - x, 0))
    fits = [fit_time(x, true_ms * rng.lognormal(0, 0.3, len(x))) for _ in range(100)]
    intervals = [Interval.of(fit.at(x[1:2])) for fit in fits]
    assert 88 <= sum(low <= true_ms[1] <= high for _, low, high in intervals) < 100


def test_levels_at_the_floor_and_the_ceiling_move_into_the_useful_range(catalogue):
    difficulty = answered([None, None, None, 2000, 600, 600, 600])
    assert difficulty.marks(ANGLES) == ["floor"] * 3 + [""] + ["ceiling"] * 3
    control, hardest, *_, easiest = proposed = advise_levels(difficulty, catalogue).proposed
    assert control == 0
    assert ANGLES[2] <= hardest < ANGLES[3] < easiest <= ANGLES[4]
    assert sorted(set(proposed)) == list(proposed)
    assert len(proposed) == 7


@pytest.mark.parametrize(
    ("times_ms", "columns", "verdict", "reason"),
    [
        ([None, 3000, 2400, 1900, 1500, 1100, 600], {}, "keep", "No level is wasted"),
        ([None] * 7, {}, "by hand", "Add easier"),
        ([600] * 7, {}, "by hand", "Add harder"),
        ([600] * 7, {"type": 6}, "keep", "set sizes"),
        ([None] * 4 + [900, 700, 500], {"level_value": None}, "by hand", "from 30 to 90"),
        ([None] * 4 + [900, 700, 500], {"type": 0}, "by hand", "not in the catalogue"),
        ([None, 900], {}, "too little data", "Fewer than three levels"),
        ([None, None, None, 900, 500], {}, "too little data", "Not all"),
    ],
)
def test_nothing_is_proposed_where_the_data_support_no_change(
    catalogue, times_ms, columns, verdict, reason
):
    difficulty = answered(times_ms, **columns)
    advice = advise_levels(difficulty, catalogue)
    assert (advice.verdict, advice.proposed) == (verdict, None)
    assert reason in advice.reason
    assert levels_table(difficulty)["trials"].tolist() == [8] * len(times_ms)
    assert subtypes_table([(difficulty, advice)])["verdict"].tolist() == [verdict]


def test_one_participant_is_too_few_and_the_number_asked_for_is_about_enough(catalogue):
    alone = pilot(3, 0.4, participants=1)
    assert advise_levels(alone, catalogue).verdict == "too little data"
    assert (alone.more_trials, alone.more_participants) == (14, 2)
    shallow = [pilot(seed, 0.4, 3, threshold_spread=0.15) for seed in range(8)]
    needed = 3 + round(np.median([each.more_participants for each in shallow]))
    assert needed > 3
    again = [pilot(seed, 0.4, needed, threshold_spread=0.15) for seed in range(8, 16)]
    assert np.median([each.more_participants for each in again]) <= 1


def test_levels_that_were_proposed_are_then_kept(empty_study, catalogue):
    original, respaced = empty_study.catalogue_file.read_bytes(), 0
    for seed in range(6):
        difficulty = pilot(seed, 0.6, 6)
        if (advice := advise_levels(difficulty, catalogue)).proposed:
            respaced += 1
            empty_study.catalogue_file.write_bytes(original)
            edit_yaml(empty_study.catalogue_file, {advice.current.path: advice.proposed}).apply()
            again = advise_levels(difficulty, load_catalogue(empty_study.catalogue_file))
            assert again.verdict == "keep"
    assert respaced >= 3
