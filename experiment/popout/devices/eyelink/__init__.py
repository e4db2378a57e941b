"""SR Research EyeLink trackers, through the vendor's ``pylink``."""

from popout.devices.eyelink.tracker import EyeLinkTracker

__all__ = ["EyeLinkTracker"]
