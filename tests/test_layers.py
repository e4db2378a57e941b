import ast
import subprocess
import sys
from pathlib import Path

import popout

PACKAGE = Path(popout.__file__).parent
BASE = {"gaze", "settings", "errors", "files", "geometry", "study", "tables"}
RECORDS = BASE | {"stimuli", "calibration", "sessions"}
MAY_IMPORT = {
    **dict.fromkeys([*BASE, "stimuli", "calibration"], BASE),
    "sessions": RECORDS,
    "runner": RECORDS,
    "analysis": RECORDS,
    "saliency": RECORDS | {"analysis"},
    "tuning": RECORDS | {"analysis"},
    "console": RECORDS | {"runner"},
    "devices": RECORDS | {"runner"},
}


def imports():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((layer, (prefix + alias.name).split(".")) for alias in node.names)


def test_imports_point_down():
    ours = {(layer, name[1]) for layer, name in imports() if name[0] == "popout"}
    free = ("cli", "__init__", "__main__")
    assert {(a, b) for a, b in ours if a not in (*free, b) and b not in MAY_IMPORT[a]} == set()


def test_only_devices_import_psychopy_or_pylink():
    vendors = ("psychopy", "pylink", "pyglet")
    assert {layer for layer, name in imports() if name[0] in vendors} == {"devices"}


def loaded_by(code):
    code += "\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_python_interface_does_not_load_psychopy():
    loaded = loaded_by("from popout import *")
    assert "popout.gaze.dwell" in loaded
    assert not loaded & {"psychopy", "matplotlib", "popout.runner"}


def test_help_loads_nothing_heavy():
    loaded = loaded_by("from popout.cli import main; main(['--help'], standalone_mode=False)")
    assert "popout.cli.commands.score" in loaded
    assert not loaded & {"numpy", "pandas", "pydantic", "psychopy", "flask"}
