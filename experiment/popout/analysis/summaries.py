"""The measures per image, participant, level, fixation number and moment, and the slopes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from popout.analysis import bootstrap
from popout.analysis.bootstrap import ANY, POSITIVE, SHARE, Estimate
from popout.analysis.measures import with_saliency_index
from popout.analysis.selection import Selection, of_task

BIN_MS, LAST_MS = 250, 5000  # Figures 22 and 24 end at 5000 ms
LAST_NUMBER = 20
SET_SIZE_TYPES = (6, 7)
#: Their levels are set sizes, or go from smaller than the distractors to larger.
NO_RISING_CONTRAST = (6, 7, 11)

_SUMS = {
    "weight_inside": ("weight_inside", "sum"),
    "weight_outside": ("weight_outside", "sum"),
    "mask_px": ("mask_px", "first"),
    "image_px": ("image_px", "first"),
}
_AVERAGES = {
    "trials": ("trial", "size"),
    "localised_share": ("localised", "mean"),
    "box_localised_share": ("box_localised", "mean"),
    "correct_share": ("correct", "mean"),
    "localisation_ms": ("rt_ms", "median"),
    "box_localisation_ms": ("box_rt_ms", "median"),
    "identification_ms": ("found_ms", "median"),
    "absent_ms": ("absent_ms", "median"),
    "return_ms": ("return_ms", "median"),
    "fixations": ("fixations", "mean"),
    "fixation_ms": ("fixation_ms", "mean"),
    "saccade_deg": ("saccade_deg", "mean"),
    "centre_distance_deg": ("centre_distance_deg", "mean"),
}
#: Each measure of ``levels``, with the column that it averages and the values that it can take.
_LEVEL_MEASURES = {
    "localisation_ms": ("rt_ms", POSITIVE),
    "box_localisation_ms": ("box_rt_ms", POSITIVE),
    "identification_ms": ("found_ms", POSITIVE),
    "absent_ms": ("absent_ms", POSITIVE),
    "localised_share": ("localised", SHARE),
    "si_published": ("si_published", ANY),
}


def images(chosen: Selection) -> pd.DataFrame:
    """The saliency index is that of the density map of everyone's fixations."""
    about = "stimulus", "image_sha256", "type", "subtype", "level", "psi", "paper_contrast"
    firsts = {name: (name, "first") for name in about}
    table = chosen.trials.groupby(["image", "task"]).agg(**firsts, **_AVERAGES, **_SUMS)
    return with_saliency_index(table.reset_index())


def participants(chosen: Selection) -> pd.DataFrame:
    medians = {name: (name, "median") for name in ("si", "si_published")}
    groups = chosen.trials.groupby(["participant", "task", "type"])
    return groups.agg(**_AVERAGES, **medians).reset_index()


def fixation_numbers(chosen: Selection) -> pd.DataFrame:
    groups = chosen.fixations.groupby(["image", "task", "number"])
    return with_saliency_index(groups.agg(fixations=("trial", "size"), **_SUMS).reset_index())


def levels(chosen: Selection) -> pd.DataFrame:
    keys = ["task", "type", "subtype", "level", "paper_contrast"]
    measures = {column: measure for measure, (column, _) in _LEVEL_MEASURES.items()}
    means = bootstrap.group_means(chosen.trials, keys, dict(_LEVEL_MEASURES.values()))
    rows = [(*key, measures[column], *value) for key, column, value in means]
    return _estimates(rows, [*keys, "measure"])


def time_course(chosen: Selection) -> pd.DataFrame:
    """Events count in the bin in which they start; ``time_ms`` is the bin's middle."""
    rows = []
    for measure, events, column in (
        ("fixation_ms", chosen.fixations, "duration_ms"),
        ("saccade_deg", chosen.saccades, "amplitude_deg"),
        ("centre_distance_deg", chosen.fixations, "centre_distance_deg"),
    ):
        early = events[["participant", "task", "start_ms", column]][events["start_ms"] < LAST_MS]
        early = early.assign(time_ms=(early["start_ms"] // BIN_MS + 0.5) * BIN_MS)
        means = bootstrap.group_means(early, ["task", "time_ms"], {column: POSITIVE})
        rows += [(measure, *key, *value) for key, _, value in means]
    return _estimates(rows, ["measure", "task", "time_ms"])


def saliency_course(chosen: Selection) -> pd.DataFrame:
    early = chosen.fixations[chosen.fixations["number"] <= LAST_NUMBER]
    means = bootstrap.group_means(early, ["task", "number"], {"si_published": ANY})
    return _estimates([(*key, *value) for key, _, value in means], ["task", "number"])


def slope_trials(chosen: Selection) -> pd.DataFrame:
    """Correct searches. Slow ones stay in, because trimming the long times flattens a slope."""
    searches = of_task(chosen.trials, "search")
    return searches[searches["correct"].fillna(False) & searches["fair_start"]]


def slopes(chosen: Selection) -> pd.DataFrame:
    """Return ms per item for the set sizes, and ms from psi 0 to 1 for the contrasts."""
    trials = slope_trials(chosen)
    sized = trials[trials["type"].isin(SET_SIZE_TYPES)]
    graded = trials[~trials["type"].isin(NO_RISING_CONTRAST) & trials["psi"].notna()]
    groups: list[tuple[Any, ...]] = [
        *((*key, "n_items", rows) for key, rows in sized.groupby(["type", "subtype"])),
        *((number, "all", "psi", rows) for number, rows in graded.groupby("type")),
        ("all", "all", "psi", graded),
    ]
    found = [
        (str(number), subtype, per, measure, *bootstrap.slope(rows, per, measure))
        for number, subtype, per, rows in groups
        for measure in ("box_localisation_ms", "identification_ms")
        if rows[measure].notna().any()
    ]
    return _estimates(found, ["type", "subtype", "per", "measure"])


def _estimates(rows: Sequence[tuple[Any, ...]], keys: list[str]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=[*keys, *Estimate._fields])
