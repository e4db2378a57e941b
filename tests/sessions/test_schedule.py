from collections import Counter

import pytest

from popout.errors import InputError, SetupError
from popout.sessions.ids import resolve_id, retired_file
from popout.sessions.schedule import draw_schedule
from popout.stimuli.manifest import StimulusSet


@pytest.fixture
def draw(generated_study):
    stimuli = StimulusSet.read(generated_study.generated)
    return lambda name, *changes: draw_schedule(generated_study.protocol(changes), stimuli, name)


def test_session_1_has_one_block_of_each_family_and_session_2_the_rest(draw, generated_study):
    families = generated_study.protocol().families
    firsts = Counter()
    for name in map(str, range(40)):
        schedule = draw(name)
        names = {block.name for block in schedule["1"]}
        assert [len(names & {block.name for block in family}) for family in families] == [1] * 8
        keys = [key for session in "12" for block in schedule[session] for key in block.stimuli]
        assert (len(schedule["2"]), len(keys), len(set(keys))) == (10, 230, 230)
        assert not set(keys) & set(schedule["training"][0].stimuli)
        firsts.update(names)
    assert len(firsts) == 18


def test_the_order_follows_from_the_seed_and_the_id(draw):
    assert draw("P01") == draw("p01") != draw("p02")
    assert draw("p01") != draw("p01", "seed=1")


def test_a_subset_without_search_has_no_training(draw):
    assert list(draw("a", "subset.types=[4]")) == ["1"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("subset.blocks=[sise]", "no block sise.*size"),
        ("subset.types=[16]", "no type 16"),
        ("families=[[{name: a, type: 10, subtypes: [dark, lihgt]}]]", "lihgt.*dark, light"),
        ("families=[[{name: a, type: 4}, {name: b, type: 4}]]", "in two blocks"),
    ],
)
def test_a_slip_in_the_blocks_is_named(draw, change, message):
    with pytest.raises(SetupError, match=message):
        draw("a", change)


def test_ids(empty_study):
    (empty_study.tree("recorded") / "sub-P-01").mkdir(parents=True)
    retired_file(empty_study, "recorded").write_text("x9\n", encoding="utf-8")
    for typed, meant in {"007": "007", "p-01": "P-01", " sub-p-01": "P-01"}.items():
        assert resolve_id(empty_study, "recorded", typed) == meant
    refused = {"../x": "cannot be", "": "cannot be", "é": "cannot be", "=1": "cannot be"}
    for typed, message in {**refused, "p01": "too like P-01", "X9": "withdrawn"}.items():
        with pytest.raises(InputError, match=message):
            resolve_id(empty_study, "recorded", typed)
