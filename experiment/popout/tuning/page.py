"""Write what ``tune`` found: ``tuning.csv``, ``tuning.html`` and the folder ``tuning``."""

from pathlib import Path

import pandas as pd

from popout.analysis.csv_text import csv_text
from popout.analysis.page import Page
from popout.errors import SetupError
from popout.files import write_whole
from popout.study import StudyFolder
from popout.tuning.figures import draw_curves, draw_settings
from popout.tuning.findings import Findings
from popout.tuning.tables import levels_table, settings_table, subtypes_table


def write_findings(findings: Findings, study: StudyFolder, data: str) -> Path:
    """Return the page."""
    folder = study.results(data)
    page = Page(
        folder / "tuning.html",
        "Tuning from a pilot",
        simulated=findings.simulated,
        figures="tuning",
        tables="tuning",
    )
    settings = settings_table(findings.settings)
    _recommendation(page, findings)
    _trigger(page, findings, settings)
    _difficulty(page, findings)
    if findings.lengths:
        page.heading("Length of the sessions")
        page.paragraph(
            "For the whole study, at the pilot's pace, with its calibrations and rests. "
            "Training, consent and pauses are not counted."
        )
        _show(page, "lengths", pd.DataFrame(findings.lengths), "Each session's length.")
    diff = "".join(edit.diff(study.root) for edit in findings.edits.values())
    try:
        write_whole(folder / "tuning.csv", csv_text(settings))
        write_whole(folder / "tuning" / "proposal.diff", diff)
    except OSError as error:
        raise SetupError(
            f"Cannot write tuning.csv in {folder}: {error.strerror}. "
            "If another program has it open, close it and run this again."
        ) from None
    return page.write()


def _show(page: Page, name: str, table: pd.DataFrame, caption: str, folded: bool = False) -> None:
    page.table(_worded(table), caption, folded=folded)
    page.csv(name, table, caption)


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    """Let long column names wrap."""
    return table.rename(columns=lambda name: name.replace("_", " "))


def _recommendation(page: Page, findings: Findings) -> None:
    page.heading("Recommendation")
    names = dict.fromkeys(session.participant for session in findings.sessions)
    searches = sum(len(session.searches) for session in findings.sessions)
    page.paragraph(f"From {searches} searches by {', '.join(names)}.")
    page.bullets([f"{topic}: {' '.join(lines)}" for topic, lines in findings.summary().items()])
    changes = [
        (name, f"{now:g}", f"{new:g}")
        for name, now, new in zip(
            findings.current._fields,
            findings.current,
            findings.trigger.setting or findings.current,
            strict=True,
        )
        if now != new
    ] + [
        (difficulty.name, *(", ".join(f"{v:g}" for v in each) for each in (now.values, new)))
        for difficulty, advice in findings.levels
        if (now := advice.current) and (new := advice.proposed)
    ]
    if changes:
        table = pd.DataFrame(changes, columns=["setting", "now", "proposed"])
        page.table(table, "The proposal. Run the same command with --apply to make these changes.")


def _trigger(page: Page, findings: Findings, settings: pd.DataFrame) -> None:
    page.heading("Trigger")
    page.paragraph(
        "Each search was replayed through the live dwell rule. A recording ends at its own "
        "trigger, so a setting that would need later samples cannot be told. To judge stricter "
        "settings, pilot with timing.hold_after_trigger_ms. A failed look outlasted the dwell at "
        "the target without triggering. A trigger in passing came on a short look at the target, "
        "after which the search went on."
    )
    draw_settings(page, settings)
    page.table(_worded(settings), "Every setting, as saved in tuning.csv.", folded=True)
    if findings.tolerances:
        caption = "Other tolerances, at the recorded dwell and margin."
        _show(page, "tolerances", settings_table(findings.tolerances), caption, folded=True)
    page.heading("Accuracy against the margin")
    caption = "Mean errors of the validations, in the eye that drove the dwell."
    _show(page, "accuracy", pd.DataFrame(findings.accuracies), caption)


def _difficulty(page: Page, findings: Findings) -> None:
    if not findings.levels:
        return
    page.heading("Difficulty")
    page.paragraph(
        "Trials are pooled, so the intervals describe these participants, not people at large. "
        "The threshold is the contrast at which the curve reaches half its height."
    )
    if len({session.stimuli.id for session in findings.sessions}) > 1:
        page.notice(
            "These participants saw different stimulus sets, which are pooled by contrast. If more "
            "than the levels changed between the sets, choose one set's with --participant."
        )
    tables = [levels_table(difficulty) for difficulty, _ in findings.levels]
    draw_curves(page, findings.levels, tables)
    subtypes = subtypes_table(findings.levels)
    caption = "Each subtype's threshold, and what to do with its levels."
    shown = subtypes.drop(columns=["more_trials", "more_participants", "proposed_levels"])
    page.table(_worded(shown), caption)
    page.csv("subtypes", subtypes, caption)
    levels = pd.concat([table.astype(object) for table in tables]).infer_objects()
    _show(page, "levels", levels, "Each contrast that was tested.", folded=True)
