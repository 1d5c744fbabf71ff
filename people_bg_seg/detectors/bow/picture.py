"""An image at the detector's working size, as words."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.bow.colours import look_up
from people_bg_seg.detectors.bow.descriptors import STEP_PX, describe
from people_bg_seg.detectors.bow.regions import OUTSIDE, Labels
from people_bg_seg.detectors.bow.words import NO_WORD, VisualWords
from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Floats, Pixels
from people_bg_seg.imaging.resizing import resized

SHORT_SIDE_PX = 200  # so the step is the paper's 2% of it, and the bins are its 1, 3 and 5%
_MAX_LONG_SIDE_PX = 800
_MIN_SIDE_PX = 4 * STEP_PX


def working_size(height: int, width: int) -> tuple[int, int] | None:
    """(width, height), in whole steps. None for an image that is too thin."""
    zoom = min(SHORT_SIDE_PX / min(height, width), _MAX_LONG_SIDE_PX / max(height, width))
    size = STEP_PX * round(width * zoom / STEP_PX), STEP_PX * round(height * zoom / STEP_PX)
    return size if min(size) >= _MIN_SIDE_PX else None


def working_image(image: Pixels) -> Pixels:
    """BGR at the working size. Raises InputError for an image that is too small or too thin."""
    height, width = image.shape[:2]
    if min(height, width) < _MIN_SIDE_PX or not (size := working_size(height, width)):
        raise InputError(f"{width}x{height} is too small or too thin for the bag-of-words detector")
    small = resized(image, *size)
    return cv2.cvtColor(small, cv2.COLOR_GRAY2BGR) if small.ndim == 2 else small


def kept_for_later(image: Pixels) -> Pixels:
    """A cheap copy that gives the same working image."""
    size = working_size(*image.shape[:2])
    if size and image.shape[1] > 4 * size[0]:
        return cv2.resize(image, (2 * size[0], 2 * size[1]))
    return image.copy()


def descriptors_of(working: Pixels) -> NDArray[np.uint8]:
    return describe(cv2.cvtColor(working, cv2.COLOR_BGR2GRAY))


def colours_of(working: Pixels) -> Pixels:
    """The mean colour around each descriptor's centre."""
    return cv2.resize(working, None, fx=1 / STEP_PX, fy=1 / STEP_PX, interpolation=cv2.INTER_AREA)


def hellinger(counts: Floats) -> Floats:
    """A histogram in each row."""
    return np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))


class Codebook:
    """The visual words, and after them the colour words."""

    def __init__(self, visual_words: NDArray[np.uint8], colour_words: NDArray[np.uint8]) -> None:
        self._visual_words, self._colour_words = VisualWords(visual_words), colour_words
        self._first_colour = np.int32(len(visual_words))
        self._size = len(visual_words) + (int(colour_words.max()) + 1 if colour_words.size else 0)

    def read(self, working: Pixels) -> "WordMap":
        layers = self._visual_words.assign(descriptors_of(working))
        if self._colour_words.size:
            colours = look_up(self._colour_words, colours_of(working)).astype(np.int32) + self._first_colour
            layers = np.concatenate([layers, colours[None]])
        return WordMap(layers, self._size)


@dataclass(frozen=True)
class WordMap:
    layers: NDArray[np.int32]  # (scales and colour, rows, columns): a word or NO_WORD at each step
    codebook_size: int

    def counts(self, labels: Labels, regions: int) -> NDArray[np.float32]:
        """Each region's histogram. A word belongs to the region under its centre."""
        owners = labels[STEP_PX // 2 :: STEP_PX, STEP_PX // 2 :: STEP_PX]
        cells = (owners * self.codebook_size + self.layers)[(owners != OUTSIDE) & (self.layers != NO_WORD)]
        return np.bincount(cells, minlength=regions * self.codebook_size).reshape(regions, -1).astype(np.float32)
