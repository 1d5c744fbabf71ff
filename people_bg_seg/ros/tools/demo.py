"""`demo`: a camera, the node and a subscriber as three processes, measured from the subscriber's side."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import Image

from people_bg_seg.errors import SetupError
from people_bg_seg.messages.encodings import decode_raw
from people_bg_seg.ros.processes import child
from people_bg_seg.ros.runtime import StopFlag
from people_bg_seg.settings import Settings

_START_TIMEOUT_S = 120
_DRAIN_S = 0.5


@dataclass
class Measurements:
    frames: int = 0
    ready_s: float = 0.0  # from starting the node until it subscribes
    arrivals: list[float] = field(default_factory=list)  # of masks
    latencies: list[float] = field(default_factory=list)  # from the camera's stamp to the mask's arrival
    memory: list[int] = field(default_factory=list)  # the node's resident bytes, every 30th mask
    camera_failed: bool = False


def run_graph(
    play_arguments: list[str],
    settings: Settings,
    stop: StopFlag,
    on_mask: Callable[[], None],
    on_overlay: Callable[[NDArray[np.uint8]], None] | None,
) -> Measurements:
    """Run until `play` ends or `stop` is requested."""
    namespace = f"/demo_{os.getpid()}"
    viewer, executor, measured = Node("viewer", namespace=namespace), SingleThreadedExecutor(), Measurements()
    executor.add_node(viewer)

    def spin_until(done: Callable[[], bool]) -> None:
        while not done() and not stop.requested:
            if node.poll() is not None:
                raise SetupError(f"the node exited with code {node.returncode}")
            executor.spin_once(timeout_sec=0.02)

    def take_mask(message: Image) -> None:
        now = viewer.get_clock().now()
        if len(measured.arrivals) % 30 == 0:
            measured.memory.append(psutil.Process(node.pid).memory_info().rss)
        measured.arrivals.append(time.monotonic())
        measured.latencies.append((now - Time.from_msg(message.header.stamp)).nanoseconds / 1e9)
        on_mask()

    viewer.create_subscription(Image, "people_bg_seg/background_mask", take_mask, 10)
    if on_overlay:
        viewer.create_subscription(Image, "people_bg_seg/overlay", lambda message: on_overlay(decode_raw(message)), 10)

    started = time.monotonic()
    with child(
        "people_bg_seg.ros.segmenter_node", "--ros-args", "-r", f"__ns:={namespace}", *parameter_arguments(settings)
    ) as node:
        spin_until(lambda: viewer.count_subscribers("image") or time.monotonic() > started + _START_TIMEOUT_S)
        measured.ready_s = time.monotonic() - started
        if measured.ready_s > _START_TIMEOUT_S:
            raise SetupError(f"the node did not appear in the ROS graph within {_START_TIMEOUT_S} s")
        play = "play", "--wait", "--quiet", "--topic", f"{namespace}/image", *play_arguments
        with child("people_bg_seg", *play, stdout=subprocess.PIPE, text=True) as camera:
            spin_until(lambda: camera.poll() is not None)
            ended = time.monotonic()
            spin_until(lambda: time.monotonic() > ended + _DRAIN_S)
        # `play` ends with "N frames published".
        measured.frames = int((camera.communicate()[0].split() or ["0"])[0])
        measured.camera_failed = camera.returncode != 0 and not stop.requested
    executor.shutdown()
    viewer.destroy_node()
    return measured


def parameter_arguments(settings: Settings) -> list[str]:
    changed: dict[str, Any] = settings.model_dump(mode="json", exclude_defaults=True)
    # JSON is YAML too, and keeps a path from being read as anything else.
    return [
        word for name, value in changed.items() for word in ("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}")
    ]
