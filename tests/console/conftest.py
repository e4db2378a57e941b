import os
import shutil

import pytest

from console_page import CHROMIUM
from popout.study import StudyFolder
from support import popout


@pytest.fixture(scope="session")
def short_study(generated_study, tmp_path_factory):
    """Two short simulated participants, one of whose IDs begins the other's. Read it only."""
    study = StudyFolder.open(
        shutil.copytree(generated_study.root, tmp_path_factory.mktemp("short") / "study")
    )
    for name, rate_hz in (("P07", 50), ("P071", 500)):
        subset = "--type=1", "--type=6", "--type=7", "--trials-per-block=3"
        popout(study, "dry-run", "--participant", name, "--rate", rate_hz, "--no-report", *subset)
    return study


@pytest.fixture
def used_study(short_study, tmp_path):
    return StudyFolder.open(shutil.copytree(short_study.root, tmp_path / "étude 3"))


@pytest.fixture
def chromium():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
