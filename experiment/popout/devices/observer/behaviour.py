"""Where the simulated person looks, and when they press a key, for each kind of scene.

Places are complex numbers, x + iy, in screen pixels.
"""

import math
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from popout.devices.observer.traits import Traits
from popout.geometry import Box, Screen
from popout.runner.scene import Scene, Shown
from popout.stimuli.manifest import Entry, StimulusSet

REACTION_MS = 180  # from a change on the screen to the first saccade that answers it
SACCADE_MS = 33  # of a typical saccade; a look lasts this much longer than its fixation
SET_SIZE_TYPE = 6  # its level is a number of items, not a contrast
SIZE_TYPE = 11  # its contrast is nil at the middle level

_ANGLES = 0, 9.59, 19.47, 30, 41.81, 56.44, 90
#: The observer's sensitivity, by type: the paper's levels are evenly spaced in strength. It does
#: not follow the catalogue, so that a level that is made easier is easier for the observer too.
PAPER_LEVELS: dict[int, tuple[float, ...]] = {
    1: (180, 135, 105, 75, 45, 30, 15),
    2: _ANGLES,
    3: (1.02, 1.22, 1.51, 1.97, 2.33, 2.82, 3.64),
    4: (3, 5, 7, 8, 9, 10),
    5: (2.5, 7.5),
    7: (1.25, 1.67, 2.08, 2.5, 3.33, 4.17, 5),
    8: (1.5, 1.8),
    9: (0, 0.1168, 0.2395, 0.375, 0.5334, 0.7313, 1),
    10: (0, 0.5),
    11: (0.75, 1, 1.25, 1.5, 2, 2.5, 3),
    12: _ANGLES,
    13: (0, 33.56, 48.19, 60, 70.53, 80.41, 90),
    14: _ANGLES,
    15: (0, 4.26, 8.65, 13.33, 18.58, 25.09, 40),
}


class Look(NamedTuple):
    """A saccade to a place and the fixation there, with a key press at the end if one is named."""

    place: complex
    duration_ms: float
    key: str | None = None


def strength_of(entry: Entry) -> float:
    """Say how far the target stands out, from 0 to 1."""
    if entry.psi is None:
        return 0.7 if entry.discriminable else 0.0
    psi = entry.psi
    if entry.level_value is not None and (levels := PAPER_LEVELS.get(entry.type)):
        order = slice(None, None, 1 if levels[0] < levels[-1] else -1)
        ranks = np.linspace(0, 1, len(levels))
        psi = float(np.interp(entry.level_value, levels[order], ranks[order]))
    return abs(2 * psi - 1) if entry.type == SIZE_TYPE else psi


