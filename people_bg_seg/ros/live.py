"""The active node: its subscriptions, and a worker for each stage of the pipeline."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.frames import Frame, info_topic_beside
from people_bg_seg.messages.health import STALL_S, Health, Status
from people_bg_seg.messages.pipeline import Pipeline
from people_bg_seg.messages.topics import Stage
from people_bg_seg.ros.outputs import Outputs
from people_bg_seg.ros.parameters import DepthTransport, NodeSettings, Transport
from people_bg_seg.ros.subscription import CameraSubscription
from people_bg_seg.ros.worker import Worker
from people_bg_seg.segmenter import Segmenter

_NICENESS = {Stage.MASK: 0, Stage.DEPTH: 7, Stage.BOW: 14}


def image_topic(node: Node, settings: NodeSettings) -> str:
    # Remapping applies to the base topic, so resolve it before adding the transport.
    return node.resolve_topic_name("image") + (
        "/compressed" if settings.image_transport is Transport.COMPRESSED else ""
    )


class LiveStages:
    def __init__(self, node: Node, settings: NodeSettings, segmenter: Segmenter, outputs: Outputs, health: Health):
        self.max_rate_hz = settings.max_rate_hz
        self._outputs, self._health = outputs, health
        self._infos: dict[str, Any] = {}
        self._due = 0.0

        image_kind = CompressedImage if settings.image_transport is Transport.COMPRESSED else Image
        depth_kind, depth_topic = Image, node.resolve_topic_name("depth")
        if settings.depth_transport is DepthTransport.COMPRESSED:
            depth_kind, depth_topic = CompressedImage, f"{depth_topic}/compressedDepth"
        # Unless camera_info is remapped, drivers put it beside the image.
        self._info_topics = [node.resolve_topic_name("camera_info")]
        beside = info_topic_beside(node.resolve_topic_name("image"))
        if self._info_topics == [node.resolve_topic_name("camera_info", only_expand=True)] != [beside]:
            self._info_topics.insert(0, beside)

        self.pipeline = Pipeline(segmenter, self, health, depth_topic)
        self._workers = {
            stage: Worker[Callable[[], Any]](lambda work: work(), nice) for stage, nice in _NICENESS.items()
        }
        self._subscriptions = [
            CameraSubscription(node, image_kind, image_topic(node, settings), self._on_image),
            CameraSubscription(node, depth_kind, depth_topic, self._on_depth),
            *(
                CameraSubscription(node, CameraInfo, topic, partial(self._on_info, topic))
                for topic in self._info_topics
            ),
        ]

    def wanted(self, stage: Stage) -> set[str]:
        return self._outputs.wanted(stage)

    def schedule(self, stage: Stage, work: Callable[[], None]) -> None:
        self._workers[stage].offer(work)

    def send(self, name: str, content: Fields, frame: Frame) -> None:
        self._outputs.publish(name, content)

    def stop(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
        for worker in self._workers.values():
            worker.stop()

    def tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.follow()
        self.pipeline.tick(time.monotonic())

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
        self._infos[topic] = info
        self.pipeline.info = next(self._infos[topic] for topic in self._info_topics if topic in self._infos)

    def _on_image(self, message: Any) -> None:
        now, skipped = time.monotonic(), True
        if not self.max_rate_hz or now >= self._due:
            # Keeping half a period of credit stops jitter from lowering the rate.
            period = 1 / self.max_rate_hz if self.max_rate_hz else 0
            self._due = max(self._due, now - period / 2) + period
            skipped = self._workers[Stage.MASK].offer(partial(self.pipeline.take_image, message, now))
        self._health.received(now, skipped=skipped)

    def _on_depth(self, message: Any) -> None:
        self.pipeline.take_depth(message, time.monotonic())
