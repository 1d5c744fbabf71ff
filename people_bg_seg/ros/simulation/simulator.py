"""The `simulator` executable: an RGB-D camera on a robot that obeys `cmd_vel`, and a scorer of the masks."""

import sys
from collections import OrderedDict
from typing import Any

import cv2
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from people_bg_seg.faults import Severity
from people_bg_seg.messages import fields
from people_bg_seg.messages.encodings import decode_raw
from people_bg_seg.messages.health import Status
from people_bg_seg.messages.topics import IMAGE, INFO
from people_bg_seg.ros.messages import build, diagnostics_message, message_class
from people_bg_seg.ros.runtime import run_node
from people_bg_seg.ros.simulation.world import CONTACT_M, HEIGHT, INTRINSICS, WIDTH, World

_CLOCK = "rosgraph_msgs/msg/Clock"
_COMMAND_LIFE_S = 0.5
_KEPT_TRUTHS = 60


class Simulator(Node):
    def __init__(self) -> None:
        super().__init__("simulator")
        self._period_s = 1 / self.declare_parameter("rate_hz", 15).value
        self._budget = self.declare_parameter("leak_budget", 0.01).value
        self._world, self._speed, self._commanded_at = World(), 0.0, 0.0
        self._truths: OrderedDict[tuple[int, int], Any] = OrderedDict()
        self._pixels = dict.fromkeys(("leaked", "person", "kept", "background"), 0)
        self._kinds = {"/clock": _CLOCK, "camera_info": INFO, "image": IMAGE, "depth": IMAGE, "true_mask": IMAGE}
        self._senders = {
            name: self.create_publisher(message_class(kind), name, 5) for name, kind in self._kinds.items()
        }
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_subscription(Twist, "cmd_vel", self._obey, 1)
        self.create_subscription(message_class(IMAGE), "people_bg_seg/background_mask", self._score, 10)
        wall = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(self._period_s, self._step, clock=wall)
        self.create_timer(1, self._report, clock=wall)

    def _obey(self, command: Twist) -> None:
        self._speed, self._commanded_at = command.linear.x, self._world.seconds

    def _step(self) -> None:
        if self._world.seconds - self._commanded_at > _COMMAND_LIFE_S:
            self._speed = 0.0
        view = self._world.step(self._period_s, self._speed)
        header = fields.header_at(round(self._world.seconds * 1e9), "camera_optical_frame")
        if not view.covered:
            self._truths[header["stamp"]["sec"], header["stamp"]["nanosec"]] = view.person
        if len(self._truths) > _KEPT_TRUTHS:
            self._truths.popitem(last=False)
        contents: dict[str, Any] = {
            "/clock": {"clock": header["stamp"]},
            "camera_info": {"header": header, "width": WIDTH, "height": HEIGHT, "k": INTRINSICS.ravel().tolist()},
            "image": fields.image(header, view.image),
            "depth": fields.image(header, view.depth_mm),
            "true_mask": fields.image(header, view.person),
        }
        for name, content in contents.items():
            self._senders[name].publish(build(self._kinds[name], content))

    def _score(self, message: Any) -> None:
        if (person := self._truths.pop((message.header.stamp.sec, message.header.stamp.nanosec), None)) is not None:
            background = decode_raw(message)
            for name, mask in zip(
                self._pixels, (background & person, person, background & ~person, ~person), strict=True
            ):
                self._pixels[name] += cv2.countNonZero(mask)

    def _report(self) -> None:
        world, pixels = self._world, self._pixels
        leak, kept = pixels["leaked"] / max(pixels["person"], 1), pixels["kept"] / max(pixels["background"], 1)
        figures = {"leak": leak, "background_kept": kept, "closest_m": world.closest_m, "driven_m": world.robot_m}
        values = {name: f"{value:.4f}" for name, value in figures.items()} | {"people_met": str(world.people_met)}
        level, text = Severity.OK, f"leak {leak:.2%}, background kept {kept:.1%}"
        if world.closest_m < CONTACT_M:
            level, text = Severity.ERROR, "the robot drove into a person"
        elif not pixels["background"]:
            level, text = Severity.WARN, "waiting for masks"
        elif leak > self._budget:
            level = Severity.WARN
        stamp = build("builtin_interfaces/msg/Time", fields.header_at(round(world.seconds * 1e9))["stamp"])
        name = f"{self.get_fully_qualified_name().lstrip('/')}: score"
        self._diagnostics.publish(diagnostics_message(stamp, name, "simulation", Status(level, text, values)))
        self.get_logger().info(f"{text}; driven {world.robot_m:.1f} m", throttle_duration_sec=5)


def main() -> int:
    return run_node(Simulator)


if __name__ == "__main__":
    sys.exit(main())
