"""From the box head's maps to boxes."""

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.imaging.arrays import Boxes, Scores
from people_bg_seg.imaging.boxes import areas, intersections, suppress

Maps = NDArray[np.float32]  # a logit and four log distances for each cell

_MAX_CANDIDATES = 2000
_SAME_PERSON_OVERLAP = 0.45
_LARGE_CELLS = 35  # the full picture shows a longer person as pieces, and the coarse pass shows them whole
_PIECE_INSIDE, _PIECE_SHARES, _PIECE_DISCOUNT = 0.8, (0.15, 0.6), 0.6


def decode_boxes(
    maps: Maps, coarse_pass: Maps, coarse_zoom: Boxes, cell_px: float, constants: NetworkConstants, min_score: float
) -> tuple[Boxes, Scores]:
    """Boxes in pixels and their scores, best first. `coarse_zoom` scales the coarse pass's cells to those of `maps`."""
    boxes, scores = _candidates(maps, constants, min_score)
    wholes, whole_scores = _candidates(coarse_pass, constants, min_score)
    wholes *= coarse_zoom
    if (large := (wholes[:, 2:] - wholes[:, :2]).max(axis=1) > _LARGE_CELLS).any():
        wholes, whole_scores = suppress(wholes[large], whole_scores[large], _SAME_PERSON_OVERLAP)
        sizes = areas(boxes)[:, None]
        shares, inside = sizes / areas(wholes), intersections(boxes[:, None], wholes) > _PIECE_INSIDE * sizes
        pieces = inside & (shares > _PIECE_SHARES[0]) & (shares < _PIECE_SHARES[1])
        scores = np.concatenate([scores * (1 - _PIECE_DISCOUNT * (pieces * whole_scores).max(axis=1)), whole_scores])
        boxes, scores = np.concatenate([boxes, wholes])[scores >= min_score], scores[scores >= min_score]
    return suppress(boxes * cell_px, scores, _SAME_PERSON_OVERLAP)


def _candidates(maps: Maps, constants: NetworkConstants, min_score: float) -> tuple[Boxes, Scores]:
    """In cells."""
    scores = 0.5 + 0.5 * np.tanh((constants.box_slope * maps[0].astype(np.float64) + constants.box_intercept) / 2)
    ys, xs = np.nonzero(scores >= min_score)
    best = np.argsort(-scores[ys, xs], kind="stable")[:_MAX_CANDIDATES]
    ys, xs = ys[best], xs[best]
    centres = np.stack([xs, ys, xs, ys], axis=1) + 0.5
    return centres + np.exp(maps[1:, ys, xs].T.clip(-8, 8)) * [-1, -1, 1, 1], scores[ys, xs]
