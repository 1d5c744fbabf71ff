"""`play`: files, bags or a webcam as a ROS camera."""

import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from people_bg_seg.io.playlist import PlaylistItem, Role
from people_bg_seg.messages import fields
from people_bg_seg.messages.topics import IMAGE, INFO, TF
from people_bg_seg.ros.messages import build, message_class
from people_bg_seg.ros.outputs import LATCHED
from people_bg_seg.ros.runtime import StopFlag

_MATCH_S = 0.3  # a subscriber learns of us a little after we learn of it
_TOGETHER_NS, _KEPT_STAMPS = 20_000_000, 200
_KEPT_CHECKSUMS = 64  # more frames than the test for a frozen camera looks back
_KINDS = {Role.IMAGE: IMAGE, Role.DEPTH: IMAGE, Role.INFO: INFO, Role.DEPTH_INFO: INFO, Role.TF: TF, Role.TF_STATIC: TF}


class Restamper:
    """From a bag's stamps to this machine's clock. What was stamped together stays so, however late it comes."""

    def __init__(self) -> None:
        self._known: deque[tuple[int, int]] = deque(maxlen=_KEPT_STAMPS)  # each with what it became, newest first
        self._last_image_ns = 0

    def stamp(self, own_ns: int, role: Role, now_ns: int) -> int:
        if role is Role.IMAGE:
            if own_ns <= self._last_image_ns:  # the bag loops, or the image is held
                self._known.clear()
            self._last_image_ns = own_ns
        own, new = min(self._known, key=lambda pair: abs(pair[0] - own_ns), default=(0, 0))
        if not own_ns or abs(own_ns - own) > _TOGETHER_NS:
            own, new = own_ns, now_ns
            self._known.appendleft((own, new))
        return new + own_ns - own


class Player(Node):
    def __init__(
        self, topic: str, frame_id: str, stop: StopFlag, *, best_effort: bool, clock: bool, bags: bool
    ) -> None:
        super().__init__("player")
        reliability = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        topics = {Role.IMAGE: topic}
        if bags:
            folder = self.resolve_topic_name(topic).rpartition("/")[0]
            topics |= {role: f"{folder}/{role.value}" for role in (Role.INFO, Role.DEPTH, Role.DEPTH_INFO)}
        qos = QoSProfile(depth=5, reliability=reliability)
        self._senders = {
            role: self.create_publisher(message_class(_KINDS[role]), name, qos) for role, name in topics.items()
        }
        self._times = self.create_publisher(Clock, "/clock", 10) if clock else None
        self._frame_id, self._stop = frame_id, stop
        self._last_size: fields.Fields = {}
        self._static: dict[str, Any] = {}  # by child, since a late subscriber gets only the last message
        self._random = np.random.default_rng(0)
        self._played_until: dict[Role, int] = {}  # in a bag's own time
        self._checksums: deque[int] = deque(maxlen=_KEPT_CHECKSUMS)
        self._restamper = Restamper()

    def wait_for_subscriber(self) -> None:
        while not self._senders[Role.IMAGE].get_subscription_count() and not self._stop.requested:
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
            if self._times:
                stamp = fields.header_at(item.time_ns or played_ns)["stamp"]
                self._times.publish(build("rosgraph_msgs/msg/Clock", {"clock": stamp}))
            if message is not None:
                self._stamp(message, item, played_ns)
                self._sender(item.role).publish(message)
            if item.role is Role.IMAGE:
                yield

    def finish(self) -> None:
        for sender in self._senders.values():
            sender.wait_for_all_acked(Duration(seconds=1))
        self.destroy_node()

    def _sender(self, role: Role) -> Any:
        if role not in self._senders:  # only a bag that has transforms may appear to publish them
            self._senders[role] = self.create_publisher(
                message_class(TF), role.value, LATCHED if role is Role.TF_STATIC else 100
            )
        return self._senders[role]

    def _message(self, item: PlaylistItem) -> Any:
        if _KINDS[item.role] == INFO:
            return build(INFO, fields.camera_info({}, item.content) or {})
        if _KINDS[item.role] == TF:
            return self._transforms(item) if message_class(TF) else None
        if item.content is None:  # without data, so that the node marks the frame unknown
            return build(IMAGE, self._last_size)
        if item.role is Role.IMAGE:
            self._last_size = dict(zip(("height", "width"), item.content.shape, strict=False))
        # A bag's first pass goes out as it was recorded, so that a camera that really froze is noticed.
        is_new = item.time_ns > self._played_until.get(item.role, 0)
        self._played_until[item.role] = max(item.time_ns, self._played_until.get(item.role, 0))
        checksum = zlib.crc32(item.content[::8].tobytes())
        repeats = not is_new and checksum in self._checksums
        self._checksums.append(checksum)
        return build(IMAGE, fields.image({}, self._dithered(item.content) if repeats else item.content))

    def _dithered(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """With faint noise in the last column, so that a still or a loop does not pass for a frozen camera."""
        pixels = pixels.copy()
        column = pixels[:, -1]
        measured = np.isfinite(column) & ((column > 3) | (pixels.dtype != np.uint16))
        bits = column.view(f"u{pixels.itemsize}")
        bits ^= self._random.integers(4, size=bits.shape, dtype=bits.dtype) * measured
        return pixels

    def _transforms(self, item: PlaylistItem) -> Any:
        links = {link.child_frame_id: fields.transform_stamped(link) for link in item.content.transforms}
        if item.role is Role.TF_STATIC:
            links = self._static = self._static | links
        return build(TF, {"transforms": list(links.values())})

    def _stamp(self, message: Any, item: PlaylistItem, played_ns: int) -> None:
        if item.role is Role.TF_STATIC:
            return
        if item.role is not Role.TF:
            message.header.frame_id = item.header.frame_id if item.header else self._frame_id
        for part in getattr(message, "transforms", [message]):
            source = part.header if item.role is Role.TF else item.header
            own_ns = source.stamp.sec * 10**9 + source.stamp.nanosec if source else item.time_ns
            stamp_ns = (
                (own_ns or played_ns)
                if self._times
                else self._restamper.stamp(own_ns, item.role, self.get_clock().now().nanoseconds)
            )
            part.header.stamp.sec, part.header.stamp.nanosec = divmod(stamp_ns, 10**9)
