"""What `doctor` sees of a live graph. It only listens."""

import time
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from people_bg_seg.messages.fields import seconds_of
from people_bg_seg.messages.health import DEPTH_TOPIC_KEY
from people_bg_seg.messages.topics import TOPICS, Need
from people_bg_seg.ros.messages import message_class
from people_bg_seg.ros.runtime import StopFlag
from people_bg_seg.ros.subscription import CameraSubscription

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
_NEED_TF = [name for name, topic in TOPICS.items() if topic.need & (Need.SCAN | Need.TRACKS)]
_SUFFIX = ": segmenter"
_DISCOVERY_TRIES = 3
_DISCOVERY_S = 2.5


@dataclass
class NodeObservation:
    """One segmenter node, and its camera."""

    name: str
    topic: str
    status: Any  # its latest DiagnosticStatus
    camera_types: set[str] = field(default_factory=set)
    best_effort: bool = False
    stamps: list[float] = field(default_factory=list)
    last_image: Any = None
    masks: int = 0
    latching_subscribers: list[str] = field(default_factory=list)
    depth_types: set[str] = field(default_factory=set)
    tf_is_needed: bool = False  # by a subscriber other than the doctor

    def value(self, key: str) -> str:
        return next((pair.value for pair in self.status.values if pair.key == key), "")

    def take_image(self, message: Any) -> None:
        self.stamps.append(seconds_of(message.header))
        self.last_image = message

    def take_mask(self, _: Any) -> None:
        self.masks += 1


@dataclass
class Survey:
    observations: list[NodeObservation]
    cameras: dict[str, str]  # each published image topic's type
    seconds: float
    has_clock: bool


def survey(seconds: float, stop: StopFlag) -> Survey:
    node, executor, found = Node("people_bg_seg_doctor"), SingleThreadedExecutor(), dict[str, NodeObservation]()
    executor.add_node(node)

    def spin(duration: float) -> None:
        end = time.monotonic() + duration
        while time.monotonic() < end and not stop.requested:
            executor.spin_once(timeout_sec=0.05)

    def take_diagnostics(message: Any) -> None:
        for status in message.status:
            if status.name.endswith(_SUFFIX) and any(value.key == "frames_received" for value in status.values):
                name = "/" + status.name.removesuffix(_SUFFIX)
                found.setdefault(name, NodeObservation(name, status.hardware_id, status)).status = status

    node.create_subscription(DiagnosticArray, "/diagnostics", take_diagnostics, 50)
    for _ in range(_DISCOVERY_TRIES):  # on a busy machine, discovery can take several seconds
        spin(_DISCOVERY_S)
        if found:
            break
    observations = list(found.values())
    for observation in observations:
        _listen(node, observation)
    spin(seconds)
    own = tuple(f"{observation.name}/" for observation in observations)
    cameras = {
        topic: info.topic_type
        for topic, _ in node.get_topic_names_and_types()
        for info in node.get_publishers_info_by_topic(topic)
        if info.topic_type in IMAGE_TYPES and not topic.startswith(own)
    }
    has_clock = bool(node.count_publishers("/clock"))
    executor.shutdown()
    node.destroy_node()
    return Survey(observations, cameras, seconds, has_clock)


def _listen(node: Node, observation: NodeObservation) -> None:
    publishers = node.get_publishers_info_by_topic(observation.topic)
    observation.camera_types = {info.topic_type for info in publishers}
    observation.best_effort = any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in publishers)
    for kind in list(observation.camera_types & set(IMAGE_TYPES))[:1]:
        CameraSubscription(node, IMAGE_TYPES[kind], observation.topic, observation.take_image)
    mask_topic = f"{observation.name}/background_mask"
    observation.latching_subscribers = [
        info.node_name
        for info in node.get_subscriptions_info_by_topic(mask_topic)
        if info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    ]
    node.create_subscription(Image, mask_topic, observation.take_mask, 10)
    _try_out_places(node, observation)


def _try_out_places(node: Node, observation: NodeObservation) -> None:
    """The node looks at depth and tf only for a subscriber, so be one wherever the graph offers them."""
    if depth_topic := observation.value(DEPTH_TOPIC_KEY):
        observation.depth_types = {info.topic_type for info in node.get_publishers_info_by_topic(depth_topic)}
    has_tf = node.count_publishers("/tf") or node.count_publishers("/tf_static")
    for name in ["people_points"] * bool(observation.depth_types) + ["people_scan", "tracks"] * bool(has_tf):
        topic = f"{observation.name}/{name}"
        node.create_subscription(message_class(TOPICS[name].kind), topic, lambda _: None, 1, raw=True)
    readers = (node.get_subscriptions_info_by_topic(f"{observation.name}/{name}") for name in _NEED_TF)
    observation.tf_is_needed = any(info.node_name != node.get_name() for infos in readers for info in infos)
