"""How well tracks keep their identity, and how far off their position and velocity are."""

from collections import Counter
from typing import Any

import numpy as np

from people_bg_seg.errors import naming
from people_bg_seg.evaluation.rgbd.recordings import TrackRecording
from people_bg_seg.imaging.boxes import overlaps
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.tracking.matching import best_pairs

_MIN_OVERLAP = 0.5
_VELOCITY_SPAN_S = 0.3  # the true velocity is taken from this long before a frame to this long after


class TrackScores:
    """Give it the frames in order."""

    def __init__(self, recording: TrackRecording, segmenter: Segmenter) -> None:
        self._recording, self._segmenter = recording, segmenter
        self._together = Counter[tuple[int, int | None]]()  # the frames in which a person and an id overlap
        self._boxes, self._ids = 0, set[int | None]()
        self._position_errors, self._velocity_errors = list[float](), list[float]()
        self._places = [dict(zip(frame.ids, frame.places, strict=True)) for frame in recording.frames]
        segmenter.forget()

    def add(self, number: int) -> None:
        recording, true = self._recording, self._recording.frames[number]
        image = read_image(recording.images[number])
        with naming(recording.images[number]):
            result = self._segmenter.process(image, number / recording.hz, None, recording.intrinsics, recording.pose)
        ids, tracks = [one.track_id for one in result.detections], {one.id: one for one in result.tracks or []}
        fits = overlaps(true.boxes[:, None], np.reshape([one.box for one in result.detections], (-1, 4)))
        self._boxes += len(ids) + len(true.ids)
        self._ids.update(ids)
        self._together.update((true.ids[row], ids[column]) for row, column in np.argwhere(fits >= _MIN_OVERLAP))
        span = max(1, round(_VELOCITY_SPAN_S * recording.hz))
        around = self._places[number - span : number + span + 1 : 2 * span] if number >= span else []
        for row, column in zip(*best_pairs(-fits * (fits >= _MIN_OVERLAP)), strict=True):
            if track := tracks.get(ids[column] or 0):
                self._position_errors.append(float(np.linalg.norm(track.position[:2] - true.places[row])))
                if len(ends := [places[true.ids[row]] for places in around if true.ids[row] in places]) == 2:
                    velocity = (ends[1] - ends[0]) * recording.hz / (2 * span)
                    self._velocity_errors.append(float(np.linalg.norm(track.velocity[:2] - velocity)))

    def summary(self) -> dict[str, Any]:
        """IDF1 (Ristani et al., 2016) is the F1 of the boxes once each person is given a single id."""
        people = {person for frame in self._recording.frames for person in frame.ids}
        shared = np.array([self._together[person, id_] for person in people for id_ in self._ids], float)
        shared = shared.reshape(len(people), len(self._ids))
        return {
            "frames": len(self._recording.frames),
            "people": len(people),
            "ids": len(self._ids),
            "idf1": 2 * float(shared[best_pairs(-shared)].sum()) / self._boxes if self._boxes else None,
            "median_position_error_m": float(np.median(self._position_errors)) if self._position_errors else None,
            "median_velocity_error_m_s": float(np.median(self._velocity_errors)) if self._velocity_errors else None,
        }
