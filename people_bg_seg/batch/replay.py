"""A bag through the node's own pipeline, frame by frame and with none skipped."""

import logging
from collections.abc import Callable, Iterator
from types import SimpleNamespace

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Effect, Fault, Problem
from people_bg_seg.io.bags.camera import CameraTopics
from people_bg_seg.io.bags.reader import Bag
from people_bg_seg.io.bags.types import build
from people_bg_seg.io.bags.writer import BagWriter
from people_bg_seg.messages import fields
from people_bg_seg.messages.frames import Frame
from people_bg_seg.messages.health import Health
from people_bg_seg.messages.pipeline import Pipeline
from people_bg_seg.messages.topics import LABEL_INFO, TOPICS, Stage, names_in
from people_bg_seg.segmenter import Segmenter

NODE = "/people_bg_seg"
_COUNTED_ELSEWHERE = Fault.BLIND, Fault.FROZEN_IMAGE, Fault.IMAGE_TOO_SMALL


def _log_bug(problem: Problem, details: str) -> None:
    """Every problem goes into the report, but a traceback would not fit there."""
    if details:
        logging.getLogger(__name__).error("%s%s", problem.text, details)


class Replay:
    def __init__(self, segmenter: Segmenter, bag: Bag, topics: CameraTopics, writer: BagWriter) -> None:
        self._bag, self._topics, self._writer = bag, topics, writer
        self._first_ns, self._now, self._announced = 0, 0.0, False
        self._health = Health(topics.image or "", _log_bug, lambda: self._now)
        self._pipeline = Pipeline(segmenter, self, self._health, topics.depth or "")
        # A live node would have heard it before this recording began.
        infos = bag.entries([topics.info] if topics.info else [])
        self._pipeline.info = next((entry.message for entry in infos if entry.message), None)

    def frames(self) -> Iterator[Frame]:
        """Write every topic, and yield each frame once its masks are written."""
        frame_id = ""
        for entry in self._bag.entries(set(filter(None, vars(self._topics).values()))):
            self._first_ns = self._first_ns or entry.time_ns
            self._now, message = (entry.time_ns - self._first_ns) / 1e9, entry.message
            self._pipeline.tick(self._now)
            if entry.topic == self._topics.image:
                if message is None:  # its header is lost with it
                    header = build("std_msgs/msg/Header", fields.header_at(entry.time_ns, frame_id))
                    message = SimpleNamespace(header=header, format="corrupt", data=b"")
                frame_id = message.header.frame_id
                if frame := self._pipeline.take_image(message, self._now):
                    yield frame
            elif message is None:
                self._health.record(
                    Problem(Fault.CORRUPT_MESSAGE, f"unusable message: one on {entry.topic} is corrupt")
                )
            elif entry.topic == self._topics.depth:
                self._pipeline.take_depth(message, self._now)
            else:
                self._pipeline.info = message
        self._pipeline.finish(self._now)

    def notes(self) -> list[str]:
        """What was withheld or missing, though the bag could be read."""
        return self._described(lambda fault: fault.effect is not Effect.LOST and fault not in _COUNTED_ELSEWHERE)

    def check_nothing_lost(self) -> None:
        if losses := [*dict.fromkeys(self._bag.losses), *self._described(lambda fault: fault.effect is Effect.LOST)]:
            raise InputError("; ".join(losses))

    def wanted(self, stage: Stage) -> set[str]:
        return set() if stage is Stage.DEPTH and not self._topics.depth else names_in(stage) - {"overlay"}

    def schedule(self, stage: Stage, work: Callable[[], None]) -> None:
        work()

    def send(self, name: str, content: fields.Fields, frame: Frame) -> None:
        time_ns = self._first_ns + round(frame.received_at * 1e9)
        if not self._announced:
            self._announced = True
            labels = fields.label_info(frame.header, self._pipeline.segmenter.threshold)
            self._writer.write(f"{NODE}/label_info", LABEL_INFO, time_ns, labels)
        self._writer.write(f"{NODE}/{name}", TOPICS[name].kind, time_ns, content)

    def _described(self, chosen: Callable[[Fault], bool]) -> list[str]:
        counts = {problem.text: count for problem, count in self._health.problems.items() if chosen(problem.fault)}
        return sorted(f"{text} ({count} times)" if count > 1 else text for text, count in counts.items())
