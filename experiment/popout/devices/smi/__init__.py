"""SMI trackers that are served by iView X, over its UDP text protocol."""

from popout.devices.smi.tracker import SmiTracker

__all__ = ["SmiTracker"]
