"""A run with a person in front of the screen: refuse what is unsafe, check the rig, then go."""

import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import click

from popout.calibration.monitor import latest_record
from popout.cli.checking import Inspection
from popout.cli.launch import (
    attended,
    claim,
    conclude,
    make_stimuli_if_none,
    refuse_if_rig_is_busy,
    tell_changes,
)
from popout.errors import InputError, SetupError, TrackerError
from popout.runner.checks import check_study, format_findings
from popout.runner.fetching import fetch_file, left_behind
from popout.runner.ports import Tracker
from popout.runner.sitting import Sitting
from popout.sessions.enrolment import Visit, plan_visit, split_overrides
from popout.sessions.ids import resolve_id
from popout.sessions.participant import VISION, Participant
from popout.settings.rig import Rig
from popout.study import StudyFolder

#: No reason excuses these: the pixels would be wrong.
ESSENTIAL = ("Stimuli", "Stimulus size")


@dataclass(frozen=True, kw_only=True)
class Request:
    participant: str
    rig_name: str | None
    session: str | None
    pilot: bool
    skip_calibration: bool
    consent: bool
    vision: str | None
    reason: str
    overrides: list[str]


def run(study: StudyFolder, request: Request) -> None:
    rig, data = _rig_and_tree(study, request)
    if rig.simulated:
        make_stimuli_if_none(study, rig.name)
    with claim(study, data, request.participant) as person:
        refuse_if_rig_is_busy(study, person)
        visit = plan_visit(study, person, rig, request.overrides)
        sessions = visit.sessions(request.session)
        if not sessions:
            done = f"session {request.session}" if request.session else "every session"
            raise SetupError(f"{person.id} has finished {done}. A record is never overwritten.")
        tell_changes(visit)
        visit.reason = request.reason
        if data == "recorded" and visit.departures:
            visit.overridden.append("changed settings")
        if data == "recorded" and sessions[0] != visit.sessions()[0]:
            visit.overridden.append(f"session order ({visit.sessions()[0]} is not finished)")
        if not (rig.simulated or person.enrolled):
            visit.consent, visit.vision = _consent(request)
        conclude(person, sessions, _sit(study, visit, sessions, request.skip_calibration))


def _rig_and_tree(study: StudyFolder, request: Request) -> tuple[Rig, str]:
    """With no ``--rig``, a known participant stays on the rig that they began on."""
    data = "pilot" if request.pilot else "recorded"
    name, overrides = request.rig_name, request.overrides
    if not (name and study.rig(name).simulated):
        known = Participant.at(study, data, resolve_id(study, data, request.participant))
        if known.enrolled and name in (None, known.enrolment["rig"]["name"]):
            name = known.enrolment["rig"]["name"]
            overrides = [*known.enrolment["overrides"], *overrides]
    name = name or study.protocol(split_overrides(overrides)[0]).default_rig
    rig = study.rig(name, split_overrides(overrides)[1])
    if request.skip_calibration and not rig.simulated:
        raise InputError("Only the mouse rig accepts --skip-calibration.")
    if request.overrides and not (request.pilot or rig.simulated):
        raise InputError("A subset or --set needs --pilot. For real data, edit the YAML files.")
    return rig, "simulated" if rig.simulated else data


def _consent(request: Request) -> tuple[bool, str | None]:
    asking = sys.stdin.isatty()
    if not (request.consent or (asking and click.confirm("Has the participant given consent?"))):
        raise SetupError("A new participant must have given informed consent. Add --consent.")
    if asking and not request.vision:
        return True, click.prompt("Vision correction", type=click.Choice(VISION))
    return True, request.vision


def _rescue(study: StudyFolder, tracker: Tracker) -> None:
    for record, name in left_behind(study, tracker.rig.tracker):
        whose = f"The tracker's file {name}, which {record.participant.id} left unsaved,"
        try:
            fetch_file(record, name, tracker)
        except TrackerError as error:
            click.echo(f"{whose} cannot be saved: {error}")
        else:
            click.echo(f"{whose} is now saved.")


def _sit(study: StudyFolder, visit: Visit, sessions: list[str], skip_calibration: bool) -> str:
    rig, inspection = visit.rig, Inspection(check_study(study, visit.rig, visit.stimuli))
    if not rig.simulated:
        with suppress(SetupError):  # a damaged record is among the findings
            inspection.monitor = latest_record(study, rig)
    if rig.correct_gamma and inspection.monitor is None:
        raise SetupError(f"correct_gamma needs a record. Run `popout monitor --rig {rig.name}`.")
    with ExitStack() as stack:
        inspection.open_devices(stack, rig, visit.stimuli.size_px)
        if not rig.simulated:
            if inspection.tracker:
                _rescue(study, inspection.tracker)
            inspection.measure(rig)
        window, tracker, info = inspection.window, inspection.tracker, inspection.info
        findings = inspection.findings
        failed = [finding.name for finding in findings if not finding.passed]
        wrong_size = window and not rig.simulated and window.screen != rig.screen
        if not (window and tracker and info) or wrong_size or set(failed) & set(ESSENTIAL):
            also = "" if visit.reason else "; ".join(visit.overridden)
            later = f"\nIt will then need a logged reason for: {also}." if also else ""
            raise SetupError(f"The session cannot start.\n{format_findings(findings)}{later}")
        if failed:
            click.echo(format_findings(findings))
            visit.overridden.append(f"failed checks ({', '.join(failed).lower()})")
        if visit.overridden and not visit.reason:
            raise SetupError(
                f"Not started, because of: {'; '.join(visit.overridden)}. "
                'To go on all the same, add --reason "why". It is logged.'
            )
        desk = stack.enter_context(attended(study, visit.participant))
        window.on_command = desk.post
        sitting = Sitting(
            visit=visit,
            display=window,
            keyboard=window.keyboard,
            tracker=tracker,
            info=info,
            operator=desk,
            skip_calibration=skip_calibration,
            setup={
                "monitor": inspection.monitor and inspection.monitor.model_dump(mode="json"),
                "gamma_corrected": rig.correct_gamma,
                "checks": [finding._asdict() for finding in findings],
            },
        )
        return sitting.run(sessions)
