"""The `segmenter_node` executable."""

import sys

from people_bg_seg.errors import InputError, PeopleBgSegError
from people_bg_seg.ros.runtime import StopFlag, running_ros

_SWITCH_S = 0.0003  # the mask's thread takes the GIL hundreds of times a frame, and by default may wait 5 ms each time


def main() -> int:
    sys.setswitchinterval(_SWITCH_S)
    try:
        with running_ros(sys.argv) as stop:
            return _run(stop)
    except (PeopleBgSegError, RuntimeError) as error:  # rclpy reports bad arguments as RuntimeError
        sys.stderr.write(f"segmenter_node: {error}\n")
        return 1


def _run(stop: StopFlag) -> int:
    # Imported only now, so that Ctrl-C during the slow imports is a clean exit too.
    from rclpy.exceptions import ParameterException
    from rclpy.lifecycle import TransitionCallbackReturn

    from people_bg_seg.imaging.process_wide import configure_process
    from people_bg_seg.ros.executor import NodeExecutor
    from people_bg_seg.ros.node import SegmenterNode

    configure_process()
    try:
        node = SegmenterNode()
    except ParameterException as error:
        raise InputError(str(error)) from None
    executor = NodeExecutor()
    executor.add_node(node)
    try:
        for transition in (node.trigger_configure, node.trigger_activate) if node.node_settings.autostart else ():
            if not stop.requested and transition() != TransitionCallbackReturn.SUCCESS:
                return 1
        while not stop.requested:
            try:
                executor.spin_once(timeout_sec=0.2)
            except Exception as error:  # an undecodable message, or before Kilted an invalid transition
                node.get_logger().error(f"{type(error).__name__}: {error}", throttle_duration_sec=5)
    finally:
        node.release()
        executor.shutdown()
        node.destroy_node()
    return 0


if __name__ == "__main__":
    sys.exit(main())
