"""All that a segmenter remembers of people from one stamped frame to the next."""

import dataclasses

from people_bg_seg.imaging.arrays import Levels, Pixels
from people_bg_seg.results import Detection, Result, Sightings, Track, Tracklet
from people_bg_seg.tracking.boxes import BoxTracker
from people_bg_seg.tracking.memory import MaskMemory
from people_bg_seg.tracking.world import WorldTracker


class History:
    """`follow` and `place` may run on two threads, with `place` some frames behind."""

    def __init__(self, memory_frames: int, threshold: float) -> None:
        self._memory, self._boxes = MaskMemory(memory_frames, threshold), BoxTracker()
        # Without a pose, depth still tells people apart. Those positions must not mix with the fixed frame's.
        self._worlds = {fixed: WorldTracker(self._boxes.new_id) for fixed in (False, True)}

    def continue_from(self, other: "History", *, same_fixed_frame: bool) -> None:
        self._memory.continue_from(other._memory)
        self._boxes = other._boxes
        self._worlds = other._worlds | ({} if same_fixed_frame else {True: WorldTracker(self._boxes.new_id)})

    def follow(
        self, image: Pixels, stamp: float, levels: Levels, found: list[Detection], min_score: float
    ) -> tuple[Levels, list[Detection], list[Tracklet]]:
        """The levels raised to what is remembered, and the detections with their ids. `found` has weak boxes too."""
        remembered, flow = self._memory.advance(image, stamp, levels)
        return remembered, *self._boxes.identify(image, levels, stamp, flow, found, min_score)

    def place(
        self, result: Result, sightings: Sightings, *, fixed: bool
    ) -> tuple[list[Detection], list[int | None], list[Track]]:
        """The result's detections with corrected ids, each sighting's id, and the tracks."""
        assert result.stamp is not None
        detections, tracklets = list(result.detections), result.tracklets
        ids, tracks = self._worlds[fixed].advance(result.stamp, sightings, detections, tracklets)
        corrections = {}
        for index, id_ in zip(sightings.detections, ids, strict=True):
            if index is not None and id_ is not None and id_ != detections[index].track_id:
                corrections[tracklets[index].key] = id_
                detections[index] = dataclasses.replace(detections[index], track_id=id_)
        for index, detection in enumerate(detections):
            if index not in sightings.detections and detection.track_id in ids:  # a box that turned out to be nobody
                corrections[tracklets[index].key] = id_ = self._boxes.new_id()
                detections[index] = dataclasses.replace(detection, track_id=id_)
        self._boxes.rename(corrections)
        return detections, ids, tracks
