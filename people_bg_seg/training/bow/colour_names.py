"""The table of 11 colour names, from the XKCD colour survey (CC0), which matplotlib ships."""

import cv2
import numpy as np
from matplotlib.colors import XKCD_COLORS, to_rgb
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from people_bg_seg.detectors.bow.colours import NAMES, TABLE_SHAPE

_SPREAD = 9.0  # in CIELAB
_LIGHTNESS = 0.7  # shade changes a surface's lightness, and seldom its name


def lab(bgr: NDArray[np.generic]) -> NDArray[np.float32]:
    """(N, 3) colours from 0 to 255."""
    return cv2.cvtColor(bgr.astype(np.float32).reshape(1, -1, 3) / 255, cv2.COLOR_BGR2Lab)[0]


def table_colours() -> NDArray[np.float32]:
    """The centre of each table entry, in CIELAB."""
    return lab(8 * np.indices(TABLE_SHAPE).reshape(3, -1).T + 3.5)


def fit_colour_names() -> NDArray[np.uint8]:
    """Each entry takes the name whose surveyed colours lie densest around it. "Light blue" counts as a blue."""
    scale = np.array([_LIGHTNESS, 1, 1]) / _SPREAD
    entries, densities = table_colours() * scale, []
    for name in NAMES:
        surveyed = [to_rgb(code)[::-1] for key, code in XKCD_COLORS.items() if key[5:].split()[-1] == name]
        nearness = (1 + cdist(entries, lab(255 * np.array(surveyed)) * scale, "sqeuclidean") / 4) ** -4
        # There are 200 greens and 4 whites, which says more about words than about colours.
        densities.append(nearness.sum(axis=1) / len(surveyed) ** 0.6)
    return np.argmax(densities, axis=0).astype(np.uint8).reshape(TABLE_SHAPE)
