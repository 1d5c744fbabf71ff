"""A bag through the node's own pipeline, frame by frame and with none skipped."""

import itertools
import logging
from collections import deque
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from people_bg_seg.batch.records import cloud_record, tracks_record
from people_bg_seg.errors import InputError
from people_bg_seg.faults import Effect, Fault, Problem
from people_bg_seg.io.bags.camera import CameraTopics
from people_bg_seg.io.bags.reader import Bag, Entry
from people_bg_seg.io.bags.types import build
from people_bg_seg.io.bags.writer import BagWriter
from people_bg_seg.messages import fields
from people_bg_seg.messages.camera_info import CameraInfos
from people_bg_seg.messages.frames import Frame
from people_bg_seg.messages.health import Health
from people_bg_seg.messages.pipeline import TF_START_S, Pipeline
from people_bg_seg.messages.topics import LABEL_INFO, TF, TOPICS, Need, Stage, names_in
from people_bg_seg.segmenter import Segmenter

NODE = "/people_bg_seg"
_DISCOVERY_NS = 3 * 10**9  # a recorder finds the latched topics within this
_OF_DEPTH = Fault.DEPTH_NOT_ALIGNED, Fault.DEPTH_UNPAIRED, Fault.DEPTH_STOPPED, Fault.MALFORMED_DEPTH
_COUNTED_ELSEWHERE = Fault.BLIND, Fault.FROZEN_IMAGE, Fault.IMAGE_TOO_SMALL


def _log_bug(problem: Problem, details: str) -> None:
    """Every problem goes into the report, but a traceback would not fit there."""
    if details:
        logging.getLogger(__name__).error("%s%s", problem.text, details)


