"""The saliency metrics written the plain way, to check and to time ours against."""

import numpy as np
from scipy.ndimage import gaussian_filter


def plain_density(fixations_xy, shape, sigma_px):
    x, y = np.asarray(fixations_xy).astype(int).T
    counts = np.zeros(shape)
    np.add.at(counts, (y, x), 1)
    density = gaussian_filter(counts, sigma_px, truncate=3, mode="constant")
    return density / density.sum()


def plain_auc(positives, negatives):
    rising = np.sort(negatives)
    below = np.searchsorted(rising, positives, "left")
    tied = np.searchsorted(rising, positives, "right") - below
    return np.mean(below + tied / 2) / len(rising)


def plain_distribution(saliency):
    shifted = saliency - min(saliency.min(), 0)
    return shifted / shifted.sum() if shifted.any() else np.full(saliency.shape, 1 / saliency.size)


def plain_scores(saliency, fixations_xy, other_fixations_xy, sigma_px):
    saliency = np.asarray(saliency, float)
    fixated, others = (
        saliency[points[:, 1].astype(int), points[:, 0].astype(int)]
        for points in (fixations_xy, other_fixations_xy)
    )
    human = plain_density(fixations_xy, saliency.shape, sigma_px)
    model = plain_distribution(saliency)
    flat = saliency.min() == saliency.max()
    return {
        "auc": plain_auc(fixated, saliency.ravel()),
        "shuffled_auc": plain_auc(fixated, others),
        "nss": 0 if flat else (fixated.mean() - saliency.mean()) / saliency.std(),
        "cc": 0 if flat else np.corrcoef(saliency.ravel(), human.ravel())[0, 1],
        "kl": np.sum(human * np.log(2.2204e-16 + human / (model + 2.2204e-16))),
        "sim": np.minimum(model, human).sum(),
    }


def example(kind, shape=(48, 64), fixations=40, others=500, seed=0):
    """Return a map of some kind, fixations on it and other fixations, both biased to the centre."""
    rng = np.random.default_rng(seed)
    smooth = gaussian_filter(rng.standard_normal(shape), shape[0] / 32)
    smooth /= abs(smooth).max()
    saliency = {
        "smooth": lambda: np.exp(3 * smooth),
        "negative": lambda: smooth,
        "ties": lambda: np.round(4 + 4 * smooth).astype(np.uint8),
        "zeros": lambda: np.maximum(smooth, 0),
        "single": lambda: smooth.astype(np.float32),
        "offset": lambda: 1e6 + smooth / 1000,
        "single offset": lambda: (1000 + smooth).astype(np.float32),
        "tiny": lambda: np.exp(smooth) * 1e-60,
        "peaked": lambda: np.exp(200 * smooth),
        "binary": lambda: smooth > 0.3,
        "constant": lambda: np.full(shape, 0.1),
        "constant below zero": lambda: np.full(shape, -0.1),
        "empty": lambda: np.zeros(shape),
    }[kind]()
    return saliency, *(rng.beta(3, 3, (n, 2)) * shape[::-1] for n in (fixations, others))