class Behaviour:
    def __init__(
        self, traits: Traits, screen: Screen, stimuli: StimulusSet, absent_key: str, rng: Random
    ):
        self.traits, self.stimuli, self.absent_key, self.rng = traits, stimuli, absent_key, rng
        self.deg = screen.px_per_deg
        self.centre = complex(*screen.centre_px)
        self.look_ms = traits.fixation_ms * rng.uniform(0.94, 1.06) + SACCADE_MS
        self.find_ms = traits.find_ms * rng.uniform(0.85, 1.15)

    def looks(self, scene: Scene, start: complex) -> Iterator[Look]:
        """Answer ``scene`` without end, beginning with the gaze at ``start``."""
        if scene.dot:
            return self._follow(complex(scene.dot.x_px, scene.dot.y_px), start)
        if scene.stimulus and scene.stimulus.task == "free_viewing":
            return self._view(scene.stimulus, start)
        if scene.stimulus:
            return self._search(scene.stimulus, start)
        return self._read(scene.awaits_key) if scene.awaits_key else self._rest()

    def _near(self, place: complex, sd_deg: float) -> complex:
        gauss = self.rng.gauss
        return place + complex(gauss(0, sd_deg), gauss(0, sd_deg)) * self.deg

    def _duration_ms(self) -> float:
        return 110 + self.rng.gammavariate(3, (self.look_ms - 110) / 3)

    def _varied(self, mean_ms: float) -> float:
        return self.rng.gammavariate(16, mean_ms / 16)

    def _rest(self) -> Iterator[Look]:
        while True:
            yield Look(self._near(self.centre, 1.2), 2 * self._duration_ms())

    def _read(self, key: str) -> Iterator[Look]:
        while True:
            for word in range(-2, 3):
                place = self._near(self.centre + 2.5 * word * self.deg, 0.3)
                yield Look(place, self._duration_ms(), key if word == 2 else None)

    def _follow(self, dot: complex, start: complex) -> Iterator[Look]:
        if abs(dot - start) > 5 * self.deg:  # a long saccade falls short and is corrected
            yield Look(start + 0.93 * (dot - start), 170)
        while True:
            yield Look(self._near(dot, 0.06), self.rng.uniform(400, 900))

    def _step(self, here: complex, canvas: Box) -> complex:
        """Choose the next place: more often sideways than up or down, and towards the centre."""
        rng = self.rng
        for _ in range(8):
            length = (1 + rng.gammavariate(2, self.traits.saccade_deg / 2)) * self.deg
            angle = rng.random() * math.tau
            place = here + length * complex(math.cos(angle), 0.75 * math.sin(angle))
            place += 0.25 * (self.centre - place)
            if canvas.contains(place.real, place.imag) and abs(place - here) > self.deg:
                return place
        return self.centre

    def _view(self, shown: Shown, here: complex) -> Iterator[Look]:
        canvas, target = _boxes(shown)
        pull = self.traits.free_viewing_pull * strength_of(shown.entry)
        while True:
            if target and self.rng.random() < pull:
                here = complex(
                    self.rng.triangular(target.left, target.right),
                    self.rng.triangular(target.top, target.bottom),
                )
            else:
                here = self._step(here, canvas)
            yield Look(here, self._duration_ms())

    def _search(self, shown: Shown, start: complex) -> Iterator[Look]:
        traits, entry, rng = self.traits, shown.entry, self.rng
        canvas, target = _boxes(shown)
        if entry.type == SET_SIZE_TYPE:
            serial = entry.subtype.startswith("conjunctive")
            extra_ms = traits.slope_ms_per_item * (entry.n_items or 0) * serial
            chance = 1 - traits.lapse_share
            give_up_ms = traits.give_up_ms if target else 2 * (self.find_ms + extra_ms)
        else:
            strength = strength_of(entry)
            extra_ms = traits.contrast_effect_ms * max(0, 1 - strength)
            chance, give_up_ms = traits.chance_of_finding(strength), traits.give_up_ms
        if target and rng.random() < chance:
            # The target is kept out of the scan, so the first look at it comes when planned.
            scan = self._scanner(shown, start, canvas, target.grown(0.75 * self.deg))
            yield from self._spend(self._varied(self.find_ms + extra_ms - REACTION_MS), scan)
            goal = complex(*target.centre)
            if rng.random() < traits.passing_look_share:
                yield Look(self._near(goal, 0.3), self._duration_ms())
                beside = self._scanner(shown, goal, canvas, target.grown(1.5 * self.deg))
                yield from self._spend(self._varied(1.5 * self.look_ms), beside)
            yield Look(self._near(goal, 0.3), self._duration_ms())
            yield from self._spend(traits.patience_ms, lambda: self._near(goal, 0.15), slower=2)
        else:
            scan = self._scanner(shown, start, canvas, None)
            yield from self._spend(self._varied(give_up_ms - REACTION_MS), scan)
        while True:
            yield Look(scan(), self._duration_ms(), self.absent_key)
            yield from self._spend(2000, scan)

    def _spend(
        self, total_ms: float, choose: Callable[[], complex], slower: float = 1
    ) -> Iterator[Look]:
        """Fill exactly ``total_ms`` with looks."""
        while total_ms > 0:
            duration_ms = slower * self._duration_ms()
            if total_ms - duration_ms < 130:
                duration_ms = total_ms
            total_ms -= duration_ms
            yield Look(choose(), duration_ms)

    def _scanner(
        self, shown: Shown, here: complex, canvas: Box, shunned: Box | None
    ) -> Callable[[], complex]:
        """Make a chooser of places that goes from item to item, those not yet seen first."""
        points = np.array(self.stimuli.items_px.get(shown.entry.id, ()), float).reshape(-1, 2)
        items = points.view(complex)[:, 0] + complex(*shown.origin_px)
        if shunned:
            away = items - complex(*shunned.centre)
            wide = abs(away.real) > (shunned.right - shunned.left) / 2
            items = items[wide | (abs(away.imag) > (shunned.bottom - shunned.top) / 2)]
        seen_px = np.zeros(len(items))

        def choose() -> complex:
            nonlocal here
            aim = self._step(here, canvas)
            if len(items) > 1:
                nearest = (abs(items - aim) + seen_px).argmin()
                seen_px[nearest] += 10 * self.deg
                aim = self._near(items.item(nearest), 0.3)
            else:
                for _ in range(20):
                    if not (shunned and shunned.contains(aim.real, aim.imag)):
                        break
                    aim = self._step(aim, canvas)
            here = aim
            return aim

        return choose


def _boxes(shown: Shown) -> tuple[Box, Box | None]:
    """Return the image and its target, on the screen."""
    entry, target = shown.entry, shown.entry.target_box
    canvas = Box(0, 0, entry.width_px, entry.height_px).moved(*shown.origin_px)
    return canvas, target.moved(*shown.origin_px) if target else None
