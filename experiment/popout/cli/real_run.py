"""A run with a person in front of the screen: refuse what is unsafe, check the rig, then go."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass

import click

from popout.calibration.monitor import correction_table, latest_record
from popout.cli.launch import attended, claim, conclude, make_stimuli_if_none, tell_changes
from popout.devices.registry import make_tracker
from popout.devices.window import open_window
from popout.errors import InputError, SetupError, TrackerError
from popout.runner.checks import Finding, check_devices, check_study, failure, format_findings
from popout.runner.sitting import Sitting
from popout.sessions.enrolment import Visit, plan_visit, split_overrides
from popout.sessions.ids import resolve_id
from popout.sessions.participant import VISION, Participant
from popout.settings.rig import Rig
from popout.study import StudyFolder

#: No reason excuses these: the pixels would be wrong, or the record would not be written.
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
        visit = plan_visit(study, person, rig, request.overrides)
        sessions = visit.sessions(request.session)
        if not sessions:
            done = f"session {request.session}" if request.session else "every session"
            raise SetupError(f"{person.id} has finished {done}. A record is never overwritten.")
        tell_changes(visit)
        visit.reason = request.reason
        if data == "recorded" and visit.departures:
            _excuse(visit, "changed settings", "Real data would be recorded under other settings.")
        if data == "recorded" and sessions[0] != visit.sessions()[0]:
            _excuse(visit, "session order", f"Session {visit.sessions()[0]} is not finished.")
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


def _excuse(visit: Visit, what: str, problem: str, may_ask: bool = True) -> None:
    if not visit.reason and may_ask and sys.stdin.isatty():
        question = f"{problem}\nTo go on all the same, type the reason (or nothing to stop)"
        visit.reason = click.prompt(question, default="", show_default=False).strip()
    if not visit.reason:
        raise SetupError(f'{problem} To go on all the same, add --reason "why". It is logged.')
    visit.overridden.append(what)


def _sit(study: StudyFolder, visit: Visit, sessions: list[str], skip_calibration: bool) -> str:
    rig, stimuli = visit.rig, visit.stimuli
    findings = check_study(study, rig, stimuli)
    if any(finding.name in ESSENTIAL and not finding.passed for finding in findings):
        raise SetupError(f"The stimuli are not fit to be shown.\n{format_findings(findings)}")
    monitor = None if rig.simulated else latest_record(study, rig)
    if rig.correct_gamma and monitor is None:
        raise SetupError(f"correct_gamma needs a record. Run `popout monitor --rig {rig.name}`.")
    correction = correction_table(monitor) if monitor and rig.correct_gamma else None
    with ExitStack() as stack:
        try:
            window = stack.enter_context(open_window(rig, stimuli.size_px, correction))
            tracker = make_tracker(rig, window)
            stack.callback(tracker.close)
            info = tracker.connect()
        except (SetupError, TrackerError) as error:
            findings.append(failure("Devices", error))
            raise SetupError(f"The rig is not ready.\n{format_findings(findings)}") from error
        if not rig.simulated:
            findings += check_devices(rig, window, tracker, info)
            if window.screen != rig.screen:
                raise SetupError(f"The window is not the rig's size.\n{format_findings(findings)}")
        _pass_or_excuse(visit, findings)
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
                "monitor": monitor and monitor.model_dump(mode="json"),
                "gamma_corrected": correction is not None,
                "checks": [finding._asdict() for finding in findings],
            },
        )
        return sitting.run(sessions)


def _pass_or_excuse(visit: Visit, findings: list[Finding]) -> None:
    if failed := ", ".join(finding.name.lower() for finding in findings if not finding.passed):
        click.echo(format_findings(findings))
        # The window covers the terminal by now, so nothing can be asked.
        _excuse(visit, f"failed checks ({failed})", f"Checks failed: {failed}.", may_ask=False)
