"""The `simulator` executable, for machines without Gazebo: an RGB-D camera on a robot that obeys `cmd_vel`."""

import sys
from collections import OrderedDict
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist
from rclpy.clock import Clock, ClockType

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.messages import fields
from people_bg_seg.messages.encodings import decode_raw
from people_bg_seg.messages.topics import IMAGE, INFO, TF
from people_bg_seg.ros.messages import build, message_class
from people_bg_seg.ros.runtime import run_node
from people_bg_seg.ros.simulation.robot import BASE_FRAME, CAMERA_FRAME, FIXED_FRAME, camera_pose
from people_bg_seg.ros.simulation.score import Moment
from people_bg_seg.ros.simulation.scoring_node import ScoringNode
from people_bg_seg.ros.simulation.world import CAMERA_HEIGHT_M, HEIGHT, INTRINSICS, WIDTH, World

_CLOCK = "rosgraph_msgs/msg/Clock"
_KINDS = {"/clock": _CLOCK, "/tf": TF, "camera_info": INFO, "image": IMAGE, "depth": IMAGE, "true_mask": IMAGE}
_COMMAND_LIFE_S = 0.5
_KEPT_TRUTHS = 60


class Simulator(ScoringNode):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._period_s = 1 / self.declare_parameter("rate_hz", 15).value
        self._world, self._commanded_at = World(), 0.0
        self._truths: OrderedDict[tuple[int, int], Pixels] = OrderedDict()
        self._senders = {name: self.create_publisher(message_class(kind), name, 5) for name, kind in _KINDS.items()}
        self.create_subscription(message_class(IMAGE), "people_bg_seg/background_mask", self._take_mask, 10)
        self.create_timer(self._period_s, self._step, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def take_command(self, command: Twist) -> None:
        super().take_command(command)
        self._commanded_at = self._world.seconds

    def _step(self) -> None:
        world = self._world
        speed = self.command_m_s if world.seconds - self._commanded_at <= _COMMAND_LIFE_S else 0.0
        view = world.step(self._period_s, speed)
        self.score.people_met = world.people_met
        self.score.add_moment(Moment(world.seconds, speed, speed, [view.truth], view.covered))

        stamp_ns, base_pose = round(world.seconds * 1e9), np.eye(4)
        base_pose[0, 3] = world.robot_m
        links = [(FIXED_FRAME, BASE_FRAME, base_pose), (BASE_FRAME, CAMERA_FRAME, camera_pose((0, 0, CAMERA_HEIGHT_M)))]
        header = fields.header_at(stamp_ns, CAMERA_FRAME)
        if not view.covered:
            self._truths[header["stamp"]["sec"], header["stamp"]["nanosec"]] = view.person
        if len(self._truths) > _KEPT_TRUTHS:
            self._truths.popitem(last=False)
        contents: dict[str, Any] = {
            "/clock": {"clock": header["stamp"]},
            "/tf": fields.transforms(stamp_ns, links),
            "camera_info": {"header": header, "width": WIDTH, "height": HEIGHT, "k": INTRINSICS.ravel().tolist()},
            "image": fields.image(header, view.image),
            "depth": fields.image(header, view.depth_mm),
            "true_mask": fields.image(header, view.person),
        }
        for name, content in contents.items():
            self._senders[name].publish(build(_KINDS[name], content))

    def _take_mask(self, message: Any) -> None:
        if (person := self._truths.pop((message.header.stamp.sec, message.header.stamp.nanosec), None)) is not None:
            self.score.add_mask(person, decode_raw(message))


def main() -> int:
    return run_node(Simulator)


if __name__ == "__main__":
    sys.exit(main())
