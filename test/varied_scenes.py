"""Drawn scenes that differ in place and person, as a calibration needs them."""

import cv2
import numpy as np

from support import street

SIZE = 320, 240


def varied_scene(place, person=None, x=None):
    """The image and the mask of a dark figure before pale tiles. Each number seeds a place or a person's clothes."""
    random = np.random.default_rng(place)
    tiles = cv2.resize(random.uniform(-30, 30, (9, 12, 1)), SIZE, interpolation=cv2.INTER_NEAREST)[..., None]
    tint = random.uniform(0, 40, 3)
    _, mask = street([(x or random.uniform(60, 260), 120, random.uniform(130, 190))], SIZE, place)
    clothes = np.random.default_rng([1, place if person is None else person]).uniform(0, 79, 3)
    return np.where(mask[..., None] > 0, clothes, 150 + tiles + tint).clip(0, 255).astype(np.uint8), mask


def write_scenes(folder, scenes):
    for number, scene in enumerate(scenes):
        for name, pixels in zip(("images", "masks"), scene, strict=True):
            (folder / name).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / name / f"{number}.png"), pixels)
    return folder
