"""Find the tracker that a rig names. Installed packages add theirs through an entry point."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from popout.devices.mouse import MouseTracker
from popout.errors import SetupError
from popout.runner.ports import Tracker
from popout.settings.rig import Rig

if TYPE_CHECKING:
    from popout.devices.window import Window

GROUP = "popout.trackers"


def make_tracker(
    rig: Rig, window: "Window | None", trace: Callable[[str], None] | None = None
) -> Tracker:
    """Build the tracker without contacting it. Nothing ever falls back to the mouse."""
    if rig.tracker == "mouse":
        if window is None:
            raise SetupError("The mouse rig needs a window.")
        return MouseTracker(rig, window.screen, window.pointer)
    installed = entry_points(group=GROUP)
    if rig.tracker not in installed.names:
        known = ", ".join(sorted({"mouse", *installed.names}))
        raise SetupError(f"tracker is {rig.tracker} in calibration/{rig.name}.yaml. Use: {known}.")
    tracker: Tracker = installed[rig.tracker].load()(rig, rig.screen, trace)
    return tracker
