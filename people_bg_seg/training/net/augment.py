"""Random training pictures: crops, close-ups and mosaics, each under a random robot view."""

import itertools
import math

import cv2
import numpy as np

from people_bg_seg.detectors.net.preprocessing import brightened
from people_bg_seg.evaluation.views import LOW_SHARE, darkened, greyed, smeared
from people_bg_seg.imaging.arrays import Boxes, Pixels
from people_bg_seg.imaging.boxes import areas, intersections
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
        self._with_boxes = [example for examples in datasets for example in examples if len(example.boxes)]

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
        picture = Example(pixels, np.concatenate(boxes))
        if self._with_boxes and self._chance(0.1 if _shows_people(pixels) else 0.6):
            for _ in range(self._random.integers(1, 4)):
                picture = self._with_person(picture)
            if self._chance(0.5):
                self._paste_scrap(pixels)
        cv2.mixChannels([self._relit(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR))], [pixels], [0, 0, 1, 1, 2, 2])
        return picture

    def _with_person(self, picture: Example) -> Example:
        """Paste someone in. Photographs of rooms seldom show people, so a person would make all clutter suspect."""
        donor = self._with_boxes[self._random.integers(len(self._with_boxes))]
        x0, y0, x1, y1 = np.rint(donor.boxes[areas(donor.boxes).argmax()]).clip(0).astype(int)
        cutout = donor.pixels[y0:y1, x0:x1]
        if min(cutout.shape[:2]) < 16 or cutout[..., 3].mean() < 50:
            return picture
        frame = np.array(picture.pixels.shape[1::-1])
        # Photographs seldom show someone who lies on the floor of an upright room.
        if lying := len(cutout) > 1.5 * cutout.shape[1] and self._chance(0.5):
            cutout = np.ascontiguousarray(np.rot90(cutout, self._random.choice([-1, 1])))
        if self._chance(0.15):  # plain clothes, or a simulator's figure
            cutout = np.dstack([cv2.medianBlur(np.ascontiguousarray(cutout[..., :3]), 5), cutout[..., 3]])
        zoom = min(self._factor(0.25 if lying else 0.12, 1.0) * frame[1] / max(cutout.shape[:2]), 1.5)
        size = np.rint(zoom * np.array(cutout.shape[1::-1])).clip(2, frame).astype(int)
        cutout = cv2.resize(cutout, size.tolist(), interpolation=cv2.INTER_AREA)
        corner = self._random.integers([0, (frame[1] - size[1]) // 2 * lying], frame - size + 1)
        region = picture.pixels[corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]]
        opacity = cutout[..., 3:] / np.float32(255)
        # Part of the way to the room's own light.
        light = ((np.array(cv2.mean(region)[:3]) + 20) / (np.array(cv2.mean(cutout)[:3]) + 20)) ** 0.4
        person = np.dstack([(cutout[..., :3] * light.astype(np.float32)).clip(0, 255), np.full(opacity.shape, 255)])
        region[:] = region + opacity * (person - region) + 0.5
        box = np.concatenate([corner, corner + size]).astype(float)[None]
        visible = intersections(picture.boxes, box) < 0.7 * areas(picture.boxes)
        return Example(picture.pixels, np.concatenate([picture.boxes[visible], box]))

    def _paste_scrap(self, pixels: Pixels) -> None:
        """A ragged piece of another photograph, so that a pasted edge is no sign of a person."""
        height, width = (int(side * self._factor(0.12, 0.45)) for side in pixels.shape[:2])
        outline = np.zeros((height, width), np.uint8)
        angles = np.sort(self._random.uniform(0, 2 * np.pi, 12))
        spokes = np.stack([np.cos(angles), np.sin(angles)], axis=1) * self._random.uniform(0.5, 1, (12, 1))
        cv2.fillPoly(outline, [((1 + spokes) * [width / 2, height / 2]).astype(np.int32)], (1,))
        y, x = self._random.integers(np.subtract(pixels.shape[:2], outline.shape) + 1)
        scrap = self._crop(height, width, "mosaic").pixels
        np.copyto(pixels[y : y + height, x : x + width], scrap, where=outline[..., None] > 0)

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

    def _example(self) -> Example:
        examples = self._datasets[self._random.choice(len(self._datasets), p=self._weights)]
        return examples[self._random.integers(len(examples))]

    def _crop(self, height: int, width: int, kind: str) -> Example:
        example = self._example()
        if kind == "close-up" and not _shows_people(example.pixels):  # most of the leak lies in close-ups of people
            example = self._example()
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
            saturation, contrast = self._factor(0.55, 1.5), self._factor(0.7, 1.55)
            mix = saturation * np.eye(3) + (1 - saturation) / 3
            mix *= contrast * np.exp(random.normal(0, 0.06, (3, 1)))
            image = cv2.transform(image, np.hstack([mix, np.full((3, 1), 110 * (1 - contrast) + random.normal(0, 12))]))
            image = cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** self._factor(0.7, 1.45)).astype(np.uint8))
        if self._chance(0.06):
            image = cv2.medianBlur(image, 5)  # flat shading
        if self._chance(0.1):
            image = smeared(image, 2 * int(random.integers(1, 7)) + 1)
        if self._chance(0.08):
            image = darkened(image, random, self._factor(0.12, 0.6), random.uniform(0.3, 2))
        if self._chance(0.2):
            grey = greyed(image)
            image = cv2.cvtColor(self._dotted(grey) if self._chance(0.4) else grey, cv2.COLOR_GRAY2BGR)
        elif self._chance(0.1):
            image = darkened(image, random, 1, random.uniform(1, 6))  # a cheap sensor's noise
        return brightened(image)

    def _dotted(self, grey: Pixels) -> Pixels:
        """With the dots that a depth camera's projector throws on its infrared image, at the sensor's resolution."""
        zoom = self._factor(1, 2.2)
        shape = [int(side * zoom) for side in grey.shape]
        dots = np.zeros(shape, np.uint8)
        count = int(dots.size * self._factor(0.003, 0.03))
        dots.ravel()[self._random.integers(dots.size, size=count)] = self._factor(25, 130)
        if self._chance(0.4):
            dots = cv2.convertScaleAbs(cv2.GaussianBlur(dots, (3, 3), 0), alpha=3)
        return cv2.add(grey, resized(dots, grey.shape[1], grey.shape[0]))

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _factor(self, low: float, high: float) -> float:
        return math.exp(self._random.uniform(math.log(low), math.log(high)))


def _shows_people(pixels: Pixels) -> bool:
    return bool(pixels[::4, ::4, 3].max() > 127)


def _clipped(boxes: Boxes, height: int, width: int) -> Boxes:
    inside = boxes.clip(0, [width, height] * 2)
    return inside[(areas(inside) > _MIN_VISIBLE * areas(boxes)) & (inside[:, 2:] - inside[:, :2] >= 2).all(axis=1)]
