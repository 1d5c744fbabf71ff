"""An example consumer: drive ahead, and stop for a person in the way or a camera that cannot tell."""

import math
import sys
import time

import numpy as np
from geometry_msgs.msg import Twist
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from people_bg_seg.ros.runtime import run_node

SPEED_M_S, STOP_AHEAD_M, HALF_WIDTH_M = 0.7, 1.8, 0.6
MIN_POINTS = 20
TIMEOUT_S = 0.3


class StopForPeople(Node):
    def __init__(self) -> None:
        super().__init__("stop_for_people")
        self._in_the_way, self._heard_at, self._state = False, -math.inf, ""
        self._commands = self.create_publisher(Twist, "cmd_vel", 1)
        self.create_subscription(PointCloud2, "people_bg_seg/people_points", self._look, 5)
        self.create_timer(0.05, self._drive, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _look(self, cloud: PointCloud2) -> None:
        right, _, ahead = np.frombuffer(cloud.data, np.float32).reshape(-1, 3).T
        self._in_the_way = np.count_nonzero((np.abs(right) < HALF_WIDTH_M) & (ahead < STOP_AHEAD_M)) >= MIN_POINTS
        self._heard_at = time.monotonic()

    def _drive(self) -> None:
        # An empty cloud means "nobody". No cloud means "could not tell", which is as good a reason to stop.
        if time.monotonic() - self._heard_at > TIMEOUT_S:
            state = "stopped: the camera cannot tell"
        else:
            state = "stopped: a person is in the way" if self._in_the_way else "driving"
        if state != self._state:
            self._state = state
            self.get_logger().info(state)
        command = Twist()
        command.linear.x = SPEED_M_S if state == "driving" else 0.0
        self._commands.publish(command)


def main() -> int:
    return run_node(StopForPeople)


if __name__ == "__main__":
    sys.exit(main())
