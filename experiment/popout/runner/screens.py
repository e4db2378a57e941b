"""Screens that wait: slides for the participant, and questions for the operator."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from popout.runner.loop import Loop, Paused, Stopped
from popout.runner.ports import Command
from popout.runner.scene import Scene
from popout.settings.protocol import Protocol

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_REASON = 200


def text_scene(
    protocol: Protocol,
    text: str,
    pictures: Sequence["Path | Image"] = (),
    awaits_key: str | None = None,
) -> Scene:
    keys = protocol.keys
    return Scene(
        background_rgb=protocol.calibration.background_rgb,
        text=text.replace("{continue}", keys.proceed).replace("{absent}", keys.absent),
        pictures=tuple(pictures),
        awaits_key=awaits_key,
    )


def show_slide(
    loop: Loop, name: str, text: str, pictures: Sequence[Path] = (), limit_s: float = math.inf
) -> None:
    """Wait for the continue key. A press from before the slide appeared does not count."""
    key = loop.protocol.keys.proceed
    loop.present(text_scene(loop.protocol, text, pictures, key))
    loop.log("screen", name=name)
    deadline_us = loop.now_us + limit_s * 1e6
    while not (loop.keys and loop.pressed(key, loop.scene_since_us)) and loop.now_us < deadline_us:
        loop.check()
        loop.tick()
    loop.check()


def ask(
    loop: Loop,
    kind: str,
    text: str,
    choices: dict[str, str],
    pictures: Sequence["Image"] = (),
    *,
    participant_may_accept: bool = False,
) -> Command:
    """Wait until the operator picks one of ``choices``, a label for each command, or quits.

    Unless the participant's key may answer, the session is paused and text may be typed.
    """
    keys = loop.protocol.keys
    choices = {**choices, "quit": "Quit"}
    key_of = {
        **dict.fromkeys(("resume", "accept"), keys.resume),
        **dict.fromkeys(("skip", "override"), keys.skip),
        "recalibrate": keys.recalibrate,
        "quit": keys.quit,
    }
    by_key = {key_of[name]: name for name in choices}
    if participant_may_accept:
        by_key[keys.proceed] = "accept"
        key_of["accept"] = keys.proceed
    menu = "      ".join(f"[{key_of[name].upper()}] {label}" for name, label in choices.items())
    scene = text_scene(loop.protocol, f"{text}\n\n{menu}", pictures)
    loop.present(scene)
    loop.log("prompt", kind=kind, text=text, choices=choices, typing=not participant_may_accept)
    answer = Command("interrupted")
    try:
        answer = _wait_for_choice(loop, scene, by_key)
    finally:
        loop.log("answer", kind=kind, choice=answer.name)
    if answer.name == "quit":
        raise Stopped(answer.text or "quit")
    return answer


def _wait_for_choice(loop: Loop, scene: Scene, by_key: dict[str, str]) -> Command:
    reason: str | None = None  # while one is being typed in this window
    since_us = loop.now_us
    while True:
        if isinstance(loop.interruption, Paused) and loop.protocol.keys.proceed not in by_key:
            loop.interruption = None  # already paused
        loop.check()
        loop.tick()
        typed = reason
        for command in loop.commands:
            if command.name == "typed" and typed is not None and command.text.isprintable():
                typed = (typed + command.text)[:MAX_REASON]
            elif command.name in by_key.values() and (command.text or command.name != "override"):
                return command
        for key in (key.name for key in loop.keys if key.host_us >= since_us):
            if by_key.get(key) == "override":
                typed = typed or ""
            elif key in by_key:
                return Command(by_key[key])
            elif typed and key == "backspace":
                typed = typed[:-1]
            elif typed and typed.strip() and key in ("return", "num_enter"):
                return Command("override", typed.strip())
        if typed != reason:
            reason = typed
            loop.show(replace(scene, text=f"{scene.text}\nType the reason, then Enter: {typed}_"))
