"""Training examples: a photograph or a painted scene, perhaps obstructed, as some camera would deliver it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.imaging.resizing import halved
from people_bg_seg.training.cover import obstructions, scenes
from people_bg_seg.training.cover.brush import Brush, blurred, scaled
from people_bg_seg.visibility.cover_features import FEATURE_SHAPE, cover_features, working_picture
from people_bg_seg.visibility.cover_network import MAP_SHAPE, Cause

NO_CAUSE = -1
_VIEWS_OF_EACH_READ = 4  # decoding a photograph takes as long as painting on it
_Painter = Callable[[Brush, Pixels], obstructions.Painted]
_SCENES = {None: 87, scenes.plain_room: 8, scenes.under_sky: 2.5, scenes.on_white: 2.5}
_ADDITIONS = {None: 86, scenes.with_window: 5, scenes.with_lamps: 4, scenes.with_border: 5}
_ON_PHOTOS: dict[tuple[_Painter, Cause] | None, float] = {
    None: 43,
    (obstructions.cover, Cause.COVER): 23,
    (obstructions.grease, Cause.COVER): 8,
    (obstructions.mud, Cause.COVER): 2.5,
    (obstructions.drops, Cause.COVER): 5,
    (obstructions.glare, Cause.GLARE): 8,
    (obstructions.over_exposure, Cause.GLARE): 6,
    (obstructions.fog, Cause.FOG): 3.5,
    (obstructions.defocus, Cause.DEFOCUS): 2.5,
}
_ON_ROOMS = {None: 78, (obstructions.plain_cover, Cause.COVER): 19, (obstructions.glare, Cause.GLARE): 3}


@dataclass(frozen=True)
class Examples:
    features: NDArray[np.uint8]  # (N, *FEATURE_SHAPE)
    hidden: NDArray[np.uint8]  # (N, *MAP_SHAPE), on the scale of `obstructions.SEEN` and `HIDDEN`
    causes: NDArray[np.int64]  # an index into `Cause`, or NO_CAUSE


def paint_examples(photos: list[Path], count: int, seed: int) -> Examples:
    brush = Brush(seed)
    order = brush.random.permutation(len(photos))
    features, hidden = np.empty((count, *FEATURE_SHAPE), np.uint8), np.zeros((count, *MAP_SHAPE), np.uint8)
    causes = np.full(count, NO_CAUSE)
    for number in range(count):
        read, view = divmod(number, _VIEWS_OF_EACH_READ)
        if view == 0:
            photo = read_image(photos[order[read % len(order)]])
        picture, opacity, cause = paint_example(brush, photo)
        features[number] = cover_features(picture)
        if cause:
            hidden[number], causes[number] = halved(halved(halved(opacity))), list(Cause).index(cause)
    return Examples(features, hidden, causes)


def paint_example(brush: Brush, photo: Pixels) -> tuple[Pixels, Pixels, Cause | None]:
    """The picture, how hidden each pixel is, and by what."""
    picture = _view(brush, photo)
    if scene := brush.pick(_SCENES):
        picture = scene(brush, picture)
    if addition := brush.pick(_ADDITIONS):
        picture = addition(brush, picture)
    opacity, cause = np.zeros(picture.shape[:2], np.uint8), None
    is_obstructable = scene in (None, scenes.plain_room)
    if is_obstructable and (obstruction := brush.pick(_ON_ROOMS if scene else _ON_PHOTOS)):
        painter, cause = obstruction
        picture, opacity = painter(brush, picture)
    elif brush.chance(0.18):
        picture = _mildly_degraded(brush, picture)
    if cause not in (Cause.GLARE, Cause.FOG) and brush.chance(0.07 if cause else 0.25):
        picture = brush.noisy(scaled(picture, brush.scale(0.1, 0.5), brush.between(0, 4)), brush.scale(0.6, 3))
    elif brush.chance(0.5):
        picture = brush.noisy(picture, brush.scale(0.3, 3))
    if brush.chance(0.1):
        picture = working_picture(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))
    return picture, opacity, cause


def _view(brush: Brush, photo: Pixels) -> Pixels:
    height, width = (max(1, round(side * brush.pick({1: 3, brush.between(0.55, 1): 2}))) for side in photo.shape[:2])
    y, x = brush.whole(0, len(photo) - height + 1), brush.whole(0, photo.shape[1] - width + 1)
    picture = working_picture(photo[y : y + height, x : x + width])
    if brush.chance(0.06):
        picture = working_picture(cv2.transpose(picture))
    if brush.chance(0.25):  # sharper, as from a larger frame
        picture = cv2.addWeighted(picture, 1 + (boost := brush.between(0.2, 1)), cv2.blur(picture, (3, 3)), -boost, 0)
    if brush.chance(0.25):
        gain = brush.between(0.7, 1.45)
        picture = scaled(picture, gain, brush.between(0, 110) * (1 - gain))
    return blurred(picture, brush.between(0.4, 0.9)) if brush.chance(0.15) else picture


def _mildly_degraded(brush: Brush, picture: Pixels) -> Pixels:
    """Motion blur, soft focus or thin haze, through which the detectors still find people."""
    if brush.chance(0.4):
        length = brush.whole(3, 11)
        return cv2.blur(picture, brush.pick({(length, 1): 3, (1, length): 1}))
    if brush.chance(0.5):
        return blurred(picture, brush.between(0.8, 1.7))
    contrast = brush.between(0.42, 0.8)
    return scaled(picture, contrast, (1 - contrast) * brush.between(60, 230))
