"""Noticing two cameras on one topic, whose frames interleave."""

from people_bg_seg.faults import Fault, Problem
from people_bg_seg.messages.fields import frame_name

_TOGETHER_S = 0.5  # no driver restarts under another name this quickly
_REMEMBERED_S = 5.0
_HOLD_S = 1.5


class SenderCheck:
    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._latest: tuple[str, float] | None = None  # a frame's name, and when it was last heard
        self._before: tuple[str, float] | None = None
        self._problem: Problem | None = None
        self._until = 0.0

    def heard(self, frame_id: str, now: float) -> None:
        """Call this for every message, skipped ones too."""
        name = frame_name(frame_id)
        if self._latest and name != (other := self._latest[0]):
            returned = self._before and self._before[0] == name and now - self._before[1] < _REMEMBERED_S
            if returned or now - self._latest[1] < _TOGETHER_S:
                first, second = sorted((name, other))
                text = f"two cameras publish on {self._topic}, in the frames {first!r} and {second!r}"
                self._problem, self._until = Problem(Fault.SEVERAL_CAMERAS, text), now + _HOLD_S
            self._before = self._latest
        self._latest = name, now

    def problem(self, now: float) -> Problem | None:
        return self._problem if now < self._until else None
