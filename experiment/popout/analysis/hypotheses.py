"""The statistics of Berga et al. 2019, section 3, in the paper's order."""

from collections.abc import Iterator

import pandas as pd

from popout.analysis import bootstrap
from popout.analysis.bootstrap import POSITIVE, SHARE, Estimate
from popout.analysis.findings import Finding, kruskal, lilliefors, spearman, wilcoxon
from popout.analysis.published import COMPARED_SUBTYPES
from popout.analysis.selection import TASKS, Selection, of_task

EARLY_FIXATIONS = 5  # section 3.3

#: Each correlation's key, with its words and its two columns.
_CORRELATIONS = {
    "rt_si": ("Localisation time with saliency index", "rt_ms", "si_published"),
    "contrast_rt": ("Contrast with localisation time", "paper_contrast", "rt_ms"),
    "contrast_si": ("Contrast with saliency index", "paper_contrast", "si_published"),
    "psi_rt": ("Ψ with localisation time", "psi", "rt_ms"),
    "psi_si": ("Ψ with saliency index", "psi", "si_published"),
    "psi_centre": ("Ψ with distance from centre", "psi", "centre_distance_deg"),
}


def overview(chosen: Selection) -> Iterator[Finding]:
    trials, fixations, saccades = chosen.trials, chosen.fixations, chosen.saccades
    count = Estimate(len(fixations), n=len(fixations), participants=trials["participant"].nunique())
    yield Finding("fixations", "Fixations", count)
    yield from _means(chosen, "fixations_per_trial", "Mean fixations per trial", "fixations", "")
    duration = bootstrap.mean(fixations, "duration_ms", POSITIVE)
    yield Finding("fixation_ms", "Mean fixation duration", duration, "ms")
    for key, words, events, column, limit in (
        ("short_fixations", "fixations under 300 ms", fixations, "duration_ms", 300),
        ("short_saccades", "saccades under 10 deg", saccades, "amplitude_deg", 10),
    ):
        known = events[["participant", column]].dropna()
        yield _share(key, f"Share of {words}", known, known[column] < limit)
    for unit, rows in trials.dropna(subset="pupil").groupby("pupil_unit"):
        yield Finding(f"pupil.{unit}", "Mean pupil size", bootstrap.mean(rows, "pupil"), unit)
    for task in chosen.tasks:
        share = bootstrap.mean(of_task(trials, task), "localised", SHARE)
        yield Finding(f"localised.{task}", f"Probability of localising, {TASKS[task]}", share)
        yield from _easy_and_hard(trials, task, "localised", "Probability of localising", "")
    if "search" in chosen.tasks:
        found = trials[(trials["outcome"] == "found") & trials["localised"].notna()]
        missed = ~found["localised"]
        words = f"Share of found targets with no fixation in the mask ({missed.sum()} trials)"
        yield _share("found_outside_mask", words, found, missed)


def feature_type(chosen: Selection, images: pd.DataFrame) -> Iterator[Finding]:
    for task in chosen.tasks:
        trials, words = of_task(chosen.trials, task), TASKS[task]
        time = f"Localisation time, {words}"
        yield lilliefors(f"rt_normal.{task}", f"{time}: normality", trials, "rt_ms")
        yield kruskal(f"rt_by_type.{task}", f"{time}: between types", trials, "rt_ms", "type")
        index = f"Saliency index of images, {words}: between types"
        yield kruskal(f"si_by_type.{task}", index, of_task(images, task), "si_published", "type")
    if "search" not in chosen.tasks:
        return
    trials = of_task(chosen.trials, "search")
    for key, words, column in (
        ("rt.search", "Median localisation time, search", "rt_ms"),
        ("box_rt.search", "The same for the trigger box", "box_rt_ms"),
        ("identification", "Median identification time", "found_ms"),
    ):
        yield Finding(key, words, bootstrap.median(trials, column, POSITIVE), "ms")
    trials = trials.assign(lead_ms=trials["rt_ms"] - trials["found_ms"])
    leads_ms = trials.groupby("participant")["lead_ms"].mean()
    yield wilcoxon("identification.difference", "Localisation minus identification", leads_ms, "ms")
    gap = bootstrap.mean(trials.assign(gap_ms=trials["lead_ms"].abs()), "gap_ms", POSITIVE)
    yield Finding("identification.gap", "Mean absolute difference between them", gap, "ms")


def type_medians(chosen: Selection) -> Iterator[Finding]:
    for kind in chosen.kinds:
        for key, words, column in (
            ("rt", "Median localisation time", "rt_ms"),
            ("box_rt", "Median time to the trigger box", "box_rt_ms"),
        ):
            if key == "rt" or kind.task == "search":
                value = bootstrap.median(kind.trials, column, POSITIVE)
                yield Finding(f"{key}.{kind.key}", f"{words}: {kind.label}", value, "ms")
        index = bootstrap.median_image_index(kind.trials)
        yield Finding(f"si.{kind.key}", f"Median saliency index of images: {kind.label}", index)


