"""What an earlier popout stored must open, whole, in every later one.

Each archive is a small study with a simulated participant, whose second session ran out of disk in
a trial and was continued. Never make one again: add another when the format changes.
"""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from popout import load_study, read_samples
from popout.errors import PopoutError
from popout.study import StudyFolder
from support import popout


@pytest.fixture
def version_1(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), tmp_path)
    return StudyFolder.open(tmp_path)


def test_version_1_opens_verifies_and_analyses(version_1):
    assert "Search trials replayed: 13. All is in order." in popout(version_1, "verify")
    assert "007" in popout(version_1, "status", "--data", "simulated")
    study = load_study(version_1.root, "simulated")
    outcomes = Counter(study.trials["outcome"])
    assert outcomes == {"absent_key": 5, "found": 4, "viewed": 2, "interrupted": 1}
    assert len(study.samples) == 3401
    assert study.samples["left_x_px"].sum() == pytest.approx(2084387.7, abs=0.005)
    assert len(read_samples(version_1.tree("simulated") / "sub-007/ses-1/gaze/0001.tsv")) > 500
    assert "report.html" in popout(version_1, "analyse", "--data", "simulated")


def test_a_newer_format_is_refused_by_every_reader(version_1):
    header = version_1.tree("simulated") / "sub-007/ses-1/session.json"
    header.write_bytes(header.read_bytes().replace(b'"format_version": 1', b'"format_version": 2'))
    for command in (["verify"], ["analyse"], ["tune"], ["export", version_1.root / "bids"]):
        assert "newer popout" in popout(version_1, *command, "--data", "simulated", ok=False)
    assert "newer popout" in popout(version_1, "dry-run", "--participant", "007", ok=False)
    with pytest.raises(PopoutError, match="newer popout"):
        load_study(version_1.root, "simulated")
