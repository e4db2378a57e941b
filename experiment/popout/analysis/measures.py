"""The measures of Berga et al. 2019, section 2.5. docs/analysis.md gives our reading of each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from popout.analysis.density import mask_weights, on_image, saliency_index
from popout.analysis.images import Image

#: Berga et al., section 3: times this many standard deviations above the mean are discarded.
SLOW_SD = 2
#: Berga et al., Figure 19: so is free viewing that starts this close to the target.
NEAR_START_DEG = 5
#: Our choice: gaze that is on the target sooner than this was not drawn there by the image.
ANTICIPATION_MS = 80


def measure_fixations(
    fixations: pd.DataFrame, trials: pd.DataFrame, images: Mapping[str, Image]
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Add what the image says about each fixation, and return each mask's area too."""
    xy_px = fixations[["x_px", "y_px"]].to_numpy()
    size = len(xy_px)
    seen, in_mask = np.zeros(size, bool), np.zeros(size, bool)
    inside, outside = np.zeros(size), np.zeros(size)
    rows_of = fixations.groupby("image").indices
    areas_px = {}
    for name, image in images.items():
        mask, rows = image.mask(), rows_of.get(name, np.empty(0, int))
        areas_px[name] = int(np.count_nonzero(mask))
        inside[rows], outside[rows] = mask_weights(mask, xy_px[rows], image.sigma_px)
        rows = rows[on_image(xy_px[rows], mask.shape)]
        x, y = xy_px[rows].astype(int).T
        seen[rows], in_mask[rows] = True, mask[y, x]

    def of_trial(*names: str) -> NDArray[Any]:
        return np.asarray(trials[list(names)].to_numpy(float)[fixations["row"]])

    screen_px = xy_px + of_trial("origin_x_px", "origin_y_px")
    in_box = (screen_px >= of_trial("box_left_px", "box_top_px")) & (
        screen_px <= of_trial("box_right_px", "box_bottom_px")
    )
    number = fixations.groupby("row").cumcount().to_numpy() + 1
    xy_deg = (xy_px - of_trial("width_px", "height_px") / 2) / of_trial("px_per_deg")
    initial_deg = xy_deg[(number == 1) & fixations["completed"]]
    centre_deg = initial_deg.mean(axis=0) if len(initial_deg) else np.nan
    measured = fixations.assign(
        number=number,
        x_deg=xy_deg[:, 0].round(6),
        y_deg=xy_deg[:, 1].round(6),
        centre_distance_deg=np.hypot(*(xy_deg - centre_deg).T).round(6),
        on_image=seen,
        in_mask=in_mask,
        in_box=in_box.all(axis=1),
        weight_inside=inside,
        weight_outside=outside,
    )
    return measured, areas_px


def with_saliency_index(sums: pd.DataFrame) -> pd.DataFrame:
    """Add both forms of the index to rows that hold summed weights and the two areas."""
    columns = "weight_inside", "weight_outside", "mask_px", "image_px"
    return sums.assign(**saliency_index(*(sums[name] for name in columns))._asdict())


def whole(events: pd.DataFrame) -> pd.DataFrame:
    """Keep the events that began and ended within their trial, whose durations are known."""
    return events[~events["before_onset"] & ~events["past_end"]]


def measure_trials(
    trials: pd.DataFrame, fixations: pd.DataFrame, saccades: pd.DataFrame, blinks: pd.DataFrame
) -> pd.DataFrame:
    """Add the measures and flags. Each event's ``row`` is its trial's index."""
    by_trial = fixations.groupby("row")
    first = fixations[fixations["number"] == 1].set_index("row")
    pupils = fixations.dropna(subset="pupil")
    target_px = trials[["target_x_px", "target_y_px"]].to_numpy()
    first_px = first[["x_px", "y_px"]].reindex(trials.index).to_numpy()
    # The record's times count from the live estimate of the onset.
    dwell_start_ms = (trials["dwell_start_ms"] - trials["onset_shift_ms"]).clip(lower=0)
    measured = trials.assign(
        fixations=by_trial.size().reindex(trials.index, fill_value=0),
        blinks=blinks.groupby("row").size().reindex(trials.index, fill_value=0),
        fixation_ms=whole(fixations).groupby("row")["duration_ms"].mean().reindex(trials.index),
        saccade_deg=whole(saccades).groupby("row")["amplitude_deg"].mean().reindex(trials.index),
        pupil=(
            (pupils["pupil"] * pupils["duration_ms"]).groupby(pupils["row"]).sum()
            / pupils.groupby("row")["duration_ms"].sum()
        ).reindex(trials.index),
        centre_distance_deg=by_trial["centre_distance_deg"].mean().reindex(trials.index),
        first_fixation_distance_deg=np.hypot(*(first_px - target_px).T) / trials["px_per_deg"],
        localisation_ms=_first_start_ms(fixations[fixations["in_mask"]], trials),
        box_localisation_ms=_first_start_ms(fixations[fixations["in_box"]], trials),
        identification_ms=dwell_start_ms.where(trials["outcome"] == "found").fillna(
            trials["key_ms"].where(trials["outcome"] == "absent_key")
        ),
        weight_inside=by_trial["weight_inside"].sum().reindex(trials.index, fill_value=0),
        weight_outside=by_trial["weight_outside"].sum().reindex(trials.index, fill_value=0),
    )
    entered = by_trial["in_mask"].cummax()
    left = (entered & ~fixations["in_mask"]).groupby(fixations["row"]).cummax()
    returned_ms = _first_start_ms(fixations[left & fixations["in_mask"]], trials)
    judged = measured["completed"] & (measured["fixations"] > 0)
    has_box = measured["box_left_px"].notna()
    measured = measured.assign(
        return_ms=returned_ms - measured["localisation_ms"],
        localised=_reached(measured["localisation_ms"], judged & (measured["mask_px"] > 0)),
        box_localised=_reached(measured["box_localisation_ms"], judged & has_box),
    )
    return _flagged(with_saliency_index(measured))


def _first_start_ms(fixations: pd.DataFrame, trials: pd.DataFrame) -> pd.Series:
    return fixations.groupby("row")["start_ms"].min().reindex(trials.index)


def _reached(time_ms: pd.Series, judged: pd.Series) -> pd.Series:
    return time_ms.notna().astype("boolean").where(judged)


def _flagged(trials: pd.DataFrame) -> pd.DataFrame:
    def slow(column: str, among: pd.Series, *apart: str) -> pd.Series:
        times_ms = trials[column].where(among)
        alike = times_ms.groupby([trials[name] for name in ("task", "type", *apart)])
        return times_ms > alike.transform("mean") + SLOW_SD * alike.transform("std")

    on_target = trials[["localisation_ms", "box_localisation_ms"]].min(axis=1) < ANTICIPATION_MS
    near = (trials["task"] == "free_viewing") & (
        trials["first_fixation_distance_deg"] < NEAR_START_DEG
    )
    fair = trials["completed"] & ~on_target & ~near
    too_slow = slow("localisation_ms", fair)
    return trials.assign(
        starts_on_target=on_target,
        starts_near_target=near,
        slow_localisation=too_slow,
        slow_box_localisation=slow("box_localisation_ms", fair),
        slow_identification=slow("identification_ms", fair, "outcome"),
        excluded=~fair | too_slow,
    )
