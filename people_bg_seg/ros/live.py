"""The active node: its subscriptions, and a worker for each stage of the pipeline."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.messages.camera_info import CameraInfos, info_topic_beside
from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.frames import Frame
from people_bg_seg.messages.health import STALL_S, Health, Status
from people_bg_seg.messages.pipeline import TF_START_S, Pipeline
from people_bg_seg.messages.topics import TF, Need, Stage, needs_of
from people_bg_seg.ros.messages import message_class
from people_bg_seg.ros.outputs import Outputs
from people_bg_seg.ros.parameters import DepthTransport, NodeSettings, Transport
from people_bg_seg.ros.subscription import CameraSubscription
from people_bg_seg.ros.worker import Worker
from people_bg_seg.segmenter import Segmenter

_TF_QUEUE = 100
_NICENESS = {Stage.MASK: 0, Stage.DEPTH: 0, Stage.BOW: 14}  # a late scan stops the robot, so it does not give way


def image_topic(node: Node, settings: NodeSettings) -> str:
    # Remapping applies to the base topic, so resolve it before adding the transport.
    return node.resolve_topic_name("image") + (
        "/compressed" if settings.image_transport is Transport.COMPRESSED else ""
    )


def depth_topic(node: Node, settings: NodeSettings) -> str:
    transport = settings.depth_transport
    return node.resolve_topic_name("depth") + ("" if transport is DepthTransport.RAW else f"/{transport}")


def is_remapped(node: Node, name: str) -> bool:
    return node.resolve_topic_name(name) != node.resolve_topic_name(name, only_expand=True)


def _info_topics(node: Node, name: str, image: str) -> list[str]:
    """Best first. Unless it is remapped, drivers put it beside its image."""
    return [
        *dict.fromkeys(
            [*([] if is_remapped(node, name) else [info_topic_beside(image)]), node.resolve_topic_name(name)]
        )
    ]


class LiveStages:
    def __init__(
        self, node: Node, group: Any, settings: NodeSettings, segmenter: Segmenter, outputs: Outputs, health: Health
    ) -> None:
        """The subscriptions' callbacks run in `group`."""
        self.max_rate_hz = settings.max_rate_hz
        self._node, self._group, self._outputs, self._health = node, group, outputs, health
        self._due = 0.0
        self._tf_topics = {False: node.resolve_topic_name("/tf"), True: node.resolve_topic_name("/tf_static")}
        self._heard_infos: dict[str, Any] = {}
        infos = CameraInfos(image_topic(node, settings), depth_topic(node, settings))
        self._colour_info_topics = _info_topics(node, "camera_info", infos.image_topic)
        self._depth_info_topics = _info_topics(node, "depth_camera_info", infos.depth_topic)

        self.pipeline = Pipeline(segmenter, self, health, infos)
        self._workers = {
            stage: Worker[Callable[[], Any]](lambda work: work(), nice) for stage, nice in _NICENESS.items()
        }
        image_kind = Image if settings.image_transport is Transport.RAW else CompressedImage
        depth_kind = Image if settings.depth_transport is DepthTransport.RAW else CompressedImage
        self._subscriptions = [
            CameraSubscription(node, image_kind, infos.image_topic, self._on_image, group),
            CameraSubscription(node, depth_kind, infos.depth_topic, self._on_depth, group),
            *(
                CameraSubscription(node, CameraInfo, topic, partial(self._on_info, topic), group, latched=True)
                for topic in {*self._colour_info_topics, *self._depth_info_topics}
            ),
        ]
        self._motion: CameraSubscription | None = None
        self._motion_since = 0.0
        if message_class(TF):
            self._subscriptions.append(self._listen_to_tf(static=True))

    def wanted(self, stage: Stage) -> set[str]:
        return self._outputs.wanted(stage)

    def schedule(self, stage: Stage, work: Callable[[], None]) -> None:
        self._workers[stage].offer(work)

    def send(self, name: str, content: Fields, frame: Frame) -> None:
        self._outputs.publish(name, content)

    def located(self, frame: Frame) -> None:
        """Diagnostics have all that there is to say."""

    def stop(self) -> None:
        for subscription in filter(None, [*self._subscriptions, self._motion]):
            subscription.close()
        for worker in self._workers.values():
            worker.stop()
        del self.pipeline  # it refers back to us, and its frames and models should not wait for the garbage collector

    def tick(self) -> None:
        self._follow_motion()
        for subscription in filter(None, [*self._subscriptions, self._motion]):
            subscription.follow()
        self.pipeline.tick(time.monotonic())

    def _follow_motion(self) -> None:
        """A busy /tf costs a share of a core in Python, so it is read only while something needs it."""
        needs = needs_of(self.wanted(Stage.DEPTH))
        if needs and not self._motion and message_class(TF):
            self._motion, self._motion_since = self._listen_to_tf(static=False), time.monotonic()
        elif not needs and self._motion:
            self._motion.close()
            self._motion = None
            self.pipeline.transforms.forget_motion()
        starting = not self._motion or time.monotonic() - self._motion_since < TF_START_S
        self.pipeline.tf_is_starting = starting and any(map(self._node.count_publishers, self._tf_topics.values()))
        if needs & (Need.SCAN | Need.TRACKS) and not message_class(TF):
            self._health.record(Problem(Fault.NO_TF2_MSGS, "tf2_msgs is missing, so there is no scan, and no tracks"))

    def _listen_to_tf(self, *, static: bool) -> CameraSubscription:
        def take(message: Any) -> None:
            self.pipeline.take_transforms(message, time.monotonic(), static=static)

        topic = self._tf_topics[static]
        return CameraSubscription(
            self._node, message_class(TF), topic, take, self._group, latched=static, depth=_TF_QUEUE
        )

    def status(self) -> Status:
        status = self._health.status()
        status.values["camera_reliability"] = self._subscriptions[0].reliability.name.lower()
        for stage, worker in self._workers.items():
            if not worker.alive:
                return status.showing(Problem(Fault.WORKER_DEAD, f"the {stage.value} worker thread has died"))
            if worker.busy_s > STALL_S:
                text = f"the {stage.value} worker is stuck on a frame, or too slow"
                return status.showing(Problem(Fault.WORKER_STUCK, text))
        return status

    def _on_info(self, topic: str, info: Any) -> None:
        self._heard_infos[topic] = info
        self.pipeline.infos.colour, self.pipeline.infos.depth = (
            next((self._heard_infos[name] for name in topics if name in self._heard_infos), None)
            for topics in (self._colour_info_topics, self._depth_info_topics)
        )

    def _on_image(self, message: Any) -> None:
        now, skipped = time.monotonic(), True
        self.pipeline.senders.heard(message.header.frame_id, now)
        if not self.max_rate_hz or now >= self._due:
            # Keeping half a period of credit stops jitter from lowering the rate.
            period = 1 / self.max_rate_hz if self.max_rate_hz else 0
            self._due = max(self._due, now - period / 2) + period
            skipped = self._workers[Stage.MASK].offer(partial(self.pipeline.take_image, message, now))
        self._health.received(now, skipped=skipped)

    def _on_depth(self, message: Any) -> None:
        self.pipeline.take_depth(message, time.monotonic())
