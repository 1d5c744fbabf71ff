"""The node in its own process, with this one as its camera and its subscribers."""

import contextlib
import os
import struct
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import psutil

from people_bg_seg.ros.processes import child, keep_dds_on_loopback

keep_dds_on_loopback()

import rclpy  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.node import Node  # noqa: E402

from people_bg_seg.messages.fields import transforms  # noqa: E402
from people_bg_seg.messages.topics import IMAGE, INFO, TF, TOPICS  # noqa: E402
from people_bg_seg.ros.messages import build, message_class  # noqa: E402
from people_bg_seg.ros.outputs import LATCHED  # noqa: E402

_STAMP = struct.Struct("<4xiI")  # the start of any serialised message with a header
KINDS = {"image": IMAGE, "depth": IMAGE, "camera_info": INFO}


class Rig(Node):
    def __init__(self, topics: list[str]) -> None:
        super().__init__("rig", namespace=f"/bench_{os.getpid()}_{time.monotonic_ns()}")
        self.latencies: dict[str, list[float]] = defaultdict(list)
        self.senders = {name: self.create_publisher(message_class(kind), name, 5) for name, kind in KINDS.items()}
        mount = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 1], [0, 0, 0, 1.0]])
        links = [("odom", "base_footprint", np.eye(4)), ("base_footprint", "optical", mount)]
        if "people_scan" in topics:
            self.create_publisher(message_class(TF), "/tf_static", LATCHED).publish(build(TF, transforms(0, links)))
        for name in topics:
            # Raw, so that our own decoding takes no time from the node.
            self.create_subscription(
                message_class(TOPICS[name].kind), f"people_bg_seg/{name}", self._timer_for(name), 10, raw=True
            )
        self.spinner, self.process = SingleThreadedExecutor(), psutil.Process()
        self.spinner.add_node(self)

    def _timer_for(self, name: str) -> Callable[[bytes], None]:
        def take(data: bytes) -> None:
            seconds, nanoseconds = _STAMP.unpack_from(data)
            self.latencies[name].append(time.time() - seconds - nanoseconds / 1e9)

        return take

    def spin(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.spinner.spin_once(timeout_sec=left)

    def stream(self, frames: list[dict[str, Any]], count: int, rate_hz: float) -> None:
        """Publish `count` of `frames`, each a message by topic, in a loop. `latencies` then holds theirs alone."""
        self.latencies.clear()
        started = time.monotonic()
        for number in range(count):
            stamp = self.get_clock().now().to_msg()
            for topic, message in frames[number % len(frames)].items():
                message.header.stamp = stamp
                self.senders[topic].publish(message)
            self.spin(max(started + (number + 1) / rate_hz - time.monotonic(), 1e-4))
        self.spin(0.3)

    def cpu_share(self, work: Callable[[], None]) -> float:
        """The node's share of one core."""
        self.process.cpu_percent()
        work()
        return self.process.cpu_percent() / 100


def messages(**contents: dict[str, Any]) -> dict[str, Any]:
    return {topic: build(KINDS[topic], content) for topic, content in contents.items()}


@contextlib.contextmanager
def running(topics: list[str]) -> Iterator[Rig]:
    rclpy.init(args=[])
    rig = Rig(topics)
    options = "--ros-args", "--log-level", "fatal", "-r", f"__ns:={rig.get_namespace()}"
    try:
        with child("people_bg_seg.ros.segmenter_node", *options) as node:
            rig.process = psutil.Process(node.pid)
            while not rig.senders["image"].get_subscription_count():
                if node.poll() is not None:
                    raise SystemExit("the node did not start")
                rig.spin(0.1)
            rig.spin(1)
            yield rig
    finally:
        rclpy.shutdown()
