"""The choice of a trigger setting, from counts that are given."""

from collections import Counter

from popout.tuning.advice import advise_trigger
from popout.tuning.trigger import Setting, Tally

NOW = Setting(1000, 1.0, 80, 700, 0.7)
WIDER, WIDEST = NOW._replace(margin_deg=1.25), NOW._replace(margin_deg=2.0)
SHORTER = NOW._replace(dwell_ms=600)


def tally(trials=200, cannot_tell=0, **errors):
    return Tally(
        Counter(found=trials - cannot_tell, cannot_tell=cannot_tell, unproven=cannot_tell, **errors)
    )


def test_the_smallest_change_that_cures_the_failed_looks_is_chosen():
    tallies = {NOW: tally(failed_looks=20), WIDER: tally(failed_looks=1), WIDEST: tally()}
    assert advise_trigger(tallies, NOW).setting == WIDER


def test_a_difference_that_chance_explains_changes_nothing():
    tallies = {NOW: tally(failed_looks=4), WIDER: tally(), SHORTER: tally(passing_triggers=2)}
    advice = advise_trigger(tallies, NOW)
    assert advice.setting is None
    assert "you could use a dwell of 600 ms" in advice.sentences[-1]


def test_a_setting_that_cannot_be_judged_is_never_chosen_for_its_lack_of_errors():
    longer = NOW._replace(dwell_ms=1500)
    tallies = {NOW: tally(neighbour_triggers=30), longer: tally(cannot_tell=150)}
    advice = advise_trigger(tallies, NOW)
    assert advice.setting is None
    assert "hold_after_trigger_ms" in advice.sentences[-1]


def test_too_few_trials_give_no_advice_but_the_number_still_needed():
    tallies = {NOW: tally(45, failed_looks=30), WIDER: tally(45)}
    advice = advise_trigger(tallies, NOW)
    assert advice.setting is None
    assert "Record 15 more" in advice.sentences[0]
