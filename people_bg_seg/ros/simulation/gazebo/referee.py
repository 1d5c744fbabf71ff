"""The `gazebo_referee` executable: scores the node and the robot by Gazebo's truth. It needs only ROS topics."""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image, LaserScan, PointCloud2

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.messages.encodings import decode_raw
from people_bg_seg.messages.topics import TF
from people_bg_seg.ros.messages import message_class
from people_bg_seg.ros.runtime import run_node
from people_bg_seg.ros.simulation.gazebo.encounters import FRAME_NS, Encounter, EncounterKind, encounter_at, plan
from people_bg_seg.ros.simulation.gazebo.hall import CAMERA_AT, NEAR_CLIP_M
from people_bg_seg.ros.simulation.robot import BASE_FRAME
from people_bg_seg.ros.simulation.score import Moment, Score, TruePerson, Vector
from people_bg_seg.ros.simulation.scoring_node import ScoringNode

_FIELD_TYPES = "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"  # PointField's, which count from 1
_PLACED_WITHIN_M = 0.1
_ANSWERED_NS = 5 * FRAME_NS  # by this age a frame has all the answers that it will get


@dataclass(frozen=True)
class JudgedFrame:
    """All that is known of one frame. What did not come is None."""

    encounter: Encounter
    moment: Moment
    position: Vector  # the robot's, in the fixed frame
    heading: float
    image: Pixels | None
    depth: NDArray[np.float32] | None
    background: Pixels | None
    scan: Any
    tracks: NDArray[np.void] | None


class Referee(ScoringNode):
    def __init__(self, watch: Callable[[JudgedFrame], None] = lambda _: None, **arguments: Any) -> None:
        super().__init__("simulator", **arguments)
        self.encounters = plan(self.declare_parameter("encounters", 20).value, self.declare_parameter("seed", 0).value)
        self.scores_by_kind = {one.kind: Score(self.score.leak_budget) for one in self.encounters}
        self._watch, self.answered_ns = watch, -1
        self.misplaced = 0  # encounters that did not start where they were planned
        self._frames: defaultdict[int, dict[str, Any]] = defaultdict(dict)
        self._last: JudgedFrame | None = None
        sources = {"image": "/camera/image", "depth": "/camera/depth_image", "labels": "/truth/labels_map"}
        for name, topic in sources.items():
            self.create_subscription(Image, topic, partial(self._take, name), 10)
        for name, kind in {"background_mask": Image, "people_scan": LaserScan, "tracks": PointCloud2}.items():
            self.create_subscription(kind, f"people_bg_seg/{name}", partial(self._take, name), 10)
        self.create_subscription(message_class(TF), "/tf", self._take_poses, 100)

    def judge_until(self, time_ns: float) -> None:
        for stamp_ns in sorted(stamp_ns for stamp_ns in self._frames if stamp_ns <= time_ns):
            messages, seconds = self._frames.pop(stamp_ns), stamp_ns / 1e9
            if "pose" in messages and (encounter := encounter_at(self.encounters, seconds)):
                self._judge(encounter, seconds, messages)

    def _take(self, name: str, message: Any) -> None:
        self._frames[_nanoseconds(message)][name] = message
        if name == "background_mask":
            self.answered_ns = _nanoseconds(message)

    def _take_poses(self, message: Any) -> None:
        for stamped in message.transforms:
            if stamped.child_frame_id == BASE_FRAME and (stamp_ns := _nanoseconds(stamped)) % FRAME_NS == 0:
                self._frames[stamp_ns] |= {"pose": stamped.transform, "command": self.command_m_s}
                self.judge_until(stamp_ns - _ANSWERED_NS)

    def _judge(self, encounter: Encounter, seconds: float, messages: dict[str, Any]) -> None:
        place, turn = messages["pose"].translation, messages["pose"].rotation
        position = np.array([place.x, place.y])
        heading = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_euler("ZYX")[0]
        forward, speed = np.array([np.cos(heading), np.sin(heading)]), 0.0
        scores = self.score, self.scores_by_kind[encounter.kind]
        if self._last and self._last.encounter is encounter:
            speed = float((position - self._last.position) @ forward) / (seconds - self._last.moment.seconds)
        else:
            self.misplaced += bool(np.linalg.norm(position - encounter.robot) > _PLACED_WITHIN_M)
            for score in scores:
                score.begin_encounter()
                score.people_met += len(encounter.people)

        image, background, labels = (
            decode_raw(messages[name]) if name in messages else None for name in ("image", "background_mask", "labels")
        )
        depth, people = None, []
        if labels is not None and "depth" in messages:
            labels = cv2.extractChannel(labels, 0)
            depth = np.frombuffer(messages["depth"].data, np.float32).reshape(labels.shape)
        for label, person in enumerate(encounter.people, 1):
            depths = np.empty(0) if depth is None else depth[labels == label]
            centre_m = float(np.linalg.norm(person.position(seconds) - position - CAMERA_AT[0] * forward))
            range_m = min(centre_m, max(float(depths.min(initial=np.inf)), NEAR_CLIP_M))
            people.append(TruePerson(person.position(seconds), person.velocity(seconds), range_m, depths.size > 0))

        outage = encounter.in_outage(seconds) and (encounter.kind is EncounterKind.COVER or image is None)
        moment = Moment(seconds, speed, messages["command"], people, outage)
        tracks = _points(messages["tracks"]) if "tracks" in messages else None
        states = np.array([] if tracks is None else tracks[["x", "y", "vx", "vy"]].tolist(), np.float32).reshape(-1, 4)
        for score in scores:
            score.add_moment(moment)
            if labels is not None and background is not None and not outage:
                score.add_mask(cv2.compare(labels, 0, cv2.CMP_GT), background)
                score.add_tracks(people, states)
        scan = messages.get("people_scan")
        self._last = JudgedFrame(encounter, moment, position, heading, image, depth, background, scan, tracks)
        self._watch(self._last)


def _nanoseconds(message: Any) -> int:
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def _points(cloud: Any) -> NDArray[np.void]:
    columns: Any = {field.name: (_FIELD_TYPES[field.datatype - 1], field.offset) for field in cloud.fields}
    return np.ndarray(cloud.width, np.dtype(columns), bytes(cloud.data), strides=cloud.point_step)


def main() -> int:
    return run_node(Referee)


if __name__ == "__main__":
    sys.exit(main())
