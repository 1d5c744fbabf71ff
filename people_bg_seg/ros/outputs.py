"""The node's publishers. Each topic is computed only while it has a subscriber."""

from rclpy.lifecycle import LifecycleNode
from rclpy.qos import DurabilityPolicy, QoSProfile

from people_bg_seg.messages import fields
from people_bg_seg.messages.topics import LABEL_INFO, TOPICS, Stage, names_in
from people_bg_seg.ros.messages import build, message_class

_RELIABLE = QoSProfile(depth=5)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Outputs:
    def __init__(self, node: LifecycleNode) -> None:
        self._node = node
        self._publishers = {
            name: node.create_lifecycle_publisher(kind, f"~/{name}", _RELIABLE)
            for name, topic in TOPICS.items()
            if (kind := message_class(topic.kind))
        }
        self._label_info = (kind := message_class(LABEL_INFO)) and node.create_publisher(kind, "~/label_info", LATCHED)

    def wanted(self, stage: Stage) -> set[str]:
        return {
            name for name in names_in(stage) & set(self._publishers) if self._publishers[name].get_subscription_count()
        }

    def publish(self, name: str, content: fields.Fields) -> None:
        self._publishers[name].publish(build(TOPICS[name].kind, content))

    def announce(self, threshold: float) -> None:
        if self._label_info:
            header = fields.header_at(self._node.get_clock().now().nanoseconds)
            self._label_info.publish(build(LABEL_INFO, fields.label_info(header, threshold)))

    def destroy(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_lifecycle_publisher(publisher)
        if self._label_info:
            self._node.destroy_publisher(self._label_info)
