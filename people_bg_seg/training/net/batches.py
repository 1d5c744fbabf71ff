"""Batches of pictures with their targets. A batch depends only on the seed and its step, so a run can resume."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset

from people_bg_seg.detectors.net.preprocessing import BOX_STRIDE, GREY, MASK_STRIDE, SIDE_MULTIPLE
from people_bg_seg.imaging.arrays import Boxes, Floats
from people_bg_seg.imaging.boxes import areas
from people_bg_seg.training.net.augment import Augmenter
from people_bg_seg.training.net.examples import Example

# Small pictures teach more for their cost. The last steps use a VGA frame's shape, for its share of border.
_SHAPE, _LAST_SHAPE, _LAST_SHARE = (256, 288), (288, 384), 0.15
_PADDED_SHARE = 0.2
_COARSE_SHRINK = 4


class Batch(NamedTuple):
    images: Tensor  # uint8 BGR (N, H, W, 3)
    person: Tensor  # at the mask's stride, from 0 to 1
    counted: Tensor  # the same shape: 0 on padding
    heat: Tensor  # at the boxes' stride: 1 at a box's centre, falling off outwards; -1 where people have no boxes
    sides: Tensor  # (N, 4, h, w): cells from each cell's centre to its box's left, top, right and bottom
    shares: Tensor  # each cell's share of its box


class Batches(Dataset[tuple[Batch, Batch]]):
    def __init__(self, datasets: list[list[Example]], size: int, steps: int, seed: int) -> None:
        self._datasets, self._size, self._steps, self._seed = datasets, size, steps, seed

    def __getitem__(self, step: int) -> tuple[Batch, Batch]:
        """The pictures, and the same as the coarse pass would see them."""
        random = np.random.default_rng([self._seed, step])
        augmenter = Augmenter(self._datasets, random)
        shape = np.array(_LAST_SHAPE if step >= (1 - _LAST_SHARE) * self._steps else _SHAPE)
        pictures = []
        for _ in range(self._size):
            height, width = shape - random.integers(SIDE_MULTIPLE, size=2) * (random.random(2) < _PADDED_SHARE)
            pictures.append(augmenter.picture(height, width))
        coarse_shape = -(-shape // (_COARSE_SHRINK * SIDE_MULTIPLE)) * SIDE_MULTIPLE
        return _batch(pictures, *shape), _batch([_shrunk(picture) for picture in pictures], *coarse_shape)


def _shrunk(picture: Example) -> Example:
    factor = 1 / _COARSE_SHRINK
    pixels = cv2.resize(picture.pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    return Example(pixels, picture.boxes * factor)


def _batch(pictures: list[Example], height: int, width: int) -> Batch:
    rows = [_targets(picture, height, width) for picture in pictures]
    return Batch(*(torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)))


def _targets(picture: Example, height: int, width: int) -> tuple[NDArray[np.uint8] | Floats, ...]:
    rows, columns = picture.pixels.shape[:2]
    margins = 0, height - rows, 0, width - columns
    image = cv2.copyMakeBorder(picture.pixels, *margins, cv2.BORDER_CONSTANT, value=(GREY,) * 4)
    label = cv2.copyMakeBorder(cv2.extractChannel(picture.pixels, 3), *margins, cv2.BORDER_REPLICATE)
    person = cv2.resize(label, None, fx=1 / MASK_STRIDE, fy=1 / MASK_STRIDE, interpolation=cv2.INTER_AREA)
    counted = np.zeros(person.shape, np.float32)
    counted[: -(-rows // MASK_STRIDE), : -(-columns // MASK_STRIDE)] = 1
    occupied = cv2.dilate(person, np.ones((5, 5), np.uint8))[::2, ::2] > 100
    boxes = box_targets(picture.boxes / BOX_STRIDE, occupied)
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR), person / np.float32(255), counted, *boxes


def box_targets(boxes: Boxes, occupied: NDArray[np.bool_]) -> tuple[Floats, Floats, Floats]:
    """`Batch`'s heat, sides and shares, for boxes in cells. `occupied` marks the cells that hold a person."""
    heat, shares = -occupied.astype(np.float32), np.zeros(occupied.shape, np.float32)
    sides = np.ones((4, *occupied.shape), np.float32)
    ys, xs = np.indices(occupied.shape, np.float32) + 0.5
    # Large boxes first, so that a small person keeps their few cells.
    for x0, y0, x1, y1 in boxes[np.argsort(-areas(boxes))].tolist():
        region = np.s_[max(int(y0) - 1, 0) : int(y1) + 2, max(int(x0) - 1, 0) : int(x1) + 2]
        x, y = xs[region], ys[region]
        across, down = (x - (x0 + x1) / 2) / max((x1 - x0) / 6, 0.4), (y - (y0 + y1) / 2) / max((y1 - y0) / 6, 0.4)
        bell = np.exp(-(across**2 + down**2) / 2)
        bell /= bell.max()
        np.maximum(heat[region], 0, out=heat[region])
        own = (bell > 0.1) & (bell >= heat[region])
        heat[region][own], shares[region][own] = bell[own], bell[own] / bell[own].sum()
        sides[:, region[0], region[1]][:, own] = np.stack([x - x0, y - y0, x1 - x, y1 - y])[:, own]
    return heat, sides, shares
