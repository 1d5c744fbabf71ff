"""A person's box within a generous piece of the mask: a linear classifier says how many strips to cut off each side."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.bow.descriptors import STEP_PX
from people_bg_seg.detectors.bow.picture import WordMap, hellinger
from people_bg_seg.detectors.bow.words import NO_WORD
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Floats, Levels
from people_bg_seg.imaging.levels import first_level_reaching

_RIM_LEVEL, _RIM_PX = first_level_reaching(0.18), 24
_BAND_EDGES = [first_level_reaching(edge) for edge in (0.22, 0.26, 0.32, 0.4, 0.5, 0.65, 0.8, 0.9, 0.95)]
_BANDS = len(_BAND_EDGES) + 1
_DEEPEST_CUT = 0.45  # of the box, so that two opposite cuts never meet
_SIDE_KINDS = 0, 1, 0, 2  # left and right share their weights
_CUES_PER_SIDE = 2 * _BANDS + 5
STRIP_CUES = 3 * _CUES_PER_SIDE
INWARDS = np.array([1, 1, -1, -1])


@dataclass(frozen=True)
class Strips:
    """The outer rows and columns of descriptor cells in a piece of the mask."""

    box: Boxes  # (4,): the whole piece's, in pixels
    # For the left, top, right and bottom: a row for each strip, from the outside in. It holds the strip's Hellinger
    # histogram of words, and then STRIP_CUES.
    features: list[Floats]

    @classmethod
    def around(cls, core: BoolMask, levels: Levels, words: WordMap) -> "Strips":
        """For a confident component of the mask with its faint rim, where limbs often lie."""
        near = cv2.dilate(core.view(np.uint8), np.ones((2 * _RIM_PX + 1,) * 2, np.uint8))
        pieces = cv2.connectedComponents(near * (core | (levels >= _RIM_LEVEL)), connectivity=4)[1]
        piece = pieces == pieces.flat[core.argmax()]
        cells = piece.reshape(len(piece) // STEP_PX, STEP_PX, -1, STEP_PX).any(axis=(1, 3))
        x, y, width, height = cv2.boundingRect(cells.astype(np.uint8))
        bands = np.digitize(levels[STEP_PX // 2 :: STEP_PX, STEP_PX // 2 :: STEP_PX], _BAND_EDGES)
        planes = np.where(cells, np.concatenate([bands[None], words.layers]), NO_WORD)[:, y : y + height, x : x + width]
        turned = planes.swapaxes(1, 2)
        edges = np.array([x, y, x + width, y + height])
        features = [
            _features(side, words.codebook_size, kind, at_border=edge == border)
            for side, kind, edge, border in zip(
                (turned, planes, turned[:, ::-1], planes[:, ::-1]),
                _SIDE_KINDS,
                edges,
                (0, 0, *cells.shape[::-1]),
                strict=True,
            )
        ]
        return cls(STEP_PX * edges.astype(np.float64), features)

    def trimmed(self, weights: Floats) -> Boxes:
        """Each side is cut where the fewest strips are expected to end up on the wrong side of it."""
        margins = (np.einsum("sf,f->s", strips, weights) for strips in self.features)  # `@` would wake BLAS's threads
        cuts = [np.append(0, np.tanh(side / 2).cumsum()).argmax() for side in margins]
        return self.box + STEP_PX * INWARDS * cuts


def _features(planes: NDArray[np.intp], codebook_size: int, kind: int, *, at_border: bool) -> Floats:
    """`planes` holds the confidence bands and then the layers of words, with a strip in each row."""
    _, length, breadth = planes.shape
    count = int(_DEEPEST_CUT * length)
    bands, filled = planes[0, :count], (planes[0] != NO_WORD).sum(axis=1)
    cues = np.zeros((count, len(set(_SIDE_KINDS)), _CUES_PER_SIDE), np.float32)
    cues[:, kind] = np.column_stack(
        [
            _histograms(bands[None], _BANDS),
            np.eye(_BANDS)[np.maximum.accumulate(bands.max(axis=1))],  # the surest cell that this cut would remove
            filled[:count] / filled.max(),
            np.sqrt(np.arange(count) / length),
            np.tile([at_border, np.log(length / breadth), 1], (count, 1)),
        ]
    )
    return np.hstack([_histograms(planes[1:, :count], codebook_size), cues.reshape(count, STRIP_CUES)])


def _histograms(planes: NDArray[np.intp], bins: int) -> Floats:
    """One for each row, over all planes."""
    rows = planes.shape[1]
    cells = (planes + bins * np.arange(rows)[:, None])[planes != NO_WORD]
    return hellinger(np.bincount(cells, minlength=rows * bins).reshape(rows, bins).astype(np.float32))
