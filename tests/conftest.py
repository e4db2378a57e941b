"""Fixtures that many test files share."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from popout.study import StudyFolder
from support import popout

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real recordings, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings are not beside this checkout")
    return folder


@pytest.fixture
def empty_study(tmp_path):
    return StudyFolder.create(tmp_path / "étude 1")


@pytest.fixture(scope="session")
def generated_study(tmp_path_factory):
    """A study with the default stimuli. Read it only."""
    study = StudyFolder.create(tmp_path_factory.mktemp("generated"))
    popout(study, "stimuli", "generate")
    return study


@pytest.fixture
def study(generated_study, tmp_path):
    """A test's own study, with the default stimuli and no recordings."""
    return StudyFolder.open(shutil.copytree(generated_study.root, tmp_path / "étude 2"))


@pytest.fixture(scope="session")
def simulated_study(generated_study, tmp_path_factory):
    """A study with three whole simulated participants. Copy it before changing a record."""
    root = shutil.copytree(generated_study.root, tmp_path_factory.mktemp("simulated") / "study")
    study = StudyFolder.open(root)
    popout(study, "dry-run", "--participants", "3", "--no-report")
    return study


@pytest.fixture
def screen(request):
    """A virtual screen of its own; returns the environment that points at it."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Xvfb and xdotool")
    size = getattr(request, "param", "1280x1024")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        f"{size}x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield {**os.environ, "DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()
