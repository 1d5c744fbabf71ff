"""What the node knows of its own health. All times are monotonic, because simulated time pauses and jumps."""

import statistics
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from people_bg_seg.errors import PeopleBgSegError

STALL_S = 0.7
_HOLD_S = 1.5  # a fault outlasts the period of /diagnostics, so that a single bad frame is seen
_WINDOW_S = 2.0
_MAX_LOGGED_CAUSES = 100
# Each stage's keys for its rate and its latency.
_KEYS = {
    "output": ("output_rate_hz", "latency_ms"),
    "bow": ("bow_rate_hz", "bow_latency_ms"),
    "depth": ("depth_rate_hz", "depth_latency_ms"),
}


class Severity(IntEnum):
    OK, WARN, ERROR = range(3)


@dataclass(frozen=True)
class Status:
    level: Severity
    message: str
    values: dict[str, str]


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, PeopleBgSegError) else f"{type(error).__name__}: {error}"


class Health:
    """The executor and the workers all write to this."""

    def __init__(self, topic: str, log_error: Callable[[str], Any]) -> None:
        self._topic, self._log_error = topic, log_error
        self._lock = threading.Lock()
        self.causes: Counter[str] = Counter()
        self._arrivals: deque[float] = deque(maxlen=1000)
        self._answers = {stage: deque[tuple[float, float]](maxlen=1000) for stage in _KEYS}  # (when, latency)
        self._counts = {"frames_received": 0, "frames_skipped": 0, "frames_blind": 0, "frames_malformed": 0}
        self._fault = self._warning = "", -_HOLD_S

    def received(self, at: float, *, skipped: bool) -> None:
        with self._lock:
            self._arrivals.append(at)
            self._counts["frames_received"] += 1
            self._counts["frames_skipped"] += skipped

    def answered(self, stage: str, received_at: float) -> None:
        now = time.monotonic()
        with self._lock:
            self._answers[stage].append((now, now - received_at))

    def faulted(self, cause: str, counter: str | None = None) -> None:
        with self._lock:
            self._fault = cause, time.monotonic()
            if counter:
                self._counts[counter] += 1
            if cause in self.causes or len(self.causes) < _MAX_LOGGED_CAUSES:
                self.causes[cause] += 1
                if self.causes[cause] == 1:
                    self._log_error(cause)

    def warned(self, cause: str) -> None:
        self._warning = cause, time.monotonic()

    def report(self) -> Status:
        now = time.monotonic()
        with self._lock:
            values = {name: str(count) for name, count in self._counts.items()}
            values["input_rate_hz"] = _rate([at for at in self._arrivals if at > now - _WINDOW_S])
            for stage, (rate_key, latency_key) in _KEYS.items():
                recent = [answer for answer in self._answers[stage] if answer[0] > now - _WINDOW_S]
                values[rate_key] = _rate([at for at, _ in recent])
                values[latency_key] = f"{1000 * statistics.median(took for _, took in recent):.1f}" if recent else ""
            age = now - self._arrivals[-1] if self._arrivals else None
            (fault, fault_at), (warning, warning_at) = self._fault, self._warning
        values |= {"last_frame_age_s": "" if age is None else f"{age:.2f}", "last_error": fault}
        if now - fault_at < _HOLD_S:
            return Status(Severity.ERROR, fault, values)
        if age is None:
            return Status(Severity.WARN, f"waiting for images on {self._topic}", values)
        if age > STALL_S:
            return Status(Severity.ERROR, f"images on {self._topic} have stopped", values)
        if now - warning_at < _HOLD_S:
            return Status(Severity.WARN, warning, values)
        return Status(Severity.OK, "segmenting", values)


def _rate(times: list[float]) -> str:
    return f"{(len(times) - 1) / (times[-1] - times[0]) if len(set(times)) > 1 else 0:.1f}"
