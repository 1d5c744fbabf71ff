"""`record`: a node's topics into an MCAP bag, on a machine without rosbag2."""

from functools import partial
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter

from people_bg_seg.io.bags.recording import recording_bag
from people_bg_seg.messages.topics import LABEL_INFO, TOPICS
from people_bg_seg.ros.messages import message_class
from people_bg_seg.ros.outputs import LATCHED
from people_bg_seg.ros.runtime import StopFlag


def record(source: str, output: Path, stop: StopFlag, *, depth: bool, sim_time: bool) -> int:
    """Record until `stop` is requested. Returns the number of messages."""
    node = Node("recorder", parameter_overrides=[Parameter("use_sim_time", value=sim_time)])
    executor, count = SingleThreadedExecutor(), 0
    executor.add_node(node)
    waiting: list[tuple[str, str, bytes]] = []

    def take(topic: str, kind: str, data: bytes) -> None:
        waiting.append((topic, kind, data))

    kinds = {name: t.kind for name, t in TOPICS.items() if name != "overlay" and (depth or t.stage.name != "DEPTH")}
    for name, kind in (kinds | {"label_info": LABEL_INFO}).items():
        if message_class(kind):
            topic, qos = node.resolve_topic_name(f"{source}/{name}"), LATCHED if kind == LABEL_INFO else 30
            node.create_subscription(message_class(kind), topic, partial(take, topic, kind), qos, raw=True)
    with recording_bag(output) as writer:
        while not stop.requested:
            executor.spin_once(timeout_sec=0.1)
            # Simulated time is zero until the first /clock.
            if now := node.get_clock().now().nanoseconds:
                for topic, kind, data in waiting:
                    writer.write(topic, kind, now, data)
                count += len(waiting)
                waiting.clear()
    executor.shutdown()
    node.destroy_node()
    return count
