"""Starting and stopping ROS in a process."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from people_bg_seg.errors import SetupError


@dataclass
class StopFlag:
    requested: bool = False


@contextmanager
def running_ros(arguments: list[str]) -> Iterator[StopFlag]:
    """Initialise rclpy, and turn Ctrl-C and SIGTERM into a flag.

    rclpy's own handlers shut the context down under running threads. Ours stay in place afterwards, as ignored
    signals, because launch sends a second SIGINT.
    """
    stop = StopFlag()
    signals = signal.SIGINT, signal.SIGTERM
    for number in signals:
        signal.signal(number, lambda *_: setattr(stop, "requested", True))
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions
    except ImportError as error:
        raise SetupError(f"this needs ROS 2 ({error}); source a ROS installation, or run `make setup`") from None
    if not _can_write_logs():  # rclpy would refuse to start
        arguments = [*(arguments or [""]), "--ros-args", "--disable-external-lib-logs"]
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield stop
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()


def _can_write_logs() -> bool:
    ros_home = os.environ.get("ROS_HOME") or (os.environ.get("HOME") and "~/.ros")
    if not (folder := os.environ.get("ROS_LOG_DIR") or (ros_home and f"{ros_home}/log")):
        return False
    try:
        Path(folder).expanduser().mkdir(parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(Path(folder).expanduser(), os.W_OK)


def run_node(create: Callable[[], Any]) -> int:
    """Spin a plain node until Ctrl-C."""
    with running_ros(sys.argv) as stop:
        from rclpy.executors import SingleThreadedExecutor

        node, executor = create(), SingleThreadedExecutor()
        executor.add_node(node)
        while not stop.requested:
            executor.spin_once(timeout_sec=0.2)
        executor.shutdown()
        node.destroy_node()
    return 0
