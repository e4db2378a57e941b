"""Dry runs: the real session code, with a simulated participant and operator."""

import itertools
import multiprocessing
import os
import signal
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import NamedTuple

import click
from tqdm import tqdm

from popout.cli.launch import (
    attended,
    claim,
    conclude,
    make_stimuli_if_none,
    refuse_if_rig_is_busy,
    tell_changes,
)
from popout.devices.observer import Observer
from popout.devices.virtual import VirtualDisplay
from popout.errors import SetupError
from popout.geometry import Screen
from popout.runner.operator import Desk
from popout.runner.ports import Display, Keyboard, KeyPress, host_us
from popout.runner.sitting import Sitting
from popout.sessions.enrolment import Visit, plan_visit, split_overrides
from popout.sessions.event_log import Event
from popout.sessions.ids import known_ids, retired_ids
from popout.sessions.participant import Participant, participants
from popout.settings.rig import Rig
from popout.stimuli.checking import faults, repair_advice
from popout.study import StudyFolder

DATA = "simulated"
DEFAULT_RATE_HZ = 50
RESTART_US = 120_000_000  # of virtual time between two sittings


class Request(NamedTuple):
    rig_name: str | None
    overrides: list[str]
    watch: bool


def choose_ids(study: StudyFolder, count: int) -> list[str]:
    """Return the observers who are unfinished and not running, then new ones."""
    running = {name for data, name in study.running() if data == DATA}
    unfinished = [
        person.id
        for person in participants(study, DATA)
        if person.enrolment["rig"]["tracker"] == "observer"
        and person.id.lower() not in running
        and person.due_sessions()
    ]
    enrolled = (
        name for name in known_ids(study, DATA) if Participant.at(study, DATA, name).enrolled
    )
    taken = {name.lower() for name in (*enrolled, *retired_ids(study, DATA), *running)}
    fresh = (name for n in itertools.count(1) if (name := f"sim{n:03}") not in taken)
    return list(itertools.islice(itertools.chain(unfinished, fresh), count))


def run(study: StudyFolder, ids: list[str], request: Request) -> bool:
    """Say whether everyone finished."""
    make_stimuli_if_none(study, request.rig_name)
    if request.watch or len(ids) == 1:
        return all(run_one(study, request, name) for name in ids)
    workers = min(len(ids), os.cpu_count() or 1, 16)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _follow_parent) as pool:
        try:
            runs = pool.map(partial(run_one, study, request, quiet=True), ids)
            finished = all(list(tqdm(runs, total=len(ids), unit="participant", disable=None)))
        finally:
            pool.shutdown(cancel_futures=True)
    click.echo(f"{len(ids)} simulated participants are in {study.tree(DATA)}.")
    return finished


def _follow_parent() -> None:
    """End a worker with its parent, or it would keep a participant's lock."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def run_one(study: StudyFolder, request: Request, typed_id: str, quiet: bool = False) -> bool:
    with claim(study, DATA, typed_id) as person, ExitStack() as stack:
        visit = plan_visit(study, person, _rig(study, person, request), request.overrides)
        sessions = visit.sessions()
        if not sessions:
            click.echo(f"{person.id} has already finished. A record is never overwritten.")
            return True
        if problems := faults(visit.stimuli):
            advice = repair_advice(visit.stimuli)
            raise SetupError(f"In {visit.stimuli.folder}, {', '.join(problems[:3])}. {advice}")
        if not quiet:
            click.echo(f"{'Continuing' if person.enrolled else 'Simulating'} {person.id}.")
            tell_changes(visit)
        make = _watched if request.watch else partial(_virtual, quiet=quiet)
        cause = make(study, visit, stack).run(sessions)
        stack.close()
        if not quiet or cause != "completed":
            conclude(person, sessions, cause)
        return cause == "completed"


def _rig(study: StudyFolder, person: Participant, request: Request) -> Rig:
    """Take a rig's screen, and put the observer in the place of its tracker."""
    saved = person.enrolment if person.enrolled else None
    name = request.rig_name or (saved["rig"]["name"] if saved else None)
    given = split_overrides([*(saved["overrides"] if saved else ()), *request.overrides])[1]
    defaults = ["options={}", f"sample_rate_hz={DEFAULT_RATE_HZ}", "link_latency_ms=0"]
    return study.rig(name, [*defaults, *given, "tracker=observer", "correct_gamma=false"])


def _observer(visit: Visit, screen: Screen, now_us: Callable[[], int]) -> Observer:
    sittings = sum(len(record.runs) for record in visit.participant.records())
    seed = zlib.crc32(f"{visit.protocol.seed}/{visit.participant.id.lower()}/{sittings}".encode())
    absent_key = visit.protocol.keys.absent
    return Observer(
        visit.rig, screen, stimuli=visit.stimuli, seed=seed, absent_key=absent_key, now_us=now_us
    )


def _virtual(study: StudyFolder, visit: Visit, stack: ExitStack, quiet: bool) -> Sitting:
    rig, (width_px, height_px) = visit.rig, visit.stimuli.size_px
    size_px = max(width_px, rig.width_px), max(height_px, rig.height_px)
    events = [event for record in visit.participant.records() for event in record.events[-20:]]
    start_us = max((event["host_us"] for event in events), default=0) + RESTART_US
    display = VirtualDisplay(Screen(*size_px, visit.stimuli.px_per_deg), rig.refresh_hz, start_us)
    observer = _observer(visit, display.screen, display.now_us)
    planned = sum(len(b.stimuli) for name in visit.sessions() for b in visit.schedule[name])
    bar = stack.enter_context(tqdm(total=planned, unit="trial", delay=1, disable=quiet or None))

    def count(event: Event) -> None:
        if event["event"] == "trial_end":
            bar.update()

    desk = Desk(listener=count, simulated=True)
    stack.enter_context(desk.hearing_signals())
    return _sitting(visit, display, observer.keyboard, observer, desk, durable=False)


def _watched(study: StudyFolder, visit: Visit, stack: ExitStack) -> Sitting:
    from popout.devices.window import open_window

    refuse_if_rig_is_busy(study, visit.participant)
    rig = visit.rig.model_copy(update={"px_per_deg": visit.stimuli.px_per_deg})
    window = stack.enter_context(open_window(rig, visit.stimuli.size_px))
    observer = _observer(visit, window.screen, host_us)
    desk = stack.enter_context(attended(study, visit.participant, simulated=True))
    window.on_command = desk.post
    keyboard = _BothKeyboards(observer.keyboard, window.keyboard, visit.protocol.keys.absent)
    return _sitting(visit, window, keyboard, observer, desk, durable=True)


def _sitting(
    visit: Visit,
    display: Display,
    keyboard: Keyboard,
    observer: Observer,
    desk: Desk,
    durable: bool,
) -> Sitting:
    return Sitting(
        visit=visit,
        display=display,
        keyboard=keyboard,
        tracker=observer,
        info=observer.connect(),
        operator=desk,
        durable=durable,
    )


class _BothKeyboards(NamedTuple):
    """Whoever watches can pause and press on, but only the observer answers a trial."""

    observer: Keyboard
    real: Keyboard
    absent_key: str

    def drain(self) -> list[KeyPress]:
        return self.observer.drain() + [k for k in self.real.drain() if k.name != self.absent_key]
