"""Random training pictures: crops, close-ups and mosaics, each under a random robot view."""

import itertools
import math

import cv2
import numpy as np

from people_bg_seg.detectors.net.preprocessing import brightened
from people_bg_seg.evaluation.views import LOW_SHARE, darkened, greyed, smeared
from people_bg_seg.imaging.arrays import Boxes, Pixels
from people_bg_seg.imaging.boxes import areas
from people_bg_seg.imaging.resizing import resized
from people_bg_seg.training.net.examples import Example

_LONG_SIDE = 384  # a whole image's, at a zoom of 1; a smaller image keeps its size
_ZOOMS = {"mosaic": (0.4, 1.1), "scene": (0.75, 1.7), "close-up": (1.7, 3.2)}
_SHARES = 0.25, 0.62, 0.13
_MIN_VISIBLE = 0.05


class Augmenter:
    def __init__(self, datasets: list[list[Example]], random: np.random.Generator) -> None:
        self._datasets, self._random = datasets, random
        # By the root of its size, so that a large data set does not drown a small one.
        weights = np.sqrt([len(examples) for examples in datasets])
        self._weights = weights / weights.sum()

    def picture(self, height: int, width: int) -> Example:
        kind = self._random.choice(list(_ZOOMS), p=_SHARES)
        rows, columns = [0, height], [0, width]
        if kind == "mosaic":
            rows.insert(1, int(height * self._random.uniform(0.35, 0.65)))
            if self._chance(0.7):
                columns.insert(1, int(width * self._random.uniform(0.35, 0.65)))
        pixels, boxes = np.empty((height, width, 4), np.uint8), []
        for (y0, y1), (x0, x1) in itertools.product(itertools.pairwise(rows), itertools.pairwise(columns)):
            tile = self._tile(y1 - y0, x1 - x0, kind)
            pixels[y0:y1, x0:x1] = tile.pixels
            boxes.append(tile.boxes + np.array([x0, y0, x0, y0]))
        cv2.mixChannels([self._relit(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR))], [pixels], [0, 0, 1, 1, 2, 2])
        return Example(pixels, np.concatenate(boxes))

    def _tile(self, height: int, width: int, kind: str) -> Example:
        # A transposition and a mirror make a quarter turn.
        lying = self._chance(0.1)
        tile = self._crop(width, height, kind) if lying else self._crop(height, width, kind)
        pixels, boxes = (
            (cv2.transpose(tile.pixels), tile.boxes[:, [1, 0, 3, 2]]) if lying else (tile.pixels, tile.boxes)
        )
        if self._chance(0.5):
            pixels, boxes = cv2.flip(pixels, 1), boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [width, 0, width, 0]
        if self._chance(0.03):
            pixels, boxes = cv2.flip(pixels, 0), boxes[:, [0, 3, 2, 1]] * [1, -1, 1, -1] + [0, height, 0, height]
        return self._tilted(pixels, boxes) if self._chance(0.2) else Example(pixels, boxes)

    def _crop(self, height: int, width: int, kind: str) -> Example:
        examples = self._datasets[self._random.choice(len(self._datasets), p=self._weights)]
        example = examples[self._random.integers(len(examples))]
        top = int(len(example.pixels) * (1 - LOW_SHARE)) if self._chance(0.2 if kind == "mosaic" else 0.02) else 0
        source = example.pixels[top:]
        full = np.array(source.shape[1::-1])
        stretch = self._factor(0.9, 1.1)
        zoom = min(_LONG_SIDE / max(example.pixels.shape[:2]), 1) * self._factor(*_ZOOMS[kind])
        size = np.array([width * stretch, height / stretch]) / zoom
        size = np.maximum(size / max(1, *size / full), 1).astype(int)
        corner = self._random.integers(full - size + 1)
        if kind == "close-up" and self._chance(0.7) and len(people := np.argwhere(source[::8, ::8, 3] > 127)):
            corner = (8 * self._random.choice(people)[::-1] - size // 2).clip(0, full - size)
        (x0, y0), (x1, y1) = corner, corner + size
        boxes = (example.boxes - [x0, y0 + top] * 2) * np.tile([width, height] / size, 2)
        return Example(resized(source[y0:y1, x0:x1], width, height), _clipped(boxes, height, width))

    def _tilted(self, pixels: Pixels, boxes: Boxes) -> Example:
        height, width = pixels.shape[:2]
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), self._random.uniform(-20, 20), 1.15)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2 @ turn[:, :2].T + turn[:, 2]
        # The box of the turned ellipse, which fits a person better than that of the turned corners.
        reach = np.sqrt(((boxes[:, 2:] - boxes[:, :2]) / 2) ** 2 @ turn[:, :2].T ** 2)
        turned = cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
        return Example(turned, _clipped(np.hstack([centres - reach, centres + reach]), height, width))

    def _relit(self, image: Pixels) -> Pixels:
        random = self._random
        if self._chance(0.7):
            saturation, contrast = self._factor(0.55, 1.5), self._factor(0.7, 1.25)
            mix = saturation * np.eye(3) + (1 - saturation) / 3
            mix *= contrast * np.exp(random.normal(0, 0.06, (3, 1)))
            image = cv2.transform(image, np.hstack([mix, np.full((3, 1), 110 * (1 - contrast) + random.normal(0, 12))]))
            image = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** self._factor(0.7, 1.45)).astype(np.uint8))
        if self._chance(0.1):
            image = smeared(image, 2 * int(random.integers(1, 7)) + 1)
        if self._chance(0.08):
            image = darkened(image, random, self._factor(0.12, 0.6), random.uniform(0.3, 2))
        if self._chance(0.12):
            image = cv2.cvtColor(greyed(image), cv2.COLOR_GRAY2BGR)
        return brightened(image)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _factor(self, low: float, high: float) -> float:
        return math.exp(self._random.uniform(math.log(low), math.log(high)))


def _clipped(boxes: Boxes, height: int, width: int) -> Boxes:
    inside = boxes.clip(0, [width, height] * 2)
    return inside[(areas(inside) > _MIN_VISIBLE * areas(boxes)) & (inside[:, 2:] - inside[:, :2] >= 2).all(axis=1)]
