"""The upright people that the part model learns from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.imaging.arrays import BoolMask, Pixels
from people_bg_seg.io.datasets import Person, Scene

MIN_HEIGHT_PX = 50
CROP_PERSON_HEIGHT = 0.6  # of a ready-made crop's height: INRIA's 96 px in 160
_SHOULDERS, _HIPS, _ANKLES = slice(5, 7), slice(11, 13), slice(15, 17)


def is_upright(person: Person, min_height_px: float) -> bool:
    """Whether this is a whole, standing or walking person. Without keypoints, the box's shape decides."""
    x0, y0, x1, y1 = person.box
    height = y1 - y0
    if person.crowd or height < min_height_px:
        return False
    if person.keypoints is None:
        return height >= 2.2 * (x1 - x0)
    depths = []
    for joints in (_SHOULDERS, _HIPS, _ANKLES):
        labelled = person.keypoints[joints][person.keypoints[joints, 2] > 0]
        if not len(labelled):
            return False
        depths.append((labelled[:, 1].max() - y0) / height)
    return bool(height >= 1.6 * (x1 - x0) and 0.1 < depths[0] < 0.32 and 0.42 < depths[1] < 0.68 and depths[2] > 0.85)


@dataclass(frozen=True)
class Pedestrian:
    """A person with some surroundings."""

    image: Pixels
    mask: Pixels | None  # 255 on the person
    centre: tuple[float, float]  # (x, y)
    height_px: float
    aspect: float | None = None  # the labelled box's width over its height

    def box(self, aspect: float) -> NDArray[np.float64]:
        half = np.array([aspect, 1]) * self.height_px / 2
        return np.concatenate([np.subtract(self.centre, half), np.add(self.centre, half)])

    def varied(self, random: np.random.Generator) -> "Pedestrian":
        """A copy that is stretched and tilted a little, and sometimes distant or cut by the image's edge."""
        height_px = self.height_px if random.random() < 0.7 else min(self.height_px, random.uniform(52, 96))
        zoom = height_px / self.height_px
        image = cv2.resize(self.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        centre = np.array(self.centre) * zoom
        growth = max(1, 96 / height_px) * random.uniform(1, 1.15)
        height_px *= growth
        size = np.array([1, 1.6]) * height_px
        spot = size / 2 + random.uniform(-0.05, 0.05, 2) * height_px
        if random.random() < 0.15:
            axis = int(random.random() < 0.3)
            visible = random.uniform(*((0.3, 0.55) if axis else (0, 0.25))) * height_px
            spot[axis] = visible if random.random() < (0.3 if axis else 0.5) else size[axis] - visible
        warp = cv2.getRotationMatrix2D((0, 0), random.normal(0, 2), growth)
        warp[0] *= np.exp(random.normal(0, 0.06))
        warp[:, 2] = spot - 0.5 - warp[:, :2] @ (centre - 0.5)
        warped = cv2.warpAffine(image, warp, size.astype(int), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
        return Pedestrian(warped, None, (spot[0], spot[1]), height_px)


def pedestrians_in(scene: Scene) -> list[Pedestrian]:
    found = []
    for person in scene.people:
        if not is_upright(person, MIN_HEIGHT_PX) or not person.patch.any():
            continue
        x0, y0, x1, y1 = person.box
        height = y1 - y0
        pixels = scene.pixels_of([person])
        # The mask's centre ignores an outstretched arm, unlike the box's.
        x, y = float(np.nonzero(pixels)[1].mean()) + 0.5, (y0 + y1) / 2
        left, top = max(0, int(x - 0.6 * height)), max(0, int(y - 0.9 * height))
        around = np.s_[top : int(y + 0.9 * height), left : int(x + 0.6 * height)]
        mask = pixels[around].astype(np.uint8) * np.uint8(255)
        found.append(Pedestrian(scene.image[around].copy(), mask, (x - left, y - top), height, (x1 - x0) / height))
    return found


def pedestrian_from_crop(image: Pixels) -> Pedestrian:
    height, width = image.shape[:2]
    return Pedestrian(image, None, (width / 2, height / 2), CROP_PERSON_HEIGHT * height)


def pedestrian_classes(scene: Scene) -> tuple[BoolMask, BoolMask]:
    """The pixels of the upright people whom default settings look for, and the background pixels."""
    smallest = SearchRange.plan(scene.image.shape).min_person
    person, background = scene.classes()
    return person & scene.pixels_of([p for p in scene.people if is_upright(p, smallest)]), background
