"""A seeded, simulated participant and the tracker that watches them."""

from popout.devices.observer.tracker import Observer
from popout.devices.observer.traits import Traits

__all__ = ["Observer", "Traits"]
