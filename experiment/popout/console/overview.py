"""The study, its participants and their verdicts, as the page shows them."""

from datetime import datetime
from typing import Any

from popout.calibration.monitor import latest_record
from popout.console.jobs import output_file, read_output
from popout.console.playback import trial_list
from popout.errors import PopoutError
from popout.sessions.ids import known_ids, retired_ids
from popout.sessions.participant import VISION, Participant
from popout.sessions.record import Record
from popout.sessions.roster import Progress, Standing, roster, standing_of
from popout.stimuli.checking import require_current
from popout.stimuli.manifest import StimulusSet
from popout.study import TREES, StudyFolder


def study_view(study: StudyFolder) -> dict[str, Any]:
    """A file that cannot be read becomes a problem on the page, and the rest still works."""
    view: dict[str, Any] = {"name": study.root.name, "vision": VISION, "problems": []}
    view |= {"default_rig": "", "blocks": [], "types": [], "rigs": [], "keys": {}}
    view["has_stimuli"] = study.generated.exists()
    try:
        protocol = study.protocol()
        view["default_rig"] = protocol.default_rig
        view["keys"] = {"pause": protocol.keys.pause.title(), "quit": protocol.keys.quit.title()}
        view["blocks"] = [block.name for family in protocol.families for block in family]
        if view["has_stimuli"]:
            stimuli = StimulusSet.read(study.generated)
            entries = stimuli.entries.values()
            types = {entry.type: entry.type_name for entry in entries if entry.task != "training"}
            view["types"] = sorted(types.items())
            used = [b.name for family in protocol.families for b in family if b.type in types]
            view["blocks"] = sorted({*used, *(entry.block for entry in entries if entry.block)})
            require_current(study, stimuli)
    except PopoutError as error:
        view["problems"].append(str(error))
    for name in study.rig_files():
        try:
            rig = study.rig(name)
            record = latest_record(study, rig)
        except PopoutError as error:
            view["problems"].append(str(error))
            continue
        view["rigs"].append(
            rig.model_dump(include={"name", "tracker", "width_px", "height_px", "sample_rate_hz"})
            | {"simulated": rig.simulated, "monitor_age_days": record and record.age_days}
        )
    return view


def tree_view(study: StudyFolder, data: str) -> dict[str, Any]:
    report = study.results(data) / "report.html"
    made_s = report.stat().st_mtime if report.is_file() else None
    logs = study.tree(data).glob("sub-*/ses-*/events.jsonl")
    return {
        "people": [_standing_view(standing) for standing in roster(study, data)],
        "withdrawn": retired_ids(study, data),
        "counts": {tree: len(known_ids(study, tree)) for tree in TREES},
        "report_made": made_s and f"{datetime.fromtimestamp(made_s):%Y-%m-%d %H:%M}",
        "report_behind": bool(made_s and any(log.stat().st_mtime > made_s for log in logs)),
    }


def person_view(study: StudyFolder, person: Participant) -> dict[str, Any]:
    standing = standing_of(person)
    enrolment = {} if standing.damage else person.enrolment
    return _standing_view(standing) | {
        "rig": {key: enrolment.get("rig", {}).get(key) for key in ("name", "tracker")},
        "vision": enrolment.get("vision"),
        "consent": enrolment.get("consent"),
        "overrides": enrolment.get("overrides", []),
        "output": _last_output(study, person),
    }


def _last_output(study: StudyFolder, person: Participant) -> str:
    """What the console's last command printed, unless a terminal has run them since."""
    path = output_file(study, f"{person.data}-{person.id}")
    logged = [record.events_file for record in person.records() if record.events_file.is_file()]
    if path.is_file() and all(log.stat().st_mtime <= path.stat().st_mtime for log in logged):
        return read_output(path)
    return ""


def session_view(record: Record) -> dict[str, Any]:
    validations = record.named("validation")
    return {
        "trials": trial_list(record),
        "validations": [{key: e[key] for key in ("n", "purpose", "passed")} for e in validations],
        "notes": [event["text"] for event in record.named("note")],
    }


def progress_view(progress: Progress) -> dict[str, Any]:
    view: dict[str, Any] = {"session": progress.session, "state": progress.state}
    view["problems"] = [progress.damage] if progress.damage else []
    if verdict := progress.verdict:
        view |= {"done": verdict.trials_done, "planned": verdict.trials_planned}
        view |= {"headline": verdict.headline.partition(". ")[0].rstrip(".") + "."}
        view |= {"rows": verdict.rows(), "problems": verdict.problems}
        view |= {"unfetched": verdict.tracker_file == "missing"}
    return view


def _standing_view(standing: Standing) -> dict[str, Any]:
    return standing._asdict() | {"sessions": [progress_view(part) for part in standing.sessions]}
