"""Which frames show the same scene, and so say little more about the leak than one of them does."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.evaluation.labelling.origin import Origin
from people_bg_seg.imaging.arrays import BoolMask, Floats, Pixels
from people_bg_seg.imaging.drawing import bgr_copy

SCENE_S = 10.0  # about as long as a walker stays in view
# Similarities are cosines, so 1 means equal.
_SAME_LAYOUT, _SAME_BACKDROP_COLOURS, _SAME_CLOTHES, _SAME_SILHOUETTES = 0.55, 0.93, 0.85, 0.8
_GRID = 24, 18
_MAX_SHIFT_CELLS = 4, 2
_MAX_CONTRAST = 20  # in levels of lightness
_WORKING_SIZE = 320, 240
_MIN_CHROMA = 2  # mean, in Lab units. Below it an image is grey, and all grey histograms look alike.
_REMEMBERED_SCENES = 1000  # keeps the time linear


@dataclass(frozen=True)
class _Appearance:
    """Vectors of length 1, or 0 where there is nothing to compare."""

    layouts: Floats  # the coarse pattern of light and dark; first as it is, then shifted and mirrored
    silhouettes: Floats  # where the people are, in the same variants
    backdrop_colours: Floats
    clothes: Floats


class SceneGroups:
    """Each frame joins the first scene whose opening frame it matches, or else opens one.

    It is compared with opening frames alone, since a chain of neighbours would make one scene of a whole journey.
    """

    def __init__(self) -> None:
        self._count = 0
        self._openers: deque[tuple[int, Origin | None, Floats, Floats, Floats, Floats]] = deque(
            maxlen=_REMEMBERED_SCENES
        )

    def scene_of(self, image: Pixels, person: BoolMask, origin: Origin | None = None) -> int:
        """The number of the frame's scene, counted from 0."""
        seen = _appearance(image, person)
        if self._openers:
            numbers, origins, layouts, silhouettes, backdrops, clothes = zip(*self._openers, strict=True)
            same_layout = np.array(layouts) @ seen.layouts.T >= _SAME_LAYOUT
            near_copy = (same_layout & (np.array(silhouettes) @ seen.silhouettes.T >= _SAME_SILHOUETTES)).any(axis=1)
            same_place = same_layout.any(axis=1) | (
                np.array(backdrops) @ seen.backdrop_colours >= _SAME_BACKDROP_COLOURS
            )
            same_people = np.array(clothes) @ seen.clothes >= _SAME_CLOTHES
            same_moment = np.array([_are_neighbours(origin, other) for other in origins])
            if (matches := near_copy | (same_place & same_people) | same_moment).any():
                return numbers[matches.argmax()]
        own = seen.layouts[0].copy(), seen.silhouettes[0].copy(), seen.backdrop_colours, seen.clothes
        self._openers.append((self._count, origin, *own))
        self._count += 1
        return self._count - 1


def _are_neighbours(one: Origin | None, other: Origin | None) -> bool:
    return bool(one and other and one.recording == other.recording and abs(one.seconds - other.seconds) < SCENE_S)


def _appearance(image: Pixels, person: BoolMask) -> _Appearance:
    lab = cv2.cvtColor(bgr_copy(cv2.resize(image, _WORKING_SIZE, interpolation=cv2.INTER_AREA)), cv2.COLOR_BGR2Lab)
    share = cv2.resize(person.astype(np.float32), _WORKING_SIZE, interpolation=cv2.INTER_AREA)
    lightness = cv2.resize(lab[..., 0].astype(np.float32), _GRID, interpolation=cv2.INTER_AREA)
    has_colour = np.abs(lab[..., 1:] - np.float32(128)).mean() >= _MIN_CHROMA
    return _Appearance(
        # Without the slow changes, or every picture with a bright sky would match every other.
        # The cap keeps one dark coat from outweighing the whole room.
        _variants((lightness - cv2.GaussianBlur(lightness, (0, 0), 2)).clip(-_MAX_CONTRAST, _MAX_CONTRAST)),
        _variants(np.sqrt(cv2.resize(share, _GRID, interpolation=cv2.INTER_AREA))),
        _colours(lab, (share == 0) & has_colour),
        _colours(lab, share >= share.max() / 2),
    )


def _variants(grid: Floats) -> Floats:
    across, down = _MAX_SHIFT_CELLS
    padded = np.pad(np.stack([grid, grid[:, ::-1]]), ((0, 0), (down, down), (across, across)))
    shifted = np.lib.stride_tricks.sliding_window_view(padded, (1, *grid.shape))
    return _unit(np.vstack([grid.ravel(), shifted.reshape(-1, grid.size)]))


def _colours(lab: Pixels, where: NDArray[np.bool_]) -> Floats:
    """The root of a histogram, so that a cosine is Bhattacharyya's coefficient."""
    counts = cv2.calcHist(
        [lab.clip((0, 68, 68), (255, 187, 187)).astype(np.uint8)],
        [0, 1, 2],
        where.view(np.uint8),
        [8, 12, 12],
        [0, 256, 68, 188, 68, 188],
    )
    return _unit(np.sqrt(counts.ravel()))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-3)