def feature_contrast(chosen: Selection) -> Iterator[Finding]:
    for key in ("rt_si", "contrast_rt", "contrast_si"):
        words, x, y = _CORRELATIONS[key]
        yield spearman(key, f"{words}, all trials", chosen.trials, x, y)
    for number, subtypes in COMPARED_SUBTYPES:
        for kind in (kind for kind in chosen.kinds if kind.type == number):
            absent = subtypes[0].endswith("-absent")
            yield kruskal(
                ".".join(["subtypes", kind.task, *subtypes]),
                f"{'Key' if absent else 'Localisation'} time, type {number}, "
                f"{TASKS[kind.task]}: {' against '.join(subtypes)}",
                kind.trials[kind.trials["subtype"].isin(subtypes)],
                "absent_ms" if absent else "rt_ms",
                "subtype",
            )


def type_correlations(chosen: Selection, *keys: str) -> Iterator[Finding]:
    for kind in chosen.kinds:
        for key in keys:
            words, x, y = _CORRELATIONS[key]
            yield spearman(f"{key}.{kind.key}", f"{words}: {kind.label}", kind.trials, x, y)


def time(chosen: Selection) -> Iterator[Finding]:
    yield from _means(chosen, "return_ms", "Mean return time", "return_ms", "ms")
    for task in chosen.tasks:
        fixations = of_task(chosen.fixations, task)
        words = f"Fixation number with saliency index, {TASKS[task]}"
        yield spearman(f"number_si.{task}", words, fixations, "number", "si_published")
        early = fixations["number"] <= EARLY_FIXATIONS
        first, later = (
            fixations[part].groupby("participant")["si_published"].mean()
            for part in (early, ~early)
        )
        words = f"Saliency index, {TASKS[task]}: fixations 1 to {EARLY_FIXATIONS} minus later ones"
        yield wilcoxon(f"early_si.{task}", words, first - later, "")


def task_effects(chosen: Selection) -> Iterator[Finding]:
    for task in chosen.tasks:
        for rows, column, words, unit in (
            (chosen.trials, "fixations", "Median fixations per trial", ""),
            (chosen.fixations, "duration_ms", "Median fixation duration", "ms"),
            (chosen.saccades, "amplitude_deg", "Median saccade amplitude", "deg"),
        ):
            yield from _easy_and_hard(rows, task, column, words, unit)
    yield from _task_correlations(chosen, "rt_si", "psi_rt", "psi_si")


def centre_bias(chosen: Selection) -> Iterator[Finding]:
    for key, words, column in (
        ("centre_duration", "fixation duration", "duration_ms"),
        ("centre_amplitude", "amplitude of the saccade before", "saccade_deg"),
    ):
        words = f"Distance from centre with {words}"
        yield spearman(key, words, chosen.fixations, "centre_distance_deg", column)
    yield from _task_correlations(chosen, "psi_centre")


def _task_correlations(chosen: Selection, *keys: str) -> Iterator[Finding]:
    for task in chosen.tasks:
        for key in keys:
            words, x, y = _CORRELATIONS[key]
            trials = of_task(chosen.trials, task)
            yield spearman(f"{key}.{task}", f"{words}, {TASKS[task]}", trials, x, y)


def _means(chosen: Selection, key: str, words: str, column: str, unit: str) -> Iterator[Finding]:
    yield Finding(key, words, bootstrap.mean(chosen.trials, column, POSITIVE), unit)
    for task in chosen.tasks:
        value = bootstrap.mean(of_task(chosen.trials, task), column, POSITIVE)
        yield Finding(f"{key}.{task}", f"{words}, {TASKS[task]}", value, unit)


def _share(key: str, words: str, rows: pd.DataFrame, counted: pd.Series) -> Finding:
    return Finding(key, words, bootstrap.mean(rows.assign(counted=counted), "counted", SHARE))


def _easy_and_hard(
    rows: pd.DataFrame, task: str, column: str, words: str, unit: str
) -> Iterator[Finding]:
    """Give the two medians, or the two shares, and test each participant's difference."""
    rows = of_task(rows[["participant", "task", "difficulty", column]], task)
    key, words = f"{column}.{task}", f"{words}, {TASKS[task]}"
    average, bounds = ("mean", SHARE) if column == "localised" else ("median", POSITIVE)
    own = {}
    for difficulty in ("easy", "hard"):
        part = rows[rows["difficulty"] == difficulty]
        value = getattr(bootstrap, average)(part, column, bounds)
        yield Finding(f"{key}.{difficulty}", f"{words}: {difficulty}", value, unit)
        own[difficulty] = part.groupby("participant")[column].agg(average)
    yield wilcoxon(
        f"{key}.difference", f"{words}: easy minus hard", own["easy"] - own["hard"], unit
    )
