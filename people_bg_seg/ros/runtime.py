"""Starting and stopping ROS in a process."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from people_bg_seg.errors import SetupError


@dataclass
class Stop:
    requested: bool = False


@contextmanager
def running_ros(arguments: list[str]) -> Iterator[Stop]:
    """Initialise rclpy, and turn Ctrl-C and SIGTERM into a flag.

    rclpy's own handlers shut the context down under running threads. Ours stay in place afterwards, as ignored
    signals, because launch sends a second SIGINT.
    """
    stop = Stop()
    signals = signal.SIGINT, signal.SIGTERM
    for number in signals:
        signal.signal(number, lambda *_: setattr(stop, "requested", True))
    try:
        import rclpy
        from rclpy.signals import SignalHandlerOptions
    except ImportError as error:
        raise SetupError(f"this needs ROS 2 ({error}); source a ROS installation, or run `make setup`") from None
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield stop
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        rclpy.try_shutdown()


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
