"""From a camera's messages to result messages. A live camera and a bag both go through this."""

import dataclasses
import math
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.messages.camera_info import CameraInfos
from people_bg_seg.messages.fields import Fields, frame_name
from people_bg_seg.messages.frames import Frame, FrameReader
from people_bg_seg.messages.health import STALL_S, Health
from people_bg_seg.messages.locating.locator import Locator
from people_bg_seg.messages.locating.pairing import MAX_DELAY_S, MAX_SKEW_S, Pair, Pairing
from people_bg_seg.messages.locating.transforms import TransformBuffer
from people_bg_seg.messages.senders import SenderCheck
from people_bg_seg.messages.topics import Need, Stage, messages_for, needs_of
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings

TF_START_S = 1.0
_TRANSFORM_PATIENCE_S = 0.15  # a pose is often published a little after the image of the same moment
_UNPAIRED = Problem(
    Fault.DEPTH_UNPAIRED,
    f"no depth is stamped within {1000 * MAX_SKEW_S:.0f} ms of an image, and arrives within {MAX_DELAY_S} s of it",
)
_FROM_DEPTH = Need.DEPTH | Need.CLOUD


class Destination(Protocol):
    """The node's workers and publishers, or a bag."""

    def wanted(self, stage: Stage) -> set[str]:
        """The stage's topics that anyone reads."""

    def schedule(self, stage: Stage, work: Callable[[], None]) -> None:
        """Run `work` now or on another thread. Newer work of the same stage may displace it."""

    def send(self, name: str, content: Fields, frame: Frame) -> None: ...

    def located(self, frame: Frame) -> None:
        """The last stage is done with this frame, whether or not it could place its people."""


def for_clock(settings: Settings, *, simulated: bool) -> Settings:
    """A simulator's camera has no noise, so a still scene repeats exactly, and must not pass for a frozen camera."""
    return settings.model_copy(update={"detect_frozen": False}) if simulated else settings


