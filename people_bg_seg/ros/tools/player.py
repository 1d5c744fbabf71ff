"""`play`: files, bags or a webcam as a ROS camera."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from people_bg_seg.io.playlist import PlaylistItem
from people_bg_seg.messages import fields
from people_bg_seg.messages.frames import info_topic_beside
from people_bg_seg.messages.topics import IMAGE, INFO
from people_bg_seg.ros.messages import build, message_class
from people_bg_seg.ros.runtime import StopFlag

_MATCH_S = 0.3  # a subscriber learns of us a little after we learn of it
_KINDS = {"image": IMAGE, "depth": IMAGE, "camera_info": INFO}


class Player(Node):
    def __init__(
        self, topic: str, frame_id: str, stop: StopFlag, *, best_effort: bool, clock: bool, bags: bool
    ) -> None:
        super().__init__("player")
        reliability = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        topics = {"image": topic}
        if bags:
            info = info_topic_beside(self.resolve_topic_name(topic))
            topics |= {"camera_info": info, "depth": info.removesuffix("camera_info") + "depth"}
        qos = QoSProfile(depth=5, reliability=reliability)
        self._senders = {
            role: self.create_publisher(message_class(_KINDS[role]), name, qos) for role, name in topics.items()
        }
        self._times = self.create_publisher(Clock, "/clock", 10) if clock else None
        self._frame_id, self._stop = frame_id, stop
        self._previous: Any = None  # the last image sent
        self._shift = 0, 0  # a bag's last stamp, and what it became
        self._last_role = ""

    def wait_for_subscriber(self) -> None:
        while not self._senders["image"].get_subscription_count() and not self._stop.requested:
            time.sleep(0.02)
        time.sleep(_MATCH_S)

    def play(self, items: Iterable[PlaylistItem], speed: float) -> Iterator[None]:
        """Publish each at its time, and yield after each image."""
        due, played_ns = None, 0
        for item in items:
            message = self._message(item)
            # After a slow read, go on from now. Catching up would send a burst.
            due = max(due + item.delay_s / speed, time.monotonic()) if due else time.monotonic()
            while (early_s := due - time.monotonic()) > 0 and not self._stop.requested:
                time.sleep(min(early_s, 0.1))
            if self._stop.requested:
                return
            played_ns += round(item.delay_s * 1e9)
            frame_id = item.header.frame_id if item.header else self._frame_id
            message.header = build("std_msgs/msg/Header", fields.header_at(self._stamp(item, played_ns), frame_id))
            if self._times:
                self._times.publish(
                    build("rosgraph_msgs/msg/Clock", {"clock": fields.header_at(item.time_ns or played_ns)["stamp"]})
                )
            self._senders[item.role].publish(message)
            if item.role == "image":
                yield

    def finish(self) -> None:
        for sender in self._senders.values():
            sender.wait_for_all_acked(Duration(seconds=1))
        self.destroy_node()

    def _message(self, item: PlaylistItem) -> Any:
        if item.role == "camera_info":
            return build(INFO, fields.camera_info({}, item.content) or {})
        if item.content is None:  # without data, so that the node marks the frame unknown
            return build(
                IMAGE, {"height": self._previous.height, "width": self._previous.width} if self._previous else {}
            )
        message = build(IMAGE, fields.image({}, item.content))
        if item.role == "image":
            if self._previous and message.data == self._previous.data:  # a still must not pass for a frozen camera
                message.data[-1] ^= 1
            self._previous = message
        return message

    def _stamp(self, item: PlaylistItem, played_ns: int) -> int:
        own = item.header.stamp.sec * 10**9 + item.header.stamp.nanosec if item.header else item.time_ns
        if self._times:
            return own or played_ns
        # Messages that were stamped together stay so, since depth is matched by its stamp.
        if not own or abs(own - self._shift[0]) > 20_000_000 or item.role == "image" == self._last_role:
            self._shift = own, self.get_clock().now().nanoseconds
        self._last_role = item.role
        return self._shift[1] + own - self._shift[0]
