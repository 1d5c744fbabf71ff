"""What the node knows of its own health. All times are monotonic, because simulated time pauses and jumps."""

import statistics
import threading
import time
from collections import deque
from dataclasses import dataclass
from enum import IntEnum

STALL_S = 0.8
_HOLD_S = 1.5  # a fault outlasts the period of /diagnostics, so that a single bad frame is seen
_WINDOW_S = 2.0


class Level(IntEnum):
    OK, WARN, ERROR = range(3)


@dataclass(frozen=True)
class Report:
    level: Level
    message: str
    values: dict[str, str]


class Health:
    """The executor and the worker both write to this."""

    def __init__(self, topic: str) -> None:
        self._topic = topic
        self._lock = threading.Lock()
        self._arrivals: deque[float] = deque(maxlen=1000)
        self._outputs: deque[tuple[float, float]] = deque(maxlen=1000)  # (when, latency)
        self._counts = {"frames_received": 0, "frames_skipped": 0, "frames_blind": 0, "frames_malformed": 0}
        self._fault, self._fault_at = "", -_HOLD_S

    def received(self, at: float, *, displaced: bool) -> None:
        with self._lock:
            self._arrivals.append(at)
            self._counts["frames_received"] += 1
            self._counts["frames_skipped"] += displaced

    def answered(self, received_at: float) -> None:
        now = time.monotonic()
        with self._lock:
            self._outputs.append((now, now - received_at))

    def faulted(self, cause: str, *, malformed: bool) -> None:
        with self._lock:
            self._fault, self._fault_at = cause, time.monotonic()
            self._counts["frames_malformed" if malformed else "frames_blind"] += 1

    def report(self) -> Report:
        now = time.monotonic()
        with self._lock:
            arrivals = [at for at in self._arrivals if at > now - _WINDOW_S]
            outputs = [output for output in self._outputs if output[0] > now - _WINDOW_S]
            age = now - self._arrivals[-1] if self._arrivals else None
            values = {name: str(count) for name, count in self._counts.items()}
            fault, recent_fault = self._fault, now - self._fault_at < _HOLD_S
        values |= {
            "input_rate_hz": _rate(arrivals),
            "output_rate_hz": _rate([at for at, _ in outputs]),
            "latency_ms": f"{1000 * statistics.median(took for _, took in outputs):.1f}" if outputs else "",
            "last_frame_age_s": "" if age is None else f"{age:.2f}",
            "last_error": fault,
        }
        if recent_fault:
            return Report(Level.ERROR, fault, values)
        if age is None:
            return Report(Level.WARN, f"waiting for images on {self._topic}", values)
        if age > STALL_S:
            return Report(Level.ERROR, f"images on {self._topic} have stopped", values)
        return Report(Level.OK, "segmenting", values)


def _rate(times: list[float]) -> str:
    return f"{(len(times) - 1) / (times[-1] - times[0]) if len(set(times)) > 1 else 0:.1f}"