class Pipeline:
    """Each `now` is a message's arrival, on the clock of `health`. It may be called from several threads."""

    def __init__(self, segmenter: Segmenter, destination: Destination, health: Health, infos: CameraInfos) -> None:
        self.segmenter, self.infos, self.transforms = segmenter, infos, TransformBuffer()
        self.senders = SenderCheck(infos.image_topic)
        self.uses_depth = False  # from the first depth image on, people are never placed without one
        self.tf_is_starting = False  # there are transforms, but they may not all have come yet
        self._destination, self._health = destination, health
        self._reader, self._locator = FrameReader(infos.image_topic, health), Locator(infos, self.transforms, health)
        self._lock = threading.RLock()  # over everything below
        self._pairing = Pairing()
        self._awaiting_pose: deque[tuple[Frame, Any, float]] = deque()  # with its depth, and since when
        self._depth_at: float | None = None
        self._unused_since: float | None = None  # the arrival of the first depth image since the last pair
        self._has_paired = False

    def take_image(self, message: Any, now: float) -> Frame | None:
        """Send the masks, and schedule the slower stages. Tell `senders` of each image first, skipped ones too."""
        conflict = self.senders.problem(now)
        if conflict:
            self._health.record(conflict)
        if frame := self._reader.read(self.segmenter, message, self.infos.colour, now, remember=not conflict):
            self._send(self._destination.wanted(Stage.MASK), frame)
            if conflict:
                self._destination.located(dataclasses.replace(frame, cloud_problem=conflict))
            elif needs := needs_of(self._destination.wanted(Stage.DEPTH)):
                self._enqueue(frame, needs, now)
            if self._destination.wanted(Stage.BOW):
                self._destination.schedule(Stage.BOW, partial(self._bow, frame))
        self._health.answered("output", now)
        return frame

    def take_depth(self, message: Any, now: float) -> None:
        with self._lock:
            self._depth_at, self.uses_depth = now, True
            if self._unused_since is None:
                self._unused_since = now
            self._pairing.add_depth(message, now)
            self.tick(now)

    def take_transforms(self, message: Any, now: float, *, static: bool) -> None:
        self.transforms.add(message, static=static)
        with self._lock:
            self._release(now)

    def tick(self, now: float) -> None:
        """Call this regularly, so that a frame stops waiting for its depth or its pose."""
        with self._lock:
            self._settle(self._pairing.settle(now), now)
            self._release(now)

    def finish(self, now: float) -> None:
        """No more messages will come."""
        with self._lock:
            self._settle(self._pairing.settle(math.inf), now)
            if self._depth_at is not None and not self._has_paired and not self.senders.problem(now):
                self._health.record(_UNPAIRED)
            self._release(math.inf)

    def _enqueue(self, frame: Frame, needs: Need, now: float) -> None:
        with self._lock:
            if not self.uses_depth and needs & ~_FROM_DEPTH:
                self._awaiting_pose.append((frame, None, now))
            if self.uses_depth or needs & _FROM_DEPTH:
                self._pairing.add_frame(frame)
            if (problem := self._why_no_depth(frame)).fault is Fault.DEPTH_STOPPED:
                self._health.record(problem)
            self.tick(now)

    def _settle(self, pairs: list[Pair], now: float) -> None:
        for frame, depth in pairs:
            if depth is None:
                problem = self._why_no_depth(frame)
                # One lost depth image is no fault of the stream, and nor are the frames before it began.
                if problem.fault is Fault.NO_DEPTH or (problem is _UNPAIRED and self._depth_goes_unused()):
                    self._health.record(problem)
                self._destination.located(dataclasses.replace(frame, cloud_problem=problem))
            else:
                self._has_paired, self._unused_since = True, None
                self._awaiting_pose.append((frame, depth, now))

    def _why_no_depth(self, frame: Frame) -> Problem:
        topic = self.infos.depth_topic
        if self._depth_at is None:
            return Problem(Fault.NO_DEPTH, f"waiting for depth on {topic}")
        if frame.received_at - self._depth_at > STALL_S:
            return Problem(Fault.DEPTH_STOPPED, f"depth on {topic} has stopped")
        return _UNPAIRED

    def _depth_goes_unused(self) -> bool:
        if self._depth_at is None or self._unused_since is None:
            return False
        return self._depth_at - self._unused_since > MAX_DELAY_S

    def _release(self, now: float) -> None:
        while self._awaiting_pose:
            frame, depth, since = self._awaiting_pose[0]
            if self._awaits_pose(frame, now - since):
                return
            self._awaiting_pose.popleft()
            self._destination.schedule(Stage.DEPTH, partial(self._locate, frame, depth))

    def _awaits_pose(self, frame: Frame, waited_s: float) -> bool:
        settings, needs = self.segmenter.settings, needs_of(self._destination.wanted(Stage.DEPTH))
        # The scan must not wait for odometry that only the tracks need.
        target = frame_name(settings.fixed_frame if needs & (Need.TRACKS | Need.MARKERS) else settings.base_frame)
        source = frame_name(frame.header["frame_id"])
        if self.tf_is_starting and not self.transforms.connects(target, source):
            return waited_s < TF_START_S  # or a body frame would pass for an optical one
        return waited_s < _TRANSFORM_PATIENCE_S and self.transforms.is_due(target, source, frame.stamp)

    def _bow(self, frame: Frame) -> None:
        wanted = self._destination.wanted(Stage.BOW) - (set() if self.segmenter.settings.bow else {"bow_detections"})
        self._send(wanted, frame)
        if "bow_detections" in wanted:
            self._health.answered("bow", frame.received_at)

    def _locate(self, frame: Frame, depth: Any) -> None:
        wanted = self._destination.wanted(Stage.DEPTH)
        frame = self._locator.locate(self.segmenter, frame, depth, needs_of(wanted))
        self._send(wanted, frame)
        self._health.answered("depth", frame.received_at)
        self._destination.located(frame)

    def _send(self, names: set[str], frame: Frame) -> None:
        try:
            for name, content in messages_for(frame, names):
                self._destination.send(name, content, frame)
        except OSError:  # a full disk must end a run on a bag
            raise
        except Exception as error:  # results are computed here, on first access
            self._health.record_error(error, "cannot publish", Fault.INTERNAL_ERROR)
