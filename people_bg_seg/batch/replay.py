"""A bag through the node's own stages, frame by frame and with none skipped."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from people_bg_seg.io.bags.camera import CameraTopics
from people_bg_seg.io.bags.reader import Bag
from people_bg_seg.io.bags.types import build
from people_bg_seg.io.bags.writer import BagWriter
from people_bg_seg.messages import fields
from people_bg_seg.messages.frames import Frame, FrameReader
from people_bg_seg.messages.health import Health
from people_bg_seg.messages.pairing import MAX_SKEW_S, Pairing
from people_bg_seg.messages.topics import LABEL_INFO, TOPICS, Stage, messages_for, names_in
from people_bg_seg.segmenter import Segmenter

NODE = "/people_bg_seg"


class Replay:
    def __init__(self, segmenter: Segmenter, bag: Bag, topics: CameraTopics, writer: BagWriter) -> None:
        self._segmenter, self._bag, self._topics, self._writer = segmenter, bag, topics, writer
        self.health = Health("", lambda _: None)
        self._reader, self._pairing = FrameReader(self.health), Pairing()
        self._names = names_in(Stage.MASK) | ({"bow_detections"} if segmenter.settings.bow else set())
        # A live node would have heard it before this recording began.
        self._info = next((e.message for e in bag.entries([topics.info] if topics.info else []) if e.message), None)
        self._first_ns = self._frames = self._paired = 0

    def frames(self) -> Iterator[Frame]:
        """Write every topic, and yield each frame once its masks are written."""
        now, lens = 0.0, ""
        for entry in self._bag.entries(set(filter(None, vars(self._topics).values()))):
            self._first_ns = self._first_ns or entry.time_ns
            now, message = (entry.time_ns - self._first_ns) / 1e9, entry.message
            self._write_depth(self._pairing.settle(now))
            if entry.topic == self._topics.image:
                if message is None:  # its header is lost with it
                    header = build("std_msgs/msg/Header", fields.header_at(entry.time_ns, lens))
                    message = SimpleNamespace(header=header, format="corrupt", data=b"")
                lens = message.header.frame_id
                if frame := self._reader.read(self._segmenter, message, self._info, now):
                    self._write_masks(frame, entry.time_ns)
                    self._write_depth(self._pairing.add_frame(frame) if self._topics.depth else None)
                    yield frame
            elif message is None:
                self.health.faulted(f"unusable message: one on {entry.topic} is corrupt")
            elif entry.topic == self._topics.depth:
                self._write_depth(self._pairing.add_depth(message, now))
            else:
                self._info = message
        self._write_depth(self._pairing.settle(now + 1))
        if self._topics.depth and not self._paired:
            self.health.faulted(f"unusable depth: none is stamped within {1000 * MAX_SKEW_S:.0f} ms of an image")

    def _write_masks(self, frame: Frame, time_ns: int) -> None:
        if not self._frames:
            content = fields.label_info(frame.header, self._segmenter.threshold)
            self._writer.write(f"{NODE}/label_info", LABEL_INFO, time_ns, content)
        self._frames += 1
        self._write(frame, self._names)

    def _write_depth(self, pair: tuple[Frame, Any] | None) -> None:
        self._paired += pair is not None
        if pair and (frame := self._reader.with_depth(*pair, self._info, points=True)):
            self._write(frame, names_in(Stage.DEPTH))

    def _write(self, frame: Frame, names: set[str]) -> None:
        time_ns = self._first_ns + round(frame.received_at * 1e9)
        for name, content in messages_for(frame, names):
            self._writer.write(f"{NODE}/{name}", TOPICS[name].kind, time_ns, content)
