"""Find the right ``pylink``, and turn its failures into ours."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from typing import Any

from popout.errors import TrackerError

_REINSTALL = (
    "Run `pip uninstall pylink pylink-square`, "
    "then `pip install --force-reinstall sr-research-pylink`."
)


def load_pylink() -> Any:
    try:
        with redirect_stdout(io.StringIO()):  # it prints a banner
            pylink = import_module("pylink")
    except (ImportError, SyntaxError, OSError) as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "pylink":
            raise TrackerError(
                "An EyeLink needs SR Research's library. Run `pip install sr-research-pylink`."
            ) from error
        raise TrackerError(
            f"`pylink` cannot be imported: {error}. It is damaged, or is an unrelated package "
            f"with the same name. {_REINSTALL}"
        ) from error
    if not hasattr(pylink, "EyeLink"):
        raise TrackerError(
            "The installed `pylink` is an unrelated package with the same name as SR Research's. "
            f"{_REINSTALL}"
        )
    return pylink


def call_if_offered(owner: Any, method: str, *arguments: object) -> Any:
    """Call what a recording can do without. A ``pylink`` that lacks it gives None."""
    return getattr(owner, method)(*arguments) if hasattr(owner, method) else None


def failure(action: str, cause: object) -> TrackerError:
    return TrackerError(
        f"Cannot {action}: {str(cause).strip().rstrip('.')}. Check that the EyeLink Host PC runs "
        "its tracker program, the cable, and the address in the rig's options."
    )


@contextmanager
def attempt(action: str) -> Iterator[None]:
    """pylink reports every fault as a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        raise failure(action, error) from error
