"""Whether a robot could drive by the people cloud of a recording."""

import time
from collections import Counter
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from people_bg_seg.errors import naming
from people_bg_seg.evaluation.rgbd.recordings import RgbdRecording
from people_bg_seg.imaging.arrays import Doubles, Floats, Points
from people_bg_seg.io.datasets import Person, Sample
from people_bg_seg.segmenter import Segmenter

RATE_HZ = 10
MIN_POINTS = 10  # a cloud with this many would stop a robot
NEAR_M, ON_THE_CLOUD_M = 4.0, 0.15
_MIN_SIDE_PX = 60  # as for a missed person
_TRUE_POINTS = 2000  # of a person, at most


class CloudScores:
    """One recording's counts. Give it the frames in order."""

    def __init__(self, recording: RgbdRecording, segmenter: Segmenter) -> None:
        self._recording, self._segmenter = recording, segmenter
        self.counts, self.causes, self.seconds = Counter[str](), Counter[str](), list[float]()
        self.ids: set[int | None] = set()
        self.most_points = 0
        segmenter.forget()

    def add(self, number: int, sample: Sample) -> None:
        scene, intrinsics = sample.load(), self._recording.intrinsics
        depth = self._recording.depth(sample, self._segmenter.settings.depth_scale)
        with naming(sample.path):
            masks = self._segmenter.process(scene.image, number / RATE_HZ, intrinsics=intrinsics)
            start = time.perf_counter()
            result = self._segmenter.locate(masks, depth, intrinsics)
        points, _ = result.people_points, result.detections_3d
        self.seconds.append(time.perf_counter() - start)
        self.ids |= {detection.track_id for detection in result.detections}
        self.counts.update(frames=1, frames_with_nobody=int(not scene.people), withheld=int(points is None))
        if points is None:
            assert result.depth_problem
            self.causes[result.depth_problem.fault.name] += 1
            return
        self.most_points = max(self.most_points, len(points))
        self.counts["false_clouds"] += not scene.people and len(points) >= MIN_POINTS
        for person in scene.people:
            true = _true_points(person, scene.image.shape, depth, intrinsics)
            if len(true) and np.median(true[:, 2]) <= NEAR_M:
                self.counts.update(near_people=1, near_people_in_cloud=int(_mostly_in(points, true)))


def cloud_summary(scores: list[CloudScores]) -> dict[str, Any]:
    """Of one recording, or pooled over several."""
    names = "frames", "withheld", "frames_with_nobody", "false_clouds", "near_people", "near_people_in_cloud"
    seconds = [one for score in scores for one in score.seconds]
    return {name: sum(score.counts[name] for score in scores) for name in names} | {
        "withheld_by_cause": dict(sum((score.causes for score in scores), Counter[str]())),
        "most_points": max(score.most_points for score in scores),
        "ids": sum(len(score.ids) for score in scores),
        "median_ms": 1000 * float(np.median(seconds)) if seconds else None,
    }


def _true_points(person: Person, shape: tuple[int, ...], depth: Floats, intrinsics: Doubles) -> Doubles:
    if person.crowd or max(person.patch.shape) < _MIN_SIDE_PX:
        return np.zeros((0, 3))
    pixels = np.argwhere(person.patch) + [side.start for side in person.region]
    pixels = pixels[:: len(pixels) // _TRUE_POINTS + 1]
    z = depth[tuple(((pixels + 0.5) * depth.shape / shape[:2]).astype(int).T)]
    rays = np.column_stack([pixels[:, ::-1], np.ones(len(z))]) @ np.linalg.inv(intrinsics).T
    return (rays * z[:, None])[z > 0]


def _mostly_in(cloud: Points, true: Doubles) -> bool:
    return bool(len(cloud) and (KDTree(cloud).query(true)[0] <= ON_THE_CLOUD_M).mean() > 0.5)
