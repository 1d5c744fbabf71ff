"""Matching each frame with the depth image nearest in time. Either may arrive first, and up to 1.5 s late."""

from collections import deque
from typing import Any, NamedTuple

from people_bg_seg.messages.fields import seconds_of
from people_bg_seg.messages.frames import Frame

MAX_SKEW_S = 0.05
MAX_DELAY_S = 1.5
MAX_FRAME_BYTES, MAX_DEPTH_BYTES = 512 * 2**20, 256 * 2**20
_MAX_WAITING = 500  # of each, since the search is linear
_CLOSE_S = 0.015  # under half a period at 30 Hz, so no later depth image can be nearer
_PATIENCE_S = 0.1  # for a nearer depth image, once one will do
_SAME_MOMENT_S = 0.25  # between arrivals, where stamps say nothing
_MASKS_IN_A_RESULT = 4

Pair = tuple[Frame, Any]  # with None for the depth that never came


class _Arrival(NamedTuple):
    message: Any
    stamp: float
    at: float


class Pairing:
    """It is not thread-safe."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque()
        self._depths: deque[_Arrival] = deque()
        self._last_stamp: float | None = None
        self._stamps_stand_still = False

    def add_frame(self, frame: Frame) -> None:
        self._stamps_stand_still, self._last_stamp = frame.stamp == self._last_stamp, frame.stamp
        self._frames.append(frame)

    def add_depth(self, message: Any, now: float) -> None:
        self._depths.append(_Arrival(message, seconds_of(message.header), now))
        room = min(_MAX_WAITING, MAX_DEPTH_BYTES // max(len(message.data), 1) + 1)
        while len(self._depths) > room or now - self._depths[0].at > 2 * MAX_DELAY_S:
            self._depths.popleft()

    def settle(self, now: float) -> list[Pair]:
        """The frames that wait no longer, in order."""
        settled: list[Pair] = []
        partners = [self._partner(frame, now) for frame in self._frames]
        # Depth comes in order, so the frames before one that has its depth will not get theirs.
        passed = max((index + 1 for index, partner in enumerate(partners) if partner), default=0)
        for index, partner in enumerate(partners):
            frame = self._frames[0]
            if index >= passed and now - frame.received_at <= MAX_DELAY_S and len(self._frames) <= _room_for(frame):
                break
            settled.append((self._frames.popleft(), partner.message if partner else None))
        if passed:  # only the last partner may serve again, for a faster colour camera
            while self._depths[0] is not partners[passed - 1]:
                self._depths.popleft()
        return settled

    def _partner(self, frame: Frame, now: float) -> _Arrival | None:
        # Arrivals count too, because stamps repeat when a bag loops or a driver sets none.
        window = _SAME_MOMENT_S if self._stamps_stand_still else MAX_DELAY_S
        depths = [depth for depth in self._depths if abs(depth.at - frame.received_at) <= window]
        if not depths:
            return None
        best = min(depths, key=lambda depth: (abs(depth.stamp - frame.stamp), abs(depth.at - frame.received_at)))
        skew = abs(best.stamp - frame.stamp)
        is_final = depths[-1].stamp > frame.stamp or now - max(frame.received_at, best.at) > _PATIENCE_S
        return best if skew <= _CLOSE_S or (skew <= MAX_SKEW_S and is_final) else None


def _room_for(frame: Frame) -> int:
    size = frame.image.nbytes + _MASKS_IN_A_RESULT * frame.result.levels.nbytes
    return min(_MAX_WAITING, MAX_FRAME_BYTES // size + 1)
