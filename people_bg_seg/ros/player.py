"""`play`: files or a webcam as a ROS camera."""

import time
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from people_bg_seg.ros.messages import image_message
from people_bg_seg.ros.runtime import Stop

_MATCH_S = 0.3  # a subscriber learns of us a little after we learn of it


class Player(Node):
    def __init__(self, topic: str, frame_id: str, stop: Stop, *, best_effort: bool, clock: bool) -> None:
        super().__init__("player")
        reliability = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        self._images = self.create_publisher(Image, topic, QoSProfile(depth=5, reliability=reliability))
        self._times = self.create_publisher(Clock, "/clock", 10) if clock else None
        self._frame_id, self._stop = frame_id, stop

    def wait_for_subscriber(self) -> None:
        while not self._images.get_subscription_count() and not self._stop.requested:
            time.sleep(0.02)
        time.sleep(_MATCH_S)

    def play(self, frames: Iterable[tuple[NDArray[np.uint8], float]]) -> Iterator[None]:
        """Publish each (image, seconds until the next), and yield after each."""
        due, played_s = time.monotonic(), 0.0
        for image, period_s in frames:
            message = image_message(Header(frame_id=self._frame_id), image)
            while (early_s := due - time.monotonic()) > 0 and not self._stop.requested:
                time.sleep(min(early_s, 0.1))
            if self._stop.requested:
                return
            played_s += period_s
            message.header.stamp = (Time(seconds=played_s) if self._times else self.get_clock().now()).to_msg()
            if self._times:
                self._times.publish(Clock(clock=message.header.stamp))
            self._images.publish(message)
            # After a slow read, go on from now. Catching up would send a burst.
            due = max(due + period_s, time.monotonic())
            yield
        self._images.wait_for_all_acked(Duration(seconds=1))
