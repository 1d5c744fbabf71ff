"""Choosing the frames that differ most, from recordings of any length."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from people_bg_seg.evaluation.scene_groups import SCENE_S
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.drawing import bgr_copy
from people_bg_seg.io.bags.camera import NO_DEPTH
from people_bg_seg.io.playlist import Role, items_of
from people_bg_seg.io.sources import OnError, Source

_THUMBNAIL = 24, 18
_MAX_CANDIDATES = 8192  # beyond it, every second frame is dropped, and so on
_MIN_CONTRAST = 3  # standard deviation in grey levels; below it the camera saw nothing
_MIN_DIFFERENCE = 0.5  # root mean square in grey levels; below it a frame is a copy


@dataclass(frozen=True, order=True)
class FramePlace:
    source: int
    frame: int
    seconds: float


def frames_of(source: Source, topic: str | None, on_error: OnError) -> Iterator[tuple[int, float, Pixels]]:
    """Each readable frame, after its number and its time in the source."""
    number, seconds = 0, None
    for item in items_of([source], on_error, (topic, NO_DEPTH, None)):
        seconds = 0.0 if seconds is None else seconds + item.delay_s
        if item.role is Role.IMAGE:
            if item.content is not None:
                yield number, seconds, item.content
            number += 1


def pick_frames(
    sources: Sequence[Source], topic: str | None, count: int, on_error: OnError, advance: Callable[[], None]
) -> list[FramePlace]:
    """Up to `count` frames, in the order of the sources. Each next pick is the one least like any picked before."""
    places, thumbnails = _candidates(sources, topic, on_error, advance)
    if not places:
        return []
    pixels = np.array(thumbnails, np.float32).reshape(len(places), -1)
    source, seconds = np.array([(place.source, place.seconds) for place in places]).T
    picked: list[int] = []
    novelty = np.full(len(places), np.inf)
    while len(picked) < count and novelty.any():
        picked.append(newest := int(novelty.argmax()))
        difference = np.sqrt(np.square(pixels - pixels[newest]).mean(axis=1))
        # `calibrate` counts neighbours in time as one scene, so they come only after all else.
        apart = np.where(source == source[newest], np.abs(seconds - seconds[newest]) / SCENE_S, 1)
        weight = np.where(apart < 1, 1e-3 * (apart + 1e-3), 1)
        novelty = np.minimum(novelty, difference * (difference >= _MIN_DIFFERENCE) * weight)
    return sorted(places[index] for index in picked)


def _candidates(
    sources: Sequence[Source], topic: str | None, on_error: OnError, advance: Callable[[], None]
) -> tuple[list[FramePlace], list[Pixels]]:
    places, thumbnails, seen, stride = [], [], 0, 1
    for index, source in enumerate(sources):
        for number, seconds, image in frames_of(source, topic, on_error):
            if seen % stride == 0:
                thumbnail = bgr_copy(cv2.resize(image, _THUMBNAIL, interpolation=cv2.INTER_AREA))
                if thumbnail.std(axis=(0, 1)).max() >= _MIN_CONTRAST:
                    places.append(FramePlace(index, number, seconds))
                    thumbnails.append(thumbnail)
            if len(places) >= _MAX_CANDIDATES:
                places, thumbnails, stride = places[::2], thumbnails[::2], 2 * stride
            seen += 1
            advance()
    return places, thumbnails
