"""What is planted in the simulated observer comes back, and nothing else."""

import pytest

import popout
import support
from popout.analysis import summaries
from popout.analysis.selection import Selection

NO_EFFECTS = {"contrast_effect_ms": 0, "slope_ms_per_item": 0, "threshold": "null"}
EFFECTS = {"contrast_effect_ms": 900, "slope_ms_per_item": 45}


@pytest.mark.parametrize("traits", [EFFECTS, NO_EFFECTS], ids=["effects", "none"])
def test_slopes_come_back(study, traits):
    sets = [f"--set=rig.options.{key}={value}" for key, value in traits.items()]
    blocks = "--block=feature-conjunction", "--block=colour-red"
    support.popout(study, "dry-run", "--participants=12", "--no-report", *blocks, *sets)
    slopes = summaries.slopes(Selection(popout.load_study(study.root, "simulated")))
    slopes = slopes.set_index(["type", "subtype", "measure"]).sort_index()
    per_item_ms = traits["slope_ms_per_item"]
    for key, planted, widest in (
        (("6", "conjunctive", "box_localisation_ms"), per_item_ms, 20),
        (("6", "conjunctive-absent", "identification_ms"), 2 * per_item_ms, 30),
        (("6", "feature", "box_localisation_ms"), 0, 10),
        (("9", "all", "box_localisation_ms"), -traits["contrast_effect_ms"], 300),
    ):
        found = slopes.loc[key]
        reach = found.ci_high - found.estimate
        assert reach < widest
        # One 95 % interval in twenty misses, so eight of them are given half as much again.
        assert found.estimate == pytest.approx(planted, abs=1.5 * reach)
