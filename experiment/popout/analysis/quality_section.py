"""The report's first section: how good the data are."""

import numpy as np
import pandas as pd

from popout.analysis.figures import finish, legend
from popout.analysis.page import Page, series_style
from popout.analysis.quality import duration_errors_ms, study_concerns
from popout.analysis.study import Study

_FLAGS = {
    "starts_on_target": ("Gaze was on the target at onset", "times left out"),
    "starts_near_target": ("Free viewing began within 5 deg of the target", "times left out"),
    "slow_localisation": ("Localisation over 2 SD above its type's mean", "that time left out"),
    "slow_identification": ("Identification over 2 SD above its type's mean", "that time left out"),
    "high_loss": ("Much of the gaze was lost", "kept"),
    "near_miss": ("A dwell just outside the box, then the key", "kept"),
    "marked": ("Marked by the operator", "kept"),
}


def quality_section(page: Page, study: Study, quality: pd.DataFrame) -> None:
    page.heading("Data quality")
    doubtful = quality.dropna(subset="concerns")
    concerns = [
        *(f"sub-{s.participant}, session {s.session}: {s.concerns}" for s in doubtful.itertuples()),
        *study_concerns(study),
    ]
    if concerns:
        page.notice("Look at these before you trust the results. Nobody has been left out.")
        page.bullets(concerns)
    else:
        page.paragraph("Every session is finished and within the protocol's limits.")
    page.table(
        _shown(quality),
        "Each session. Accuracy is that of the worst validation on which trials were run; "
        "precision is RMS from sample to sample; durations are the shortest and the longest.",
        folded=len(quality) > 120,
    )
    _figure(page, study, quality)
    trials = study.trials
    flags = [
        ("Skipped or interrupted", (~trials["completed"]).sum(), "left out"),
        *((words, trials[flag].sum(), effect) for flag, (words, effect) in _FLAGS.items()),
    ]
    page.table(
        pd.DataFrame(flags, columns=["Flag", "Trials", "In the statistics"]),
        f"Flags among the {len(trials)} trials of sessions 1 and 2. The tables keep every trial.",
    )


def _shown(quality: pd.DataFrame) -> pd.DataFrame:
    def span(name: str) -> list[str | None]:
        ends = zip(quality[f"{name}_min_ms"], quality[f"{name}_max_ms"], strict=True)
        return [None if pd.isna(least) else f"{least:.0f} to {most:.0f}" for least, most in ends]

    def rounded(name: str, scale: int = 1) -> pd.Series:
        return (quality[name].astype(float) * scale).round(2)

    return pd.DataFrame(
        {
            "Participant": quality["participant"],
            "Session": quality["session"],
            "Trials": [f"{s.trials} of {s.trials_planned}" for s in quality.itertuples()],
            "Eye": quality["eye"],
            "Accuracy (deg)": rounded("accuracy_deg"),
            "At the end (deg)": rounded("closing_accuracy_deg"),
            "Precision (deg)": rounded("precision_rms_deg"),
            "Loss (%)": rounded("loss_share", 100),
            "Late frames": quality["late_frames"],
            "Blank (ms)": span("blank"),
            "Free viewing (ms)": span("viewing"),
            "Overrides": quality["overrides"].fillna("none"),
        }
    )


def _figure(page: Page, study: Study, quality: pd.DataFrame) -> None:
    caption = (
        "Each session's accuracy (a), precision and loss (b), and how much longer than asked "
        "the blanks and the free-viewing images lasted (c)."
    )
    errors = pd.DataFrame(
        [error for record in study.records for error in duration_errors_ms(record)],
        columns=["what", "error_ms"],
    )
    quality = quality.assign(loss_percent=quality["loss_share"].astype(float) * 100)
    with page.figure("quality", caption, 1, 3, panel_height_in=1.6) as (axes,):
        for axis, columns, labels in (
            (
                axes[0],
                ["accuracy_deg", "closing_accuracy_deg"],
                ("(a)", "Error at the start (deg)", "Error at the end (deg)"),
            ),
            (
                axes[1],
                ["precision_rms_deg", "loss_percent"],
                ("(b)", "Precision (deg)", "Data loss (%)"),
            ),
        ):
            points = quality[columns].dropna().to_numpy(float)
            axis.plot(*points.T, linestyle="", alpha=0.7, clip_on=False, **series_style(0))
            right, top = 1.2 * points.max(axis=0, initial=0.1)
            axis.set(xlim=(0, right), ylim=(0, top))
            axis.locator_params(nbins=4)
            finish(axis, *labels, len(points) > 0)
        reach_ms = np.abs(errors["error_ms"].to_numpy(float)).max(initial=20)
        edges = np.linspace(-reach_ms, reach_ms, 42)
        for index, (what, errors_ms) in enumerate(errors.groupby("what")["error_ms"]):
            shares = np.histogram(errors_ms, edges)[0] / len(errors_ms)
            style = {"color": series_style(index)["color"], "linestyle": ("-", "--")[index]}
            axes[2].stairs(shares, edges, label=what, linewidth=1.2, **style)
        axes[2].set(ylim=(0, 1.4), yticks=[0, 0.5, 1])
        finish(axes[2], "(c)", "Error in duration (ms)", "Share of trials", len(errors) > 0)
        legend(axes[2], loc="upper left", borderaxespad=0)
