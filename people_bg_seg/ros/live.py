"""The active node: its subscriptions, and a worker for each stage."""

import time
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from people_bg_seg.messages.frames import Frame, FrameReader, info_topic_beside
from people_bg_seg.messages.health import STALL_S, Health, Severity, Status, cause_of
from people_bg_seg.messages.pairing import MAX_SKEW_S, Pairing
from people_bg_seg.messages.topics import Stage
from people_bg_seg.ros.outputs import Outputs
from people_bg_seg.ros.parameters import DepthTransport, NodeSettings, Transport
from people_bg_seg.ros.subscription import CameraSubscription
from people_bg_seg.ros.worker import Worker
from people_bg_seg.segmenter import Segmenter

_UNPAIRED_S = 1.0


def image_topic(node: Node, settings: NodeSettings) -> str:
    # Remapping applies to the base topic, so resolve it before adding the transport.
    return node.resolve_topic_name("image") + (
        "/compressed" if settings.image_transport is Transport.COMPRESSED else ""
    )


class LiveStages:
    def __init__(self, node: Node, settings: NodeSettings, segmenter: Segmenter, outputs: Outputs, health: Health):
        self.segmenter, self.max_rate_hz = segmenter, settings.max_rate_hz
        self._outputs, self._health = outputs, health
        self._reader, self._pairing = FrameReader(health), Pairing()
        self._infos: dict[str, Any] = {}
        self._due, self._unpaired_since, self._depth_at = 0.0, 0.0, 0.0
        self._workers: dict[Stage, Worker[Any]] = {
            Stage.MASK: Worker(self._mask),
            Stage.DEPTH: Worker(self._depth, niceness=7),
            Stage.BOW: Worker(self._words, niceness=14),
        }

        image_kind = CompressedImage if settings.image_transport is Transport.COMPRESSED else Image
        depth_kind, self._depth_topic = Image, node.resolve_topic_name("depth")
        if settings.depth_transport is DepthTransport.COMPRESSED:
            depth_kind, self._depth_topic = CompressedImage, f"{self._depth_topic}/compressedDepth"
        # Unless camera_info is remapped, drivers put it beside the image.
        self._info_topics = [node.resolve_topic_name("camera_info")]
        beside = info_topic_beside(node.resolve_topic_name("image"))
        if self._info_topics == [node.resolve_topic_name("camera_info", only_expand=True)] != [beside]:
            self._info_topics.insert(0, beside)
        self._subscriptions = [
            CameraSubscription(node, image_kind, image_topic(node, settings), self._on_image),
            CameraSubscription(node, depth_kind, self._depth_topic, self._on_depth),
            *(
                CameraSubscription(node, CameraInfo, topic, lambda info, topic=topic: self._infos.update({topic: info}))  # type: ignore[misc]
                for topic in self._info_topics
            ),
        ]

    def stop(self) -> None:
        for subscription in self._subscriptions:
            subscription.close()
        for worker in self._workers.values():
            worker.stop()

    def tick(self) -> None:
        for subscription in self._subscriptions:
            subscription.follow()
        self._offer_pair(self._pairing.settle(time.monotonic()))

    def report(self) -> Status:
        report = self._health.report()
        values = report.values | {"camera_reliability": self._subscriptions[0].reliability.name.lower()}
        for stage, worker in self._workers.items():
            if not worker.alive:
                return Status(Severity.ERROR, f"the {stage.value} worker thread has died", values)
            if worker.busy_s > STALL_S:
                return Status(Severity.ERROR, f"the {stage.value} worker is stuck on a frame, or too slow", values)
        return Status(report.level, report.message, values)

    def _info(self) -> Any:
        return next((self._infos[topic] for topic in self._info_topics if topic in self._infos), None)

    def _on_image(self, message: Any) -> None:
        now, skipped = time.monotonic(), True
        if not self.max_rate_hz or now >= self._due:
            # Keeping half a period of credit stops jitter from lowering the rate.
            period = 1 / self.max_rate_hz if self.max_rate_hz else 0
            self._due = max(self._due, now - period / 2) + period
            skipped = self._workers[Stage.MASK].offer((message, now))
        self._health.received(now, skipped=skipped)

    def _on_depth(self, message: Any) -> None:
        self._depth_at = time.monotonic()
        self._offer_pair(self._pairing.add_depth(message, self._depth_at))

    def _offer_pair(self, pair: tuple[Frame, Any] | None) -> None:
        if pair:
            self._unpaired_since = 0.0
            self._workers[Stage.DEPTH].offer(pair)

    def _mask(self, job: tuple[Any, float]) -> None:
        message, received_at = job
        if frame := self._reader.read(self.segmenter, message, self._info(), received_at):
            self._publish(self._outputs.wanted(Stage.MASK), frame)
            if self._outputs.wanted(Stage.DEPTH):
                self._check_pairing(received_at)
                self._offer_pair(self._pairing.add_frame(frame))
            if self._outputs.wanted(Stage.BOW):
                self._workers[Stage.BOW].offer(frame)
        self._health.answered("output", received_at)

    def _words(self, frame: Frame) -> None:
        wanted = self._outputs.wanted(Stage.BOW) - (set() if self.segmenter.settings.bow else {"bow_detections"})
        self._publish(wanted, frame)
        if "bow_detections" in wanted:
            self._health.answered("bow", frame.received_at)

    def _depth(self, pair: tuple[Frame, Any]) -> None:
        wanted = self._outputs.wanted(Stage.DEPTH)
        if frame := self._reader.with_depth(*pair, self._info(), points=bool(wanted - {"background_depth"})):
            self._publish(wanted, frame)
            self._health.answered("depth", frame.received_at)

    def _check_pairing(self, now: float) -> None:
        self._unpaired_since = self._unpaired_since or now
        if now - self._unpaired_since < _UNPAIRED_S:
            return
        if not self._depth_at:
            self._health.warned(f"waiting for depth on {self._depth_topic}")
        elif now - self._depth_at > STALL_S:
            self._health.faulted(f"depth on {self._depth_topic} has stopped")
        else:
            self._health.faulted(f"no depth is stamped within {1000 * MAX_SKEW_S:.0f} ms of an image")

    def _publish(self, names: set[str], frame: Frame) -> None:
        try:
            self._outputs.publish(names, frame)
        except Exception as error:  # results are computed here, on first access
            self._health.faulted(f"cannot publish: {cause_of(error)}")
