"""Scores averaged over images, with 95 % bootstrap intervals over those images."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from popout.analysis.density import Floats

LABELS = {
    "auc": "AUC",
    "shuffled_auc": "Shuffled AUC",
    "nss": "NSS",
    "cc": "Pearson r",
    "spearman": "Spearman r",
    "kl": "KL (nats)",
    "sim": "Similarity",
    "emd_deg": "EMD (deg)",
    "fixation_ap": "Fixation AP",
    "mask_auc": "Mask AUC",
    "mask_ap": "Mask AP",
    "si": "Saliency index",
    "si_published": "Published index",
}
RESAMPLES = 1000
_BY_MEDIAN = ("si", "si_published")  # as in the paper: a few images would rule the mean
_STATISTICS = ["metric", "value", "low", "high", "images"]


def summarise(rows: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """Return a row for each model, group and metric. Every image counts the same."""
    keys = ["model", *by]
    metrics = [metric for metric in LABELS if metric in rows]
    found = []
    for group, scores in rows.groupby(keys, sort=False) if metrics else ():
        for metric in metrics:
            values = scores[metric].to_numpy(float)
            if len(values := values[~np.isnan(values)]):
                found.append((*group, metric, *_estimate(values, metric), len(values)))
    table = pd.DataFrame(found, columns=[*keys, *_STATISTICS])
    return table.sort_values(list(by), kind="stable", ignore_index=True) if by else table


def with_contrast(images: pd.DataFrame) -> pd.DataFrame:
    """Add ``contrast``: psi to the nearest of the paper's seven levels."""
    return images.assign(contrast=((images["psi"].astype(float) * 6).round() / 6).round(2))


def _estimate(values: Floats, metric: str) -> tuple[float, float, float]:
    average = np.median if metric in _BY_MEDIAN else np.mean
    if len(values) == 1:
        return float(values[0]), np.nan, np.nan
    draws = np.random.default_rng(0).choice(values, (RESAMPLES, len(values)))
    low, high = np.percentile(average(draws, axis=1), [2.5, 97.5])
    return float(average(values)), float(low), float(high)
