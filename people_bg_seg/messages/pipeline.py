"""From a camera's messages to result messages. A live camera and a bag both go through this."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.frames import Frame, FrameReader
from people_bg_seg.messages.health import STALL_S, Health
from people_bg_seg.messages.pairing import MAX_SKEW_S, Pairing
from people_bg_seg.messages.topics import Stage, messages_for
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings

_UNPAIRED_S = 1.0


class Destination(Protocol):
    """The node's workers and publishers, or a bag."""

    def wanted(self, stage: Stage) -> set[str]:
        """The stage's topics that anyone reads."""

    def schedule(self, stage: Stage, work: Callable[[], None]) -> None:
        """Run `work` now or on another thread. Newer work of the same stage may displace it."""

    def send(self, name: str, content: Fields, frame: Frame) -> None: ...


def for_clock(settings: Settings, *, simulated: bool) -> Settings:
    """A simulator's camera has no noise, so a still scene repeats exactly, and must not pass for a frozen camera."""
    return settings.model_copy(update={"detect_frozen": False}) if simulated else settings


class Pipeline:
    """Each `now` is a message's arrival, on the clock of `health`."""

    def __init__(self, segmenter: Segmenter, destination: Destination, health: Health, depth_topic: str) -> None:
        self.segmenter = segmenter
        self.info: Any = None  # the colour camera's latest CameraInfo
        self._destination, self._health, self._depth_topic = destination, health, depth_topic
        self._reader, self._pairing = FrameReader(health), Pairing()
        self._unpaired_since: float | None = None
        self._depth_at: float | None = None

    def take_image(self, message: Any, now: float) -> Frame | None:
        """Send the masks, and schedule the slower stages."""
        if frame := self._reader.read(self.segmenter, message, self.info, now):
            self._send(self._destination.wanted(Stage.MASK), frame)
            if self._destination.wanted(Stage.DEPTH):
                self._schedule_depth(self._pairing.add_frame(frame))
                self._check_pairing(now)
            if self._destination.wanted(Stage.BOW):
                self._destination.schedule(Stage.BOW, partial(self._bow, frame))
        self._health.answered("output", now)
        return frame

    def take_depth(self, message: Any, now: float) -> None:
        self._depth_at = now
        self._schedule_depth(self._pairing.add_depth(message, now))

    def tick(self, now: float) -> None:
        """Call this regularly, so that a frame stops waiting for a better partner."""
        self._schedule_depth(self._pairing.settle(now))

    def finish(self, now: float) -> None:
        """No more messages will come."""
        self.tick(now + _UNPAIRED_S)
        if not self._pairing.pairs:
            self._check_pairing(now, patience_s=0)

    def _schedule_depth(self, pair: tuple[Frame, Any] | None) -> None:
        if pair:
            self._unpaired_since = None
            self._destination.schedule(Stage.DEPTH, partial(self._depth, *pair))

    def _bow(self, frame: Frame) -> None:
        wanted = self._destination.wanted(Stage.BOW) - (set() if self.segmenter.settings.bow else {"bow_detections"})
        self._send(wanted, frame)
        if "bow_detections" in wanted:
            self._health.answered("bow", frame.received_at)

    def _depth(self, frame: Frame, depth: Any) -> None:
        wanted = self._destination.wanted(Stage.DEPTH)
        points = bool(wanted - {"background_depth"})
        if placed := self._reader.with_depth(self.segmenter, frame, depth, self.info, points=points):
            self._send(wanted, placed)
            self._health.answered("depth", frame.received_at)

    def _check_pairing(self, now: float, patience_s: float = _UNPAIRED_S) -> None:
        if self._unpaired_since is None:
            self._unpaired_since = now
        if now - self._unpaired_since < patience_s or not self._destination.wanted(Stage.DEPTH):
            return
        if self._depth_at is None:
            self._health.record(Problem(Fault.NO_DEPTH, f"waiting for depth on {self._depth_topic}"))
        elif now - self._depth_at > STALL_S:
            self._health.record(Problem(Fault.DEPTH_STOPPED, f"depth on {self._depth_topic} has stopped"))
        else:
            text = f"no depth is stamped within {1000 * MAX_SKEW_S:.0f} ms of an image"
            self._health.record(Problem(Fault.DEPTH_UNPAIRED, text))

    def _send(self, names: set[str], frame: Frame) -> None:
        try:
            for name, content in messages_for(frame, names):
                self._destination.send(name, content, frame)
        except OSError:  # a full disk must end a run on a bag
            raise
        except Exception as error:  # results are computed here, on first access
            self._health.record_error(error, "cannot publish", Fault.INTERNAL_ERROR)
