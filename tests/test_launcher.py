"""``run_experiment.py``, short of a real installation."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def checkout(empty_study):
    for name in ("run_experiment.py", "pyproject.toml"):
        shutil.copy(ROOT / name, empty_study.root)
    return empty_study.root


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


def test_where_popout_is_installed_nothing_is_installed(checkout, tmp_path):
    done = python(checkout / "run_experiment.py", "verify", cwd=tmp_path)
    assert "Sessions checked: 0" in done.stdout
    assert not (checkout / ".venv").exists()


def test_an_unsupported_python_is_told_which_to_use(checkout):
    pretend = "import sys; sys.version_info = (3, 14, 0); import run_experiment as r; r.main()"
    done = python("-S", "-c", pretend, cwd=checkout)
    assert done.returncode == 1
    assert "3.10, 3.11" in done.stderr
    assert not (checkout / ".venv").exists()


def test_slips_at_the_prompt_get_the_fix(checkout):
    assert "Did you mean analyse?" in python("-m", "popout", "analyze", cwd=checkout).stderr
    assert "Go up to" in python("-m", "popout", "status", cwd=checkout / "sessions").stderr
