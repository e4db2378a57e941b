"""The saliency metrics written the plain way, to check and to time ours against."""

import numpy as np
from scipy.ndimage import gaussian_filter


def plain_density(fixations_xy, shape, sigma_px):
    x, y = np.asarray(fixations_xy).astype(int).T
    counts = np.zeros(shape)
    np.add.at(counts, (y, x), 1)
    density = gaussian_filter(counts, sigma_px, truncate=3, mode="constant")
    return density / density.sum()
