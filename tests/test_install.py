"""Install popout as others will, into a clean environment outside the checkout.

INSTALL_PYTHON names another Python, and INSTALL_FROM=git installs the last commit.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from console_page import console
from popout.study import DEFAULT_FILES, StudyFolder
from real_window import mouse_session
from support import popout

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """Build from a copy of the checkout that holds recordings, and has no git to ignore them."""
    copy, built = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("dist")
    shutil.copytree(ROOT / "experiment", copy / "experiment")
    StudyFolder.create(copy)
    for name in ("pyproject.toml", "README.md", "LICENSE", "run_experiment.py"):
        shutil.copy(ROOT / name, copy)
    for folder in ("sessions/recorded/sub-1", "results", "calibration/monitor", "logs"):
        (copy / folder).mkdir(parents=True)
        (copy / folder / "private.json").write_text("{}", encoding="utf-8")
    subprocess.run([*UV, "build", "--python", sys.executable, "-o", built, copy], check=True)
    return next(built.glob("*.whl")), next(built.glob("*.tar.gz"))


def test_no_package_holds_a_recording(packages):
    with zipfile.ZipFile(packages[0]) as wheel, tarfile.open(packages[1]) as source:
        assert {f"popout/defaults/{name}" for name in DEFAULT_FILES} <= set(wheel.namelist())
        assert not [name for name in wheel.namelist() + source.getnames() if "private" in name]


def test_an_installed_popout_does_a_whole_day(packages, screen, tmp_path, monkeypatch):
    venv, base = tmp_path / "my venv", os.environ.get("INSTALL_PYTHON", sys.executable)
    source = f"git+{ROOT.as_uri()}" if os.environ.get("INSTALL_FROM") == "git" else packages[0]
    subprocess.run([*UV, "venv", "--python", base, venv], check=True, cwd=tmp_path)
    subprocess.run([*UV, "pip", "install", "--python", venv, source], check=True, cwd=tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "executable", str(venv / "bin" / "python"))

    subprocess.run([venv / "bin" / "popout", "init", "mon étude"], check=True)
    study = StudyFolder.open(tmp_path / "mon étude")
    popout(study, "dry-run", "--trials-per-block", 2)
    assert "simulated" in (study.results("simulated") / "report.html").read_text("utf-8").lower()
    with console(study) as (_, address), build_opener(ProxyHandler({})).open(address) as page:
        assert b"popout" in page.read()
    options = "--skip-calibration", "--block", "size", "--trials-per-block", 1
    with mouse_session(study, screen, *options) as driver:
        driver.dismiss("welcome")
        driver.dismiss("slide")
        driver.expect("onset")
        driver.xdotool("key", "n")
        driver.dismiss("done")
        assert "1 of 1" in driver.finish()
    assert "All is in order" in popout(study, "verify")
    popout(study, "tune", "--data", "simulated")
    popout(study, "export", "bids", "--data", "simulated")
