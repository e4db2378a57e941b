"""The worked example of docs/python.md."""

import re
from pathlib import Path

import pytest


def test_the_example_runs(simulated_study, monkeypatch):
    docs = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", docs, re.DOTALL)
    monkeypatch.chdir(simulated_study.root)
    made = {}
    exec(code, made)
    assert made["medians_ms"][7] < made["medians_ms"][3]
    assert made["half_way_ms"] <= made["trial"].dwell_end_ms - 450
    assert (made["labels"] == "fixation").mean() == pytest.approx(0.8, abs=0.2)
    assert made["scores"]["nss"] > 1
