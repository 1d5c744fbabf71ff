"""The tf tree, from `/tf` and `/tf_static`. It needs no ROS, so bags use it too. SciPy does the rotations."""

import bisect
import math
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.imaging.arrays import Doubles
from people_bg_seg.messages.fields import frame_name, seconds_of

HISTORY_S = 10.0
MAX_FRAMES, MAX_SAMPLES = 1000, 2000  # the second for each frame
MAX_AGE_S = 0.05  # a pose stands in for a later one this long; at 1 rad/s that is 15 cm at 3 m
_MAX_GAP_S = 1.1  # between two poses that are interpolated
_REORDERED_S = 1.0  # a pose that is older than the newest by more means that time has jumped back
_DUE_WITHIN_S = 0.25
_MAX_DISTANCE_M = 1e8


class _Sample(NamedTuple):
    stamp: float
    translation: tuple[float, ...]
    quaternion: tuple[float, ...]


@dataclass
class _Edge:
    """A frame's poses in its parent, oldest first."""

    parent: str
    static: bool
    samples: list[_Sample] = field(default_factory=list)
    matrix: Doubles | None = None  # a static edge's, once it was needed


class TransformBuffer:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._edges: dict[str, _Edge] = {}  # by child

    def add(self, message: Any, *, static: bool) -> None:
        """Take a TFMessage. A bad transform is kept, so that only what needs it fails."""
        with self._lock:
            for link in message.transforms:
                shift, turn = link.transform.translation, link.transform.rotation
                sample = _Sample(seconds_of(link.header), (shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))
                self._insert(frame_name(link.header.frame_id), frame_name(link.child_frame_id), sample, static)

    def forget_motion(self) -> None:
        """For a pause in listening, across which no pose may be interpolated."""
        with self._lock:
            self._edges = {child: edge for child, edge in self._edges.items() if edge.static}

    def lookup(self, target: str, source: str, stamp: float = 0) -> Doubles:
        """The 4x4 matrix from `source` to `target`. As in tf2, a stamp of 0 means the latest. Raises InputError."""
        with self._lock:
            up, down = self._path(target, source)
            return np.linalg.solve(self._chained(down, stamp), self._chained(up, stamp))

    def connects(self, target: str, source: str) -> bool:
        with self._lock, suppress(InputError):
            self._path(target, source)
            return True
        return False

    def is_due(self, target: str, source: str, stamp: float) -> bool:
        """Whether a pose that `lookup` needs is not here yet, but is about to be."""
        with self._lock:
            try:
                edges = [self._edges[child] for side in self._path(target, source) for child in side]
            except InputError:
                return False
            return any(not edge.static and 0 < stamp - edge.samples[-1].stamp < _DUE_WITHIN_S for edge in edges)

    def ancestors(self, frame: str) -> list[str]:
        """From its parent up to the root."""
        with self._lock:
            return self._lineage(frame)[1:]

    def children(self, frame: str) -> list[str]:
        with self._lock:
            return [child for child, edge in self._edges.items() if edge.parent == frame]

    def _insert(self, parent: str, child: str, sample: _Sample, static: bool) -> None:
        edge = self._edges.pop(child, None)
        if (
            not edge
            or static
            or (edge.parent, edge.static) != (parent, static)
            or sample.stamp < edge.samples[-1].stamp - _REORDERED_S
        ):
            edge = _Edge(parent, static)
        if len(self._edges) >= MAX_FRAMES:  # the moving frame that has been silent longest makes room
            del self._edges[min(self._edges, key=lambda name: self._edges[name].static)]
        self._edges[child], samples = edge, edge.samples
        bisect.insort(samples, sample, key=lambda known: known.stamp)
        while len(samples) > MAX_SAMPLES or samples[0].stamp < samples[-1].stamp - HISTORY_S:
            del samples[0]

    def _lineage(self, frame: str) -> list[str]:
        lineage = [frame]
        while edge := self._edges.get(lineage[-1]):
            if edge.parent in lineage:
                loop = " -> ".join([*lineage[lineage.index(edge.parent) :][:8], edge.parent])
                raise InputError(f"tf has a loop: {loop}", Fault.BAD_TRANSFORM)
            lineage.append(edge.parent)
        return lineage

    def _path(self, target: str, source: str) -> tuple[list[str], list[str]]:
        """The frames from `source`, and from `target`, up to their common ancestor, which is left out."""
        up, down = self._lineage(source), self._lineage(target)
        if (common := next((frame for frame in up if frame in down), None)) is None:
            tree = f"; the camera's ancestors are {', '.join(up[1:][-4:])}" if up[1:] else ""
            raise InputError(f"tf does not connect {source!r} to {target!r}{tree}", Fault.NO_TRANSFORM)
        return up[: up.index(common)], down[: down.index(common)]

    def _chained(self, children: list[str], stamp: float) -> Doubles:
        pose = np.eye(4)
        for child in children:
            edge = self._edges[child]
            name = f"the transform from {edge.parent!r} to {child!r}"
            if edge.static and edge.matrix is None:
                edge.matrix = _pose_at(edge.samples, 0, name)
            pose = (_pose_at(edge.samples, stamp, name) if edge.matrix is None else edge.matrix) @ pose
        return pose


def _pose_at(samples: list[_Sample], stamp: float, name: str) -> Doubles:
    from scipy.spatial.transform import Rotation  # it takes long to import, and only robots with tf need it

    before, after = _neighbours(samples, stamp, name)
    for sample in before, after:
        if not (abs(math.hypot(*sample.quaternion) - 1) < 0.01 and math.hypot(*sample.translation) < _MAX_DISTANCE_M):
            raise InputError(f"{name} is not rigid: it needs a unit quaternion and a finite shift", Fault.BAD_TRANSFORM)
    pose, turn, share = np.eye(4), Rotation.from_quat(before.quaternion), 0.0
    if after.stamp > before.stamp:
        share = (stamp - before.stamp) / (after.stamp - before.stamp)
        turn *= Rotation.from_rotvec(share * (turn.inv() * Rotation.from_quat(after.quaternion)).as_rotvec())
    pose[:3, :3] = turn.as_matrix()
    pose[:3, 3] = np.add(before.translation, share * np.subtract(after.translation, before.translation))
    return pose


def _neighbours(samples: list[_Sample], stamp: float, name: str) -> tuple[_Sample, _Sample]:
    if not stamp:
        return samples[-1], samples[-1]
    index = bisect.bisect_right(samples, stamp, key=lambda sample: sample.stamp)
    before, after = samples[max(index - 1, 0)], samples[min(index, len(samples) - 1)]
    if 0 < after.stamp - before.stamp <= _MAX_GAP_S:
        return before, after
    nearest = min(before, after, key=lambda sample: abs(sample.stamp - stamp))
    if abs(nearest.stamp - stamp) > MAX_AGE_S:
        when = "stale" if stamp > before.stamp else "newer than the images"
        raise InputError(f"{name} is {when}", Fault.STALE_TRANSFORM)
    return nearest, nearest
