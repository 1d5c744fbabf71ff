"""Stable identities for boxes."""

import dataclasses
import itertools
from dataclasses import dataclass

import numpy as np

from people_bg_seg.imaging.arrays import Boxes
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.results import Detection
from people_bg_seg.tracking.motion import Flow

_MIN_OVERLAP = 0.25
_LOST_AFTER_S = 0.7


@dataclass
class _Track:
    box: Boxes  # as shares of the frame's width and height
    seen_at: float


class Tracker:
    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._ids = itertools.count(1)

    def forget(self) -> None:
        """Identities are not used again."""
        self._tracks.clear()

    def identify(
        self, detections: list[Detection], shape: tuple[int, ...], flow: Flow, stamp: float
    ) -> list[Detection]:
        """Each track moves with the image, and goes to the box that it overlaps most."""
        self._tracks = {n: track for n, track in self._tracks.items() if stamp - track.seen_at <= _LOST_AFTER_S}
        boxes = np.reshape([detection.box for detection in detections], (-1, 4)) / (shape[1::-1] * 2)
        numbers, size = list(self._tracks), np.array(flow.shape[1::-1])
        moved = np.reshape([track.box for track in self._tracks.values()], (-1, 4))
        x, y = ((moved[:, :2] + moved[:, 2:]) / 2 * size).astype(int).clip(0, size - 1).T
        moved -= np.tile(flow[y, x] / size, 2)
        for track, box in zip(self._tracks.values(), moved, strict=True):
            track.box = box
        fits = overlaps(boxes[:, None], moved)
        ids: dict[int, int] = {}
        for index, column in sorted(np.argwhere(fits > _MIN_OVERLAP).tolist(), key=lambda pair: -fits[tuple(pair)]):
            if index not in ids and numbers[column] not in ids.values():
                ids[index] = numbers[column]
        for index, box in enumerate(boxes):
            ids[index] = ids.get(index) or next(self._ids)
            self._tracks[ids[index]] = _Track(box, stamp)
        return [dataclasses.replace(detection, track_id=ids[index]) for index, detection in enumerate(detections)]
