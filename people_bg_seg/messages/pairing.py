"""Matching each frame with the depth image nearest in time. Either may arrive first."""

import threading
from collections import deque
from typing import Any

from people_bg_seg.messages.fields import seconds_of
from people_bg_seg.messages.frames import Frame

MAX_SKEW_S = 0.05
_CLOSE_S = 0.015  # under half a period at 30 Hz, so no later depth image can be nearer
_PATIENCE_S = 0.1
_STALE_S = 1.0
_FORGOTTEN_S = 2.0
_KEPT = 10


class Pairing:
    """Each method returns the newest pair that is now settled, if any, and forgets older frames."""

    def __init__(self) -> None:
        self.pairs = 0
        self._lock = threading.Lock()
        self._frames: deque[Frame] = deque(maxlen=_KEPT)
        self._depths: deque[tuple[Any, float]] = deque(maxlen=_KEPT)  # with their monotonic arrival

    def add_frame(self, frame: Frame) -> tuple[Frame, Any] | None:
        with self._lock:
            self._frames.append(frame)
        return self.settle(frame.received_at)

    def add_depth(self, message: Any, now: float) -> tuple[Frame, Any] | None:
        with self._lock:
            self._depths.append((message, now))
        return self.settle(now)

    def settle(self, now: float) -> tuple[Frame, Any] | None:
        with self._lock:
            for index in reversed(range(len(self._frames))):
                frame = self._frames[index]
                # By arrival too, because stamps repeat when a bag loops or a driver sets none.
                depths = [depth for depth, at in reversed(self._depths) if abs(at - frame.received_at) < _STALE_S]
                leads = [seconds_of(depth.header) - frame.stamp for depth in depths]
                skew = min(map(abs, leads), default=MAX_SKEW_S + 1)
                if skew <= _CLOSE_S or (
                    skew <= MAX_SKEW_S and (max(leads) > 0 or now - frame.received_at > _PATIENCE_S)
                ):
                    for _ in range(index + 1):
                        self._frames.popleft()
                    self.pairs += 1
                    return frame, depths[[abs(lead) for lead in leads].index(skew)]
            while self._frames and now - self._frames[0].received_at > _FORGOTTEN_S:
                self._frames.popleft()
        return None
