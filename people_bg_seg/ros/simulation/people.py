"""Walking people: the upper bodies of two public-domain photographs, on legs cut from their own clothes."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from skimage import data

from people_bg_seg.imaging.arrays import Pixels

HEIGHT_M, SPRITE_SHAPE = 1.7, (1000, 600)
_STRIDE_PX, _LEG_PX = 90, 105
_LEFT = 120  # of the photograph on the sprite


@dataclass(frozen=True)
class Figure:
    photograph: Pixels
    outline: list[int]  # x, y, x, y...
    hips: tuple[int, int]
    cloth: tuple[slice, slice]

    def sprite(self, phase: float) -> Pixels:
        """BGRA, with the feet on the last row. `phase` is the walk's, in radians."""
        height, width = SPRITE_SHAPE
        outline = np.reshape(self.outline, (-1, 2)) + np.array([_LEFT, 0])
        picture, alpha = cv2.resize(self.photograph[self.cloth], (width, height)), np.zeros(SPRITE_SHAPE, np.uint8)
        for hip, side in zip(self.hips, (-1, 1), strict=True):
            foot = _LEFT + hip + round(side * (15 + _STRIDE_PX * math.sin(phase)))
            cv2.line(alpha, (_LEFT + hip, 500), ((_LEFT + hip + foot) // 2, 730), 255, _LEG_PX + 25)
            cv2.line(alpha, ((_LEFT + hip + foot) // 2, 730), (foot, height - 45), 255, _LEG_PX - 15)
        picture[-60:] //= 4
        body = cv2.fillPoly(np.zeros_like(alpha), [outline], 255)
        picture[:512, _LEFT:][body[:512, _LEFT:] > 0] = self.photograph[:, : width - _LEFT][body[:512, _LEFT:] > 0]
        return np.dstack([picture, alpha | body])


def figures() -> list[Figure]:
    """Eileen Collins (NASA), and the cameraman (Lav Varshney, CC0)."""
    # fmt: off
    astronaut = [
        240, 15, 205, 22, 165, 50, 154, 85, 163, 112, 184, 135, 184, 150, 140, 160, 115, 200, 60, 255, 36, 310, 22, 400,
        30, 470, 60, 510, 275, 510, 280, 420, 315, 368, 362, 345, 348, 280, 305, 235, 280, 192, 257, 172, 268, 138,
        298, 108, 300, 65, 280, 30,
    ]
    cameraman = [
        205, 63, 175, 78, 160, 105, 130, 123, 90, 132, 55, 172, 20, 230, 0, 265, 0, 510, 150, 510, 143, 382, 205, 296,
        245, 312, 285, 285, 280, 245, 243, 250, 240, 200, 250, 175, 250, 140, 272, 118, 255, 85, 230, 68,
    ]
    # fmt: on
    return [
        Figure(cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2BGR), astronaut, (110, 220), np.s_[290:460, 50:130]),
        Figure(cv2.cvtColor(data.camera(), cv2.COLOR_GRAY2BGR), cameraman, (50, 100), np.s_[200:400, 30:140]),
    ]
