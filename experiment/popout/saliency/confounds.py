"""What moves a score without making a model better (Bruce et al. 2015, section 2)."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from popout.analysis.density import Floats
from popout.saliency.classic import Picture, resized
from popout.saliency.metrics import SaliencyMap

CELL_DEG = 0.2  # of the coarse grid that the sweeps and the human ceiling use
BLURS_DEG = (0.0, 0.5, 1.0, 2.0, 4.0)
BORDERS = {"zero": cv2.BORDER_CONSTANT, "mirror": cv2.BORDER_REFLECT}
SCALES = (0.25, 0.5, 1.0)
_SCALING_STEPS = 300


def coarse_shape(shape: tuple[int, int], px_per_deg: float) -> tuple[int, int]:
    height, width = (max(1, round(side / px_per_deg / CELL_DEG)) for side in shape)
    return height, width


def coarsened(saliency: SaliencyMap, shape: tuple[int, int]) -> Floats:
    """Return the map on another grid, counting from its minimum."""
    return resized(saliency.values - saliency.low, shape)


def blurs(coarse: Floats) -> Iterator[tuple[str, float, Floats]]:
    """Yield the border rule, the blur's sigma and the blurred map."""
    for border, rule in BORDERS.items():
        for blur_deg in BLURS_DEG:
            sigma = blur_deg / CELL_DEG
            side = 2 * round(3 * sigma) + 1
            blurred = cv2.GaussianBlur(coarse, (side, side), sigma, borderType=rule)
            yield border, blur_deg, np.asarray(blurred, np.float32)


def smaller_copies(picture: Picture) -> dict[float, Picture]:
    """Return the picture at each of ``SCALES`` below 1."""
    whole = Image.fromarray(picture)
    return {scale: np.asarray(whole.reduce(round(1 / scale))) for scale in SCALES if scale < 1}


def standardised(values: Floats, shape: tuple[int, int]) -> Floats:
    """Return the map with mean 0 and SD 1 on a common grid; a constant map is all 0."""
    saliency = SaliencyMap(resized(values, shape))
    return saliency.nss_at(np.arange(saliency.flat.size)).reshape(shape)


def relative_bias(mean_maps: Mapping[str, Floats]) -> dict[str, Floats]:
    """Take the mean over all models from each model's mean standardised map."""
    common = np.mean(list(mean_maps.values()), axis=0)
    return {model: values - common for model, values in mean_maps.items()}


def centre_advantage(values: Floats) -> float:
    """Return the mean of the middle half of each side, less the mean of the rest."""
    middle = np.zeros(values.shape, bool)
    middle[tuple(slice(side // 4, side - side // 4) for side in values.shape)] = True
    return float(values[middle].mean() - values[~middle].mean())


def dissimilarities(images: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return 1 - r of two models' scores over the images. One that never varies is left out."""
    scores = images.pivot_table(metric, ["image", "task"], "model", sort=False)
    varied = scores.loc[:, scores.std() > 1e-9].dropna()
    return (1 - varied.corr()).dropna(how="any").pipe(lambda table: table[table.index])


def layout(distances: Floats) -> Floats:
    """Place points in a plane so that the squared error of their distances is least.

    Classical scaling gives the start, and stress majorisation improves it.
    """
    count = len(distances)
    centring = np.eye(count) - 1 / count
    spread, axes = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    points: Floats = axes[:, :-3:-1] * np.sqrt(spread[:-3:-1].clip(0))
    for _ in range(_SCALING_STEPS):
        apart = np.linalg.norm(points[:, None] - points, axis=2)
        pull = np.divide(distances, apart, out=np.zeros_like(apart), where=apart > 1e-12)
        points = (np.diag(pull.sum(axis=1)) - pull) @ points / count
    return points
