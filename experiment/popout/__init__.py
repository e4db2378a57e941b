"""Run, analyse and model the eye-tracking experiment of Berga et al. 2019."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from popout.analysis.study import load_study
    from popout.gaze.detection import label_samples
    from popout.gaze.dwell import first_dwell
    from popout.saliency.metrics import score_map
    from popout.sessions.exports import read_samples

__all__ = ["first_dwell", "label_samples", "load_study", "read_samples", "score_map"]

_HOMES = {
    "first_dwell": "popout.gaze.dwell",
    "label_samples": "popout.gaze.detection",
    "load_study": "popout.analysis.study",
    "read_samples": "popout.sessions.exports",
    "score_map": "popout.saliency.metrics",
}


def __getattr__(name: str) -> Any:
    """Import a public function on first use, so that commands start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module 'popout' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
