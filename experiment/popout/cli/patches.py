"""Patches in the participant's window, read by a photometer or typed by the operator.

Numbers are typed in the window itself, because it covers the terminal on a PC with one screen.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from popout.calibration.monitor import PRIMARIES, Channel, Reading, Surroundings
from popout.errors import InputError, SetupError
from popout.geometry import Rgb
from popout.runner.ports import Command, Display, Keyboard
from popout.runner.scene import Dot, Scene
from popout.settings.fields import Model, validate

if TYPE_CHECKING:
    from popout.devices.photometer import Photometer

Patch = tuple[Channel, int]

GREYS: tuple[Patch, ...] = tuple(("grey", level) for level in range(0, 256, 15))
TYPED_PATCHES = (*GREYS, *((name, 255) for name in PRIMARIES))
METERED_PATCHES = (*GREYS, *((name, level) for name in PRIMARIES for level in range(45, 256, 30)))
SETTLE_US = 400_000  # for the panel and the meter to follow a change
GREY, WHITE = (128, 128, 128), (255, 255, 255)

_CHARACTERS = {
    **{name: digit for digit in "0123456789" for name in (digit, f"num_{digit}")},
    **dict.fromkeys(("period", "comma", "num_decimal", "num_separator", "num_delete"), "."),
}
_ENTER = ("return", "num_enter")
_QUESTIONS: dict[str, tuple[str, Rgb]] = {
    "width_mm": ("Measure the width of this white picture, in mm.", WHITE),
    "height_mm": ("Measure the height of this white picture, in mm.", WHITE),
    "distance_mm": ("Measure from the participant's eyes to the screen's centre, in mm.", WHITE),
    "white_x": ("Measure the CIE x of this white.", WHITE),
    "white_y": ("Measure the CIE y of this white.", WHITE),
    "room_lx": ("Measure the room's light where the participant sits, in lx.", GREY),
}


def colour_of(patch: Patch) -> Rgb:
    """Return a patch's levels.

    >>> colour_of(("grey", 30)), colour_of(("green", 255))
    ((30, 30, 30), (0, 255, 0))
    """
    channel, level = patch
    red, green, blue = (level if channel in ("grey", name) else 0 for name in PRIMARIES)
    return red, green, blue


class Bench:
    """One measurement of a monitor. What was read so far outlives an error."""

    def __init__(self, surroundings: Surroundings):
        self.surroundings = surroundings
        self.readings: list[Reading] = []

    def learn(self, **values: float) -> None:
        """Add to the surroundings; what the operator already gave stays."""
        given = self.surroundings.model_dump(exclude_none=True)
        self.surroundings = validate(Surroundings, values | given, lambda _: "The reading")

    def read_patches(self, screen: "Prompter", photometer: "Photometer") -> None:
        for channel, level in tqdm(METERED_PATCHES, desc="Patches", disable=None):
            screen.settle(colour_of((channel, level)))
            light = photometer.read()
            values = {"channel": channel, "level": level, "luminance_cd_m2": light.luminance_cd_m2}
            self.readings.append(validate(Reading, values, lambda _: f"The {photometer.name}"))
            if (channel, level) == ("grey", 255) and light.xy:
                self.learn(white_x=light.xy[0], white_y=light.xy[1])

    def type_patches(self, screen: "Prompter") -> None:
        while (done := len(self.readings)) < len(TYPED_PATCHES):
            channel, level = patch = TYPED_PATCHES[done]
            question = f"Patch {done + 1} of {len(TYPED_PATCHES)}: {channel} {level}, in cd/m2."
            known = {"channel": channel, "level": level}
            reading = screen.ask(question, colour_of(patch), Reading, "luminance_cd_m2", known)
            if reading:
                self.readings.append(reading)
            elif self.readings:
                self.readings.pop()

    def type_surroundings(self, screen: "Prompter") -> None:
        for key, (question, colour) in _QUESTIONS.items():
            known = self.surroundings.model_dump(exclude_none=True)
            if key not in known and (key != "white_y" or "white_x" in known):
                answer = screen.ask(question, colour, Surroundings, key, known, optional=True)
                self.surroundings = answer or self.surroundings


class Prompter:
    def __init__(self, display: Display, keyboard: Keyboard):
        self._display, self._keyboard = display, keyboard
        self._keys = self._each_key()
        self._closed = False

    def hear(self, command: Command) -> None:
        self._closed |= command.name == "quit"

    def _frame(self) -> tuple[int, list[str]]:
        flip_us, keys = self._display.flip(), [key.name for key in self._keyboard.drain()]
        if "escape" in keys or self._closed:
            raise SetupError("The measurement was stopped, and no record was made.")
        return flip_us, keys

    def _each_key(self) -> Iterator[str]:
        while True:
            yield from self._frame()[1]

    def _show(self, scene: Scene) -> None:
        self._display.prepare(scene)
        self._display.show(scene)

    def settle(self, colour: Rgb) -> None:
        self._show(Scene(background_rgb=colour))
        shown_us, _ = self._frame()
        while self._frame()[0] - shown_us < SETTLE_US:
            pass

    def aim(self, typed: bool) -> None:
        """Explain what follows, then show where to point the meter."""
        how = (
            "Each patch fills the screen. Read the meter, type the number and press Enter. "
            "Backspace with nothing typed goes back one patch, and Tab names the patch."
            if typed
            else "The patches then run by themselves."
        )
        text = (
            "The monitor should have been on for half an hour, with the room lit as for a "
            f"participant.\n\nAim the meter at the dot on the next screen, and press Enter. {how}"
            "\n\nPress Enter to go on, or Escape to stop."
        )
        dot = Dot(*self._display.screen.centre_px, 40, WHITE)
        for scene in (Scene(background_rgb=GREY, text=text), Scene(background_rgb=GREY, dot=dot)):
            self._show(scene)
            while next(self._keys) not in _ENTER:
                pass

    def ask(
        self,
        question: str,
        colour: Rgb,
        model: type[Model],
        key: str,
        known: dict[str, Any],
        optional: bool = False,
    ) -> Model | None:
        """Return ``model`` with a typed number as ``key``, or None to skip or go back.

        Text would change the light, so a patch shows none until typing begins.
        """
        typed, visible = "", optional
        hint = "Enter with no number skips this. Tab hides this text." if optional else ""
        while True:
            text = f"{question}\n\n{typed}_\n\n{hint}" if visible else ""
            self._show(Scene(background_rgb=colour, text=text))
            name = next(self._keys)
            if not typed and name in (_ENTER if optional else ("backspace",)):
                return None
            if name == "tab":
                visible = not visible
            elif name in _CHARACTERS or name == "backspace":
                typed = typed[:-1] if name == "backspace" else typed + _CHARACTERS[name]
                visible = optional or bool(typed)
            elif name in _ENTER and typed:
                try:
                    return validate(model, known | {key: typed}, lambda _: "Try again")
                except InputError as error:
                    typed, hint, visible = "", str(error), True