class Replay:
    def __init__(self, segmenter: Segmenter, bag: Bag, topics: CameraTopics, writer: BagWriter) -> None:
        self._bag, self._topics, self._writer = bag, topics, writer
        self._first_ns, self._now, self._announced, self._frame_id = 0, 0.0, False, ""
        self._health = Health(str(topics.image), _log_bug, lambda: self._now)
        self._pipeline = Pipeline(segmenter, self, self._health, CameraInfos(str(topics.image), topics.depth or ""))
        self._pipeline.uses_depth = bool(topics.depth)
        has_tf = bool(topics.tf or topics.tf_static)
        self._offered = {Need.NOTHING, *((Need.DEPTH, Need.CLOUD, Need.MARKERS) if topics.depth else ())}
        self._offered |= {Need.SCAN, Need.TRACKS, Need.MARKERS} if has_tf and topics.info else set()
        self._depth_fitted = False
        self._unfinished: deque[Frame] = deque()
        self._located: dict[int, Frame] = {}  # by the identity of its header, which its copies share

    def frames(self) -> Iterator[Frame]:
        """Write every topic, and yield each frame, in order, once all that is made of it is written."""
        self._read_latched()
        for entry in self._bag.entries(self._topics.all):
            self._first_ns = self._first_ns or entry.time_ns
            self._now = (entry.time_ns - self._first_ns) / 1e9
            self._pipeline.tf_is_starting = bool(self._topics.tf) and self._now < TF_START_S
            self._take(entry)
            if entry.topic not in self._topics.tf:
                self._pipeline.tick(self._now)
            yield from self._finished()
        self._pipeline.finish(self._now)
        yield from self._finished()

    def record(self, frame: Frame) -> dict[str, Any]:
        """What `detections.jsonl` says of a frame, beyond its masks and boxes."""
        record: dict[str, Any] = {"stamp": frame.stamp}
        record |= cloud_record(frame) if Need.CLOUD in self._offered else {}
        return record | (tracks_record(frame.result) if Need.TRACKS in self._offered else {})

    def notes(self) -> list[str]:
        """What was withheld or missing, though the bag could be read."""
        notes = self._described(lambda fault: not self._is_loss(fault) and fault not in _COUNTED_ELSEWHERE)
        return [*filter(None, [self._topics.note]), *notes]

    def check_nothing_lost(self) -> None:
        if losses := [*dict.fromkeys(self._bag.losses), *self._described(self._is_loss)]:
            raise InputError("; ".join(losses))

    def wanted(self, stage: Stage) -> set[str]:
        return {name for name in names_in(stage) - {"overlay"} if TOPICS[name].need in self._offered}

    def located(self, frame: Frame) -> None:
        self._located[id(frame.header)] = frame
        self._depth_fitted |= frame.depth is not None

    def schedule(self, stage: Stage, work: Callable[[], None]) -> None:
        work()

    def send(self, name: str, content: fields.Fields, frame: Frame) -> None:
        time_ns = self._first_ns + round(frame.received_at * 1e9)
        if not self._announced:
            self._announced = True
            labels = fields.label_info(frame.header, self._pipeline.segmenter.threshold)
            self._writer.write(f"{NODE}/label_info", LABEL_INFO, time_ns, labels)
        self._writer.write(f"{NODE}/{name}", TOPICS[name].kind, time_ns, content)

    def _read_latched(self) -> None:
        """A live node would have heard these before the recording began."""
        topics, start_ns = self._topics, 0
        for topic in {topics.info, topics.depth_info} - {None}:
            for entry in itertools.islice((one for one in self._bag.entries([str(topic)]) if one.message), 1):
                self._take_info(entry)
        for entry in self._bag.entries({*topics.tf_static, str(topics.image)}) if topics.tf_static else ():
            start_ns = start_ns or entry.time_ns
            if entry.time_ns - start_ns > _DISCOVERY_NS:
                break
            if entry.message and entry.topic != topics.image:
                self._pipeline.transforms.add(entry.message, static=True)

    def _take(self, entry: Entry) -> None:
        topics, message = self._topics, entry.message
        if entry.topic == topics.image:
            self._take_image(entry)
        elif message is None:
            self._health.record(Problem(Fault.CORRUPT_MESSAGE, f"unusable message: one on {entry.topic} is corrupt"))
        elif entry.topic == topics.depth:
            self._pipeline.take_depth(message, self._now)
        elif entry.topic in (topics.info, topics.depth_info):
            self._take_info(entry)
        else:
            self._writer.write(entry.topic, TF, entry.time_ns, entry.data)
            self._pipeline.take_transforms(message, self._now, static=entry.topic in topics.tf_static)

    def _take_image(self, entry: Entry) -> None:
        if (message := entry.message) is None:  # its header is lost with it
            header = build("std_msgs/msg/Header", fields.header_at(entry.time_ns, self._frame_id))
            message = SimpleNamespace(header=header, format="corrupt", data=b"")
        else:
            self._frame_id = message.header.frame_id
            self._pipeline.senders.heard(self._frame_id, self._now)
        if frame := self._pipeline.take_image(message, self._now):
            self._unfinished.append(frame)
            if not self.wanted(Stage.DEPTH):
                self.located(frame)

    def _take_info(self, entry: Entry) -> None:
        if entry.topic == self._topics.info:
            self._pipeline.infos.colour = entry.message
        if entry.topic == self._topics.depth_info:
            self._pipeline.infos.depth = entry.message

    def _finished(self) -> Iterator[Frame]:
        while self._unfinished and id(self._unfinished[0].header) in self._located:
            yield self._located.pop(id(self._unfinished.popleft().header))

    def _is_loss(self, fault: Fault) -> bool:
        of_another_camera = self._topics.depth_is_a_guess and not self._depth_fitted and fault in _OF_DEPTH
        return fault.effect is Effect.LOST and not of_another_camera

    def _described(self, chosen: Callable[[Fault], bool]) -> list[str]:
        counts = {problem.text: count for problem, count in self._health.problems.items() if chosen(problem.fault)}
        return sorted(f"{text} ({count} times)" if count > 1 else text for text, count in counts.items())
