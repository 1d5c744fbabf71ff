"""An example consumer: drive ahead, slow and stop for a person in the way, and stop when the camera cannot tell."""

import sys
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist
from numpy.typing import NDArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2

from people_bg_seg.ros.runtime import run_node

SPEED_M_S, SLOWEST_M_S = 0.7, 0.3
SLOW_AHEAD_M, STOP_AHEAD_M, HALF_WIDTH_M = 3.0, 1.8, 0.6
STOP_AROUND_M = 1.2  # someone this near stops the robot even from beside its path
TIMEOUT_NS = 300_000_000
CLEAR_FOR_NS = 500_000_000  # someone who has just left the view may still be beside the robot


def safe_speed(ahead: NDArray[Any], aside: NDArray[Any]) -> float:
    """For people at these points, in metres from the robot."""
    gap_m = ahead[(ahead >= 0) & (np.abs(aside) < HALF_WIDTH_M)].min(initial=np.inf)
    if gap_m < STOP_AHEAD_M or (np.hypot(ahead, aside) < STOP_AROUND_M).any():
        return 0.0
    return float(np.interp(gap_m, (STOP_AHEAD_M, SLOW_AHEAD_M), (SLOWEST_M_S, SPEED_M_S)))


class StopForPeople(Node):
    def __init__(self) -> None:
        super().__init__("stop_for_people")
        simulated = self.get_parameter("use_sim_time").value
        self._time = self.get_clock() if simulated else Clock(clock_type=ClockType.STEADY_TIME)
        self._speed, self._heard_ns, self._state = 0.0, -TIMEOUT_NS, ""
        self._blocked_ns = -CLEAR_FOR_NS
        self._commands = self.create_publisher(Twist, "cmd_vel", 1)
        self.create_subscription(LaserScan, "people_bg_seg/people_scan", self._take_scan, 5)
        # The scan needs tf. Until one comes, go by the cloud, and take the camera to look straight ahead.
        self._clouds = self.create_subscription(PointCloud2, "people_bg_seg/people_points", self._take_cloud, 5)
        self.create_timer(0.05, self._drive, clock=self._time)

    def _take_scan(self, scan: LaserScan) -> None:
        if self._clouds:
            self.destroy_subscription(self._clouds)
            self._clouds = None
        ranges = np.asarray(scan.ranges)
        beams = np.flatnonzero(np.isfinite(ranges))
        angles = scan.angle_min + scan.angle_increment * beams
        self._hear(safe_speed(ranges[beams] * np.cos(angles), ranges[beams] * np.sin(angles)))

    def _take_cloud(self, cloud: PointCloud2) -> None:
        right, _, ahead = np.frombuffer(cloud.data, np.float32).reshape(-1, 3).T
        self._hear(safe_speed(ahead, right))

    def _hear(self, speed: float) -> None:
        self._heard_ns = self._time.now().nanoseconds
        if not speed:
            self._blocked_ns = self._heard_ns
        self._speed = 0.0 if 0 <= self._heard_ns - self._blocked_ns < CLEAR_FOR_NS else speed
        self._drive()

    def _drive(self) -> None:
        # A clear scan means "nobody". No scan means "could not tell", which is as good a reason to stop.
        if not 0 <= self._time.now().nanoseconds - self._heard_ns < TIMEOUT_NS:
            self._speed, state = 0.0, "stopped: the camera cannot tell"
        elif not self._speed:
            state = "stopped: a person is in the way"
        else:
            state = "driving" if self._speed == SPEED_M_S else "slowing: a person is ahead"
        if state != self._state:
            self._state = state
            self.get_logger().info(state)
        command = Twist()
        command.linear.x = self._speed
        self._commands.publish(command)


def main() -> int:
    return run_node(StopForPeople)


if __name__ == "__main__":
    sys.exit(main())
