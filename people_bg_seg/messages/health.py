"""What the pipeline knows of its own health."""

import statistics
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2

from people_bg_seg.errors import InputError, PeopleBgSegError
from people_bg_seg.faults import Fault, Problem, Severity
from people_bg_seg.results import Result

STALL_S = 0.7
FAULT_KEY, DEPTH_TOPIC_KEY, DEPTH_REMAPPED_KEY = "fault", "depth_topic", "depth_remapped"
_HOLD_S = 1.5  # a fault outlasts the period of /diagnostics, so that a single bad frame is seen
_WINDOW_S = 2.0
_MAX_LOGGED_PROBLEMS = 100
# Each stage's keys for its rate and its latency.
_KEYS = {
    "output": ("output_rate_hz", "latency_ms"),
    "bow": ("bow_rate_hz", "bow_latency_ms"),
    "depth": ("depth_rate_hz", "depth_latency_ms"),
}


@dataclass(frozen=True)
class Status:
    """The content of a DiagnosticStatus."""

    level: Severity
    message: str
    values: dict[str, str]

    def showing(self, problem: Problem) -> "Status":
        return Status(problem.fault.severity, problem.text, self.values | {FAULT_KEY: problem.fault.name})


class Health:
    """The executor and the workers all write to this."""

    def __init__(
        self, topic: str, log: Callable[[Problem, str], Any], clock: Callable[[], float] = time.monotonic
    ) -> None:
        """`log` takes each new error and, for a bug, its traceback. `clock` must be steady, unlike simulated time."""
        self._topic, self._log, self._clock = topic, log, clock
        self._lock = threading.Lock()
        self.problems: Counter[Problem] = Counter()
        self._arrivals: deque[float] = deque(maxlen=1000)
        self._answers = {stage: deque[tuple[float, float]](maxlen=1000) for stage in _KEYS}  # (when, latency)
        self._counts = {"frames_received": 0, "frames_skipped": 0, "frames_blind": 0, "frames_malformed": 0}
        self._unknown_share = 0.0
        self._latest: dict[Severity, tuple[Problem, float]] = {}

    def received(self, at: float, *, skipped: bool) -> None:
        with self._lock:
            self._arrivals.append(at)
            self._counts["frames_received"] += 1
            self._counts["frames_skipped"] += skipped

    def answered(self, stage: str, received_at: float) -> None:
        now = self._clock()
        with self._lock:
            self._answers[stage].append((now, now - received_at))

    def saw(self, result: Result) -> None:
        obscured = result.unseen.obscured
        self._unknown_share = bool(result.blind) if obscured is None else cv2.countNonZero(obscured) / obscured.size

    def count(self, counter: str) -> None:
        with self._lock:
            self._counts[counter] += 1

    def record(self, problem: Problem, details: str = "") -> None:
        with self._lock:
            self._latest[problem.fault.severity] = problem, self._clock()
            # Texts vary without bound, so past the limit only a new kind of fault is kept.
            if (
                problem in self.problems
                or len(self.problems) < _MAX_LOGGED_PROBLEMS
                or all(known.fault is not problem.fault for known in self.problems)
            ):
                self.problems[problem] += 1
                if self.problems[problem] == 1 and problem.fault.severity is Severity.ERROR:
                    self._log(problem, details)

    def record_error(self, error: Exception, title: str, fault: Fault) -> Problem:
        """Only an InputError is the input's `fault`. Anything else is ours, and its traceback goes to the log."""
        if isinstance(error, InputError):
            self.record(problem := Problem(error.fault or fault, f"{title}: {error}"))
        else:
            cause = error if isinstance(error, PeopleBgSegError) else f"{type(error).__name__}: {error}"
            problem = Problem(Fault.INTERNAL_ERROR, f"internal error: {cause}")
            self.record(problem, "\n" + "".join(traceback.format_exception(error)))
        return problem

    def status(self) -> Status:
        now = self._clock()
        with self._lock:
            values = {name: str(count) for name, count in self._counts.items()}
            values["input_rate_hz"] = _rate([at for at in self._arrivals if at > now - _WINDOW_S])
            for stage, (rate_key, latency_key) in _KEYS.items():
                recent = [answer for answer in self._answers[stage] if answer[0] > now - _WINDOW_S]
                values[rate_key] = _rate([at for at, _ in recent])
                values[latency_key] = f"{1000 * statistics.median(took for _, took in recent):.1f}" if recent else ""
            age = now - self._arrivals[-1] if self._arrivals else None
            last_error = self._latest[Severity.ERROR][0].text if Severity.ERROR in self._latest else ""
            held = {severity: problem for severity, (problem, at) in self._latest.items() if now - at < _HOLD_S}
        values |= {"last_frame_age_s": "" if age is None else f"{age:.2f}", "last_error": last_error, FAULT_KEY: ""}
        values["unknown_share"] = f"{self._unknown_share:.3f}"
        status = Status(Severity.OK, "segmenting", values)
        problem = held.get(Severity.ERROR) or self._silence(age) or held.get(Severity.WARN)
        return status.showing(problem) if problem else status

    def _silence(self, age: float | None) -> Problem | None:
        if age is None:
            return Problem(Fault.NO_IMAGES, f"waiting for images on {self._topic}")
        return Problem(Fault.IMAGES_STOPPED, f"images on {self._topic} have stopped") if age > STALL_S else None


def _rate(times: list[float]) -> str:
    return f"{(len(times) - 1) / (times[-1] - times[0]) if len(set(times)) > 1 else 0:.1f}"
