"""Scan an image pyramid with a part model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.deformation import deformation_costs, place_parts, score_stride
from people_bg_seg.detectors.parts.features import FEATURE_STEPS, Features
from people_bg_seg.detectors.parts.filters import SCORE_STEPS, ZERO_POINT, FilterBank, Projection
from people_bg_seg.detectors.parts.hog import hog
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.imaging.arrays import Floats, Pixels
from people_bg_seg.imaging.resizing import halved, rescale

PART_CELL_PX = 4
_SPARSE_PER_OCTAVE = 2


@dataclass(frozen=True)
class PyramidLevel:
    """Every window of one size. The window at (y, x) starts at pixel ((x, y) - padding) * `cell_px`."""

    cell_px: float  # the side of a root cell, in input pixels
    columns: int
    scores: Floats  # (C * P parts, then C roots; rows; stride). Only `columns` columns hold meaning.
    root_features: Features
    part_features: Features

    def without_features(self) -> "PyramidLevel":
        """A lighter copy, for keeping many."""
        nothing = Features(np.zeros((0, 0), np.int32), 0, 0)
        return PyramidLevel(self.cell_px, self.columns, self.scores, nothing, nothing)


@dataclass(frozen=True)
class Chain:
    """Levels an octave apart. They share features with each other and nothing with other chains."""

    images: tuple[Pixels, ...]  # planes, each half the size of the one before
    shrink: int  # input pixels to a pixel of the first
    cell_px: float
    count: int


class PartDetector:
    """A part model, quantised for the kernels."""

    def __init__(self, model: PartModel) -> None:
        self.model = model
        projected = len(model.basis) > 0
        self._projection = Projection(model.basis, model.basis_steps) if projected else None
        steps = SCORE_STEPS * (model.basis_steps if projected else 1 / FEATURE_STEPS)
        zero_point = ZERO_POINT if projected else 0
        self._roots = FilterBank(model.roots * steps, zero_point)
        self.parts = FilterBank(np.concatenate(model.parts) * steps, zero_point)
        self._anchors = np.concatenate(model.anchors)
        self.costs = deformation_costs(np.concatenate(model.deformations), model.reach)

    def chains(self, image: Pixels, min_height_px: float, max_height_px: float, *, sparse: bool = False) -> list[Chain]:
        """Split the search for people of these heights into independent jobs, the largest first.

        A `sparse` search has few levels, each in the middle of the heights that it stands for.
        """
        octaves, per_octave = math.log2(max_height_px / min_height_px), self.model.levels_per_octave
        levels = 1 + max(0, round(per_octave * octaves))
        finest_px = min_height_px / self.model.person_rows
        if sparse:
            per_octave, levels = _SPARSE_PER_OCTAVE, max(1, math.ceil(_SPARSE_PER_OCTAVE * octaves))
            finest_px *= 2 ** ((octaves - (levels - 1) / per_octave) / 2)
        shrink = 1
        while 4 * shrink * PART_CELL_PX <= finest_px and min(image.shape[:2]) > 1:  # no chain needs this size
            image, shrink = halved(image), 2 * shrink
        images = [to_planes(image)]
        while shrink * 2 ** len(images) * PART_CELL_PX < finest_px:
            images.append(rescale(images[-1], 0.5))
        return [
            Chain(tuple(images), shrink, finest_px * 2 ** (first / per_octave), len(range(first, levels, per_octave)))
            for first in range(min(levels, per_octave))
        ]

    def scan(self, chain: Chain) -> Iterator[PyramidLevel]:
        """Score the chain's levels, the finest first. Levels too small to hold a window are left out."""
        # Bilinear sampling is sound only down to half size, so start from the nearest halving.
        scale = 2 * PART_CELL_PX * chain.shrink / chain.cell_px
        halvings = min(len(chain.images) - 1, max(0, math.floor(-math.log2(scale))))
        image = rescale(chain.images[halvings], scale * 2**halvings)
        part_features = self.features(image, PART_CELL_PX)
        for octave in range(chain.count):
            if min(image.shape[1:]) < 2 * PART_CELL_PX:
                return
            half = rescale(image, 0.5)
            root_features = self.features(image if self.model.root_cell_px == 8 else half, self.model.root_cell_px)
            level = self.score(root_features, part_features, chain.cell_px * 2**octave)
            if level is None:
                return
            yield level
            image, part_features = half, root_features

    def features(self, planes: Pixels, cell_px: int) -> Features:
        """The model's channels, with the padding that parts need: twice the roots'."""
        pad_x, pad_y = self.model.padding
        features = hog(planes, cell_px, (2 * pad_y, 2 * pad_x))
        return self._projection.apply(features) if self._projection else features

    def score(self, root_features: Features, part_features: Features, cell_px: float) -> PyramidLevel | None:
        """Score each root and part at every window of one level."""
        pad_x, pad_y = self.model.padding
        rows = root_features.rows - 2 * pad_y - self._roots.height
        columns = root_features.columns - 2 * pad_x - self._roots.width
        if rows < 1 or columns < 1:
            return None
        part_count, root_count = self.parts.count, self._roots.count
        scores = np.empty((part_count + root_count, rows, score_stride(columns)), np.float32)

        part_rows = part_features.rows - self.parts.height + 1
        layout = part_rows, part_features.columns - self.parts.width + 1, part_features.columns
        responses = self.parts.respond(part_features, 0, part_rows, 2 * pad_y - self.parts.height + 1)
        place_parts(responses, layout, self._anchors, self.costs, columns, scores[:part_count])

        responses = self._roots.respond(root_features, pad_y, rows)
        roots = responses[:root_count, : rows * root_features.columns].reshape(root_count, rows, -1)
        scores[part_count:] = 0
        np.multiply(roots[..., pad_x : pad_x + columns], np.float32(1 / SCORE_STEPS), scores[part_count:, :, :columns])
        return PyramidLevel(cell_px, columns, scores, root_features, part_features)

    def totals(self, level: PyramidLevel) -> Floats:
        """The whole model's score, as (C, rows, columns)."""
        scores = level.scores[..., : level.columns]
        parts = scores[: self.parts.count].reshape(*self.model.anchors.shape[:2], *scores.shape[1:])
        return parts.sum(axis=1) + scores[self.parts.count :] + self.model.biases[:, None, None]

    def member_scores(self, level: PyramidLevel) -> Floats:
        """(C, P + 1, rows, columns): each component's parts, and last its root."""
        return level.scores[score_planes(*self.model.anchors.shape[:2]), :, : level.columns]

    def levels(self, image: Pixels, min_height_px: float, max_height_px: float) -> Iterator[PyramidLevel]:
        """Every level, on the calling thread."""
        for chain in self.chains(image, min_height_px, max_height_px):
            yield from self.scan(chain)


def to_planes(image: Pixels) -> Pixels:
    """BGR or grey as (colours, height, width). Red comes first, since it wins HOG's ties."""
    if image.ndim == 2:
        return image[None]
    planes = np.empty((3, *image.shape[:2]), np.uint8)
    cv2.split(image, list(planes[::-1]))
    return planes


def score_planes(components: int, parts: int) -> NDArray[np.int64]:
    """(C, P + 1): where each component's parts, and last its root, lie in `PyramidLevel.scores`."""
    indices = np.arange(components * (parts + 1), dtype=np.int64)
    return np.column_stack([indices[:-components].reshape(components, parts), indices[-components:]])
