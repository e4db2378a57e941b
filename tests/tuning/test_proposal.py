"""Edits to YAML files change the numbers asked for and keep the rest."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from popout.errors import InputError
from popout.tuning.proposal import edit_yaml

LEVELS = {("a", "levels"): [0.5, 20]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "# é\na:\n  levels: [1, 2]\t# paper\n",
            "# é\na:\n  levels: [0.5, 20]\t# paper; before tuning: 1, 2\n",
        ),
        (
            "\ufeffA:\r\n  Levels: ['1,5', 2]\r\nb: 1",
            "\ufeffA:\r\n  Levels: [0.5, 20]  # before tuning: 1,5, 2\r\nb: 1",
        ),
        (
            "a:\n  levels:\n  - 1  # hard\n  - 2\n",
            "a:\n  levels:\n  - 0.5  # hard\n  - 20  # before tuning: 1, 2\n",
        ),
        (
            "a: {levels: [3, 4], b: 1}  # before tuning: 1, 2",
            "a: {levels: [0.5, 20], b: 1}  # before tuning: 1, 2",
        ),
    ],
)
def test_comments_layout_and_line_ends_are_kept(tmp_path, before, after):
    path = tmp_path / "a.yaml"
    path.write_bytes(before.encode())
    edit = edit_yaml(path, LEVELS)
    assert path.read_bytes() == before.encode()
    edit.apply()
    assert path.read_bytes() == after.encode()


def test_a_list_that_an_anchor_shares_is_refused(tmp_path):
    path = tmp_path / "a.yaml"
    path.write_text("a: {levels: &both [1, 2]}\nb: {levels: *both}\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"a\.levels is shared"):
        edit_yaml(path, LEVELS)


@given(
    other=st.dictionaries(st.text("b#: é'\n", min_size=1), st.text("b#: é'\n")),
    flow=st.sampled_from([True, False, None]),
    width=st.integers(5, 80),
)
def test_whatever_the_layout_only_the_values_asked_for_change(tmp_path_factory, other, flow, width):
    path = tmp_path_factory.getbasetemp() / "layout.yaml"
    content = {"a": {"levels": [1, 2], "other": other}, "dwell": {"x": 3, "y": 4, "z": {**other}}}
    text = yaml.dump(content, default_flow_style=flow, width=width)
    path.write_text(text, encoding="utf-8")
    expected = yaml.safe_load(text)
    expected["a"]["levels"] = [0.5, 20]
    expected["dwell"] |= {"x": 5, "y": 6}
    edit = edit_yaml(path, LEVELS | {("dwell", "x"): [5], ("dwell", "y"): [6]})
    assert yaml.safe_load(edit.after) == expected
