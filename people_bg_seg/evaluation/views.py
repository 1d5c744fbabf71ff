"""Robot views: a labelled scene as a worse-placed or worse-lit camera would see it."""

from collections.abc import Callable

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.io.datasets import Person, Scene

LOW_SHARE = 0.4


def darkened(image: Pixels, random: np.random.Generator, gain: float = 0.2, noise: float = 2.0) -> Pixels:
    noisy = np.float32(gain) * image + np.float32(noise) * random.standard_normal(image.shape, np.float32)
    return np.rint(noisy).clip(0, 255).astype(np.uint8)


def smeared(image: Pixels, length: int = 15) -> Pixels:
    return cv2.blur(image, (length, 1))


def greyed(image: Pixels) -> Pixels:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image


def _lying(scene: Scene) -> Scene:
    """Turned a quarter, anticlockwise."""
    width = scene.image.shape[1]

    def turn(person: Person) -> Person:
        x0, y0, x1, y1 = person.box
        rows, columns = person.region
        region = slice(width - columns.stop, width - columns.start), rows
        return Person((y0, width - x1, y1, width - x0), np.rot90(person.patch), region, crowd=person.crowd)

    return Scene(np.rot90(scene.image), [turn(person) for person in scene.people])


def _low(scene: Scene) -> Scene:
    top = int(len(scene.image) * (1 - LOW_SHARE))
    people = []
    for person in scene.people:
        rows, columns = person.region
        patch = person.patch[max(top - rows.start, 0) :]
        if patch.any():
            region = slice(rows.stop - top - len(patch), rows.stop - top), columns
            x, y, width, height = cv2.boundingRect(patch.astype(np.uint8))
            x, y = x + columns.start, y + region[0].start
            people.append(Person((x, y, x + width, y + height), patch, region, crowd=person.crowd))
    return Scene(scene.image[top:], people)


VIEWS: dict[str, Callable[[Scene], Scene]] = {
    "lying": _lying,
    "low": _low,
    "dark": lambda scene: Scene(darkened(scene.image, np.random.default_rng(0)), scene.people),
    "blur": lambda scene: Scene(smeared(scene.image), scene.people),
    "grey": lambda scene: Scene(greyed(scene.image), scene.people),
}
