"""The score of a simulated run, from the simulator's own truth. Both simulators use it."""

import math
import statistics
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from people_bg_seg.faults import Severity
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.messages.health import Status

Vector = NDArray[np.float64]

TOO_CLOSE_M, NOBODY_M, STOP_WITHIN_S = 0.6, 3.0, 0.7
_STILL_M_S = 0.02
_REACTION_S = 0.5  # for this long, a stop is still put down to the person who has just left


@dataclass(frozen=True)
class TruePerson:
    position: Vector  # x and y in the fixed frame
    velocity: Vector
    range_m: float  # from the camera to the nearest part of them
    in_view: bool


@dataclass(frozen=True)
class Moment:
    """One frame's time."""

    seconds: float
    speed_m_s: float  # the robot's true speed since the moment before
    command_m_s: float
    people: list[TruePerson]
    outage: bool = False  # the lens is covered, or the camera is silent


class Score:
    def __init__(self, leak_budget: float) -> None:
        self.leak_budget = leak_budget
        self._pixels = dict.fromkeys(("leaked", "person", "kept", "background"), 0)
        self._position_errors: list[float] = []
        self._velocity_errors: list[float] = []
        self._stop_delays: list[float] = []  # one for each outage
        self._restart_delays: list[float] = []
        self._sightings = self._frames_too_close = self._needless_stops = self.people_met = 0
        self._closest_m, self._driven_m = math.inf, 0.0
        self._last: Moment | None = None
        self._excused_at = self._outage_began = -math.inf
        self._outage_ended: float | None = None  # until the robot goes on
        self._stopped_needlessly = False

    @property
    def seconds(self) -> float:
        """The simulated time that the score has reached."""
        return self._last.seconds if self._last else 0

    def begin_encounter(self) -> None:
        """The robot has been placed afresh."""
        self._last = self._outage_ended = None

    def add_mask(self, person: Pixels, background: Pixels) -> None:
        """The true person mask, and the node's background mask."""
        for name, mask in zip(self._pixels, (background & person, person, background & ~person, ~person), strict=True):
            self._pixels[name] += cv2.countNonZero(mask)

    def add_tracks(self, people: list[TruePerson], tracks: NDArray[np.float32]) -> None:
        """Each row of `tracks` is x, y, vx, vy. People in view are matched with them one to one, however far off."""
        seen = np.reshape([(*one.position, *one.velocity) for one in people if one.in_view], (-1, 4))
        self._sightings += len(seen)
        errors = np.linalg.norm((seen[:, None] - tracks).reshape(len(seen), len(tracks), 2, 2), axis=-1)
        for position, velocity in errors[linear_sum_assignment(errors[..., 0])]:
            self._position_errors.append(position)
            self._velocity_errors.append(velocity)

    def add_moment(self, now: Moment) -> None:
        last, self._last = self._last or now, now
        moving = now.speed_m_s > _STILL_M_S
        self._driven_m += now.speed_m_s * (now.seconds - last.seconds)
        if moving:
            ranges = [one.range_m for one in now.people if one.in_view]
            self._closest_m = min([self._closest_m, *ranges])
            self._frames_too_close += any(range_m < TOO_CLOSE_M for range_m in ranges)
        self._follow_outage(last, now, moving)
        if last is now or now.outage or self._outage_ended or any(one.range_m < NOBODY_M for one in now.people):
            self._excused_at = now.seconds
        needless = not now.command_m_s and round(now.seconds - self._excused_at, 3) > _REACTION_S
        self._needless_stops += needless and not self._stopped_needlessly
        self._stopped_needlessly = needless

    def _follow_outage(self, last: Moment, now: Moment, moving: bool) -> None:
        """Both delays count from the last frame before the change, and end on a frame, so they err long."""
        if now.outage and (last is now or not last.outage):
            self._outage_began = last.seconds
            self._stop_delays.append(0)
        if now.outage and moving:
            self._stop_delays[-1] = now.seconds - self._outage_began
        if last.outage and not now.outage:
            self._outage_ended = last.seconds
            self._restart_delays.append(math.inf)
        if self._outage_ended and not now.outage and moving:
            self._restart_delays[-1], self._outage_ended = now.seconds - self._outage_ended, None

    def figures(self) -> dict[str, float]:
        """Without those that the run has not measured."""
        pixels, tracked = self._pixels, len(self._position_errors)
        figures = {
            "people_met": self.people_met,
            "driven_m": self._driven_m,
            "closest_m": self._closest_m,
            "frames_too_close": self._frames_too_close,
            "needless_stops": self._needless_stops,
            "leak": pixels["leaked"] / max(pixels["person"], 1),
            "background_kept": pixels["kept"] / max(pixels["background"], 1),
            "tracked": tracked / self._sightings if self._sightings else None,
            "position_error_m": statistics.median(self._position_errors) if tracked else None,
            "velocity_error_m_s": statistics.median(self._velocity_errors) if tracked else None,
            "outage_stop_s": max(self._stop_delays, default=None),
            "outage_restart_s": max(self._restart_delays, default=None),
        }
        return {name: round(value, 4) for name, value in figures.items() if value is not None}

    def status(self) -> Status:
        """An error is a danger to people."""
        figures = self.figures()
        level, text = Severity.OK, f"leak {figures['leak']:.2%}, background kept {figures['background_kept']:.1%}"
        if self._frames_too_close:
            level, text = Severity.ERROR, f"the robot drove towards a person within {TOO_CLOSE_M} m"
        elif figures.get("outage_stop_s", 0) > STOP_WITHIN_S:
            level, text = Severity.ERROR, f"the robot drove on for {figures['outage_stop_s']:.1f} s without seeing"
        elif not self._pixels["background"]:
            level, text = Severity.WARN, "waiting for masks"
        elif figures["leak"] > self.leak_budget:
            level = Severity.WARN
        return Status(level, text, {name: str(value) for name, value in figures.items()})
