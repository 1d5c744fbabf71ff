"""Random numbers, shapes and textures for painting on pictures of the working size."""

import math
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from people_bg_seg.imaging.arrays import Floats, Mask, Pixels
from people_bg_seg.visibility.cover_features import PICTURE_SIZE

WIDTH, HEIGHT = PICTURE_SIZE
# Smooth things are worked out on this coarse grid, in units of the picture's height.
YS, XS = (np.mgrid[: HEIGHT // 4, : WIDTH // 4].astype(np.float32) + 0.5) * np.float32(4 / HEIGHT)
ASPECT = WIDTH / HEIGHT


class Brush:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self._noise = self.random.standard_normal((2 * HEIGHT, 2 * WIDTH, 3), np.float32)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random.random()

    def scale(self, low: float, high: float) -> float:
        """Uniform in its logarithm."""
        return low * (high / low) ** self.random.random()

    def whole(self, low: float, high: float) -> int:
        return math.floor(self.between(low, high))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, weights: Mapping[Any, float]) -> Any:
        ends = np.cumsum(list(weights.values()))
        return list(weights)[int(np.searchsorted(ends, self.between(0, ends[-1])))]

    def colour(self, low: float, high: float, tint: float = 0.1) -> Floats:
        tints = 1 + self.between(0, tint) * self.random.normal(size=3)
        return np.clip(self.between(low, high) * tints, 0, 255).astype(np.float32)

    def waves(self, cells: float) -> Floats:
        """A smooth field on the coarse grid, of deviation about 1."""
        knots = self.random.standard_normal((round(cells), round(cells * ASPECT)), np.float32)
        return cv2.resize(knots, XS.shape[::-1], interpolation=cv2.INTER_CUBIC)

    def axes(self, x: float, y: float, upright: float = 0.0) -> tuple[Floats, Floats]:
        """Coordinates about a point, turned by a right angle with the chance `upright`, and otherwise by any."""
        angle = self.whole(0, 4) * math.pi / 2 if self.chance(upright) else self.between(0, 2 * math.pi)
        cos, sin = math.cos(angle), math.sin(angle)
        return (XS - x) * cos + (YS - y) * sin, (YS - y) * cos - (XS - x) * sin

    def noisy(self, picture: Pixels, deviation: float) -> Pixels:
        y, x = self.whole(0, HEIGHT), self.whole(0, WIDTH)
        noise = self._noise[y : y + HEIGHT, x : x + WIDTH]
        if self.chance(0.3):
            noise = cv2.cvtColor(cv2.extractChannel(noise, 0), cv2.COLOR_GRAY2BGR)
        return cv2.addWeighted(picture, 1, noise, deviation, 0, dtype=cv2.CV_8U)

    def surface(self, colour: Floats, shading: float = 0.2, mottle: float = 0.0) -> Pixels:
        """One colour, often unevenly lit."""
        light = np.ones_like(XS)
        if self.chance(0.65):
            slope = self.axes(ASPECT / 2, 0.5, 0.5)[0] if self.chance(0.4) else self.waves(self.between(2, 5)) / 2
            light += self.between(0, shading) * slope
        if mottle:
            light += mottle * self.waves(self.scale(6, 48))
        return enlarged(np.clip(light[..., None] * colour + 0.5, 0, 255).astype(np.uint8))

    def figure(self, x: float, feet: float, height: float) -> Mask:
        """A rough standing person, in pixels."""
        mask = np.zeros((HEIGHT, WIDTH), np.uint8)
        strokes = [(0.0, 0.93, 0.0, 0.9, 0.12), (0.0, 0.73, 0.0, 0.5, 0.2)]
        for side in (-1, 1):
            strokes.append((0.1 * side, 0.79, side * self.between(0.1, 0.25), 0.47, 0.06))
            strokes.append((0.05 * side, 0.5, side * self.between(0.03, 0.16), 0.03, 0.085))
        for x0, y0, x1, y1, width in strokes:
            ends = ((round(x + dx * height), round(feet - dy * height)) for dx, dy in ((x0, y0), (x1, y1)))
            cv2.line(mask, *ends, 255, max(1, round(width * height)), cv2.LINE_AA)
        return mask


def enlarged(coarse: NDArray[Any]) -> NDArray[Any]:
    return cv2.resize(coarse, PICTURE_SIZE)


def polygon(corners: ArrayLike) -> Mask:
    points = np.rint(16 * np.asarray(corners)).astype(np.int32)
    return cv2.fillPoly(np.zeros((HEIGHT, WIDTH), np.uint8), [points], 255, cv2.LINE_AA, 4)


def rectangle(x0: float, y0: float, x1: float, y1: float) -> Mask:
    return polygon([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def blurred(picture: Pixels, sigma: float) -> Pixels:
    if sigma < 2.5:
        return cv2.GaussianBlur(picture, (0, 0), sigma) if sigma > 0.3 else picture
    side = 2 * round(1.2 * sigma - 0.5) + 1  # two box filters are nearly a Gaussian, at any size for one cost
    return cv2.blur(cv2.blur(picture, (side, side)), (side, side))


def blended(below: Pixels, above: Pixels, opacity: NDArray[np.uint8]) -> Pixels:
    weights = opacity.astype(np.float32)
    return cv2.blendLinear(above, below, weights, 255 - weights)


def scaled(picture: Pixels, gain: float, offset: float = 0.0) -> Pixels:
    return cv2.LUT(picture, np.clip(gain * np.arange(256) + offset + 0.5, 0, 255).astype(np.uint8))
