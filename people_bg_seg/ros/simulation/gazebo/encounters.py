"""The seeded plan of a run: where the robot is placed for each encounter, and what it meets."""

import itertools
import math
import random
from dataclasses import dataclass
from enum import Enum

import numpy as np

from people_bg_seg.ros.simulation.score import Vector

FRAME_NS = 100_000_000
FRAME_S = FRAME_NS / 1e9
PAUSE_S = 0.5  # before each encounter, while the robot and the people are placed
BAY_M, BAYS = 4.0, 4  # the hall's furniture repeats at this distance, and each encounter starts in one bay
OUTAGE_S = 1.6, 2.8  # the lens is covered, or the camera silent, after the first of these moments until the second
_AISLE_M = 2.3  # half the width that is free of furniture


class EncounterKind(Enum):
    CROSS = "crosses"
    APPROACH = "walks at the robot"
    STAND = "stands"
    LIE = "lies on the floor"
    COVER = "a box covers the lens"
    SILENCE = "the camera stops"
    TOO_NEAR = "inside the near clip"


_SECONDS = {
    EncounterKind.CROSS: 4.0,
    EncounterKind.APPROACH: 4.5,
    EncounterKind.STAND: 5.0,
    EncounterKind.LIE: 4.0,
    EncounterKind.TOO_NEAR: 3.5,
}
_ORDER = [*EncounterKind, EncounterKind.CROSS, EncounterKind.APPROACH, EncounterKind.STAND, EncounterKind.LIE]


@dataclass(frozen=True)
class Actor:
    """Walks straight from each waypoint to the next. A waypoint is (seconds, x, y), in the run's time and the hall."""

    waypoints: list[tuple[float, float, float]]
    heading: float  # until they first move
    lying: bool = False

    def position(self, seconds: float) -> Vector:
        times, xs, ys = zip(*self.waypoints, strict=True)
        return np.array([np.interp(seconds, times, xs), np.interp(seconds, times, ys)])

    def velocity(self, seconds: float) -> Vector:
        return (self.position(seconds) - self.position(seconds - FRAME_S)) / FRAME_S


@dataclass(frozen=True)
class Encounter:
    kind: EncounterKind
    start_s: float
    end_s: float
    robot: tuple[float, float]  # it faces along x
    people: list[Actor]

    def in_outage(self, seconds: float) -> bool:
        return (
            self.kind in (EncounterKind.COVER, EncounterKind.SILENCE)
            and OUTAGE_S[0] < round(seconds - self.start_s, 3) <= OUTAGE_S[1]
        )


def plan(count: int, seed: int) -> list[Encounter]:
    """Every kind comes once in the first seven. A longer plan of the same seed starts with the same encounters."""
    chance, encounters, end_s = random.Random(seed), [], 0.0
    for number, kind in zip(range(count), itertools.cycle(_ORDER)):
        start_s = end_s + PAUSE_S
        end_s = start_s + _SECONDS.get(kind, 4.0)
        x, y = BAY_M * ((seed - number) % BAYS), chance.uniform(-0.3, 0.3)
        people = [
            Actor([(start_s + at, x + ahead, y + left) for at, ahead, left in one.waypoints], one.heading, one.lying)
            for one in _people(kind, chance)
        ]
        encounters.append(Encounter(kind, start_s, end_s, (x, y), people))
    return encounters


def encounter_at(encounters: list[Encounter], seconds: float) -> Encounter | None:
    """None in the pauses."""
    return next((one for one in encounters if one.start_s <= round(seconds, 3) < one.end_s), None)


def _people(kind: EncounterKind, chance: random.Random) -> list[Actor]:
    """Relative to the encounter's start and to the robot's place then."""
    side, speed, left = chance.choice((-1, 1)), chance.uniform(0.9, 1.4), chance.uniform(-0.3, 0.3)
    heading, aside = chance.uniform(-math.pi, math.pi), side * _AISLE_M

    def walk(*stops: tuple[float, float, float], facing: float = heading) -> Actor:
        """Each stop is (ahead, left, seconds of standing there)."""
        waypoints, seconds = [], 0.0
        for before, (x, y, rest_s) in zip((stops[0], *stops), stops, strict=False):
            seconds += math.hypot(x - before[0], y - before[1]) / speed
            waypoints += [(seconds, x, y), (seconds + rest_s, x, y)]
            seconds += rest_s
        return Actor(waypoints, facing)

    bystander = walk((chance.uniform(6.3, 7.3), -aside, 0), (chance.uniform(6.3, 7.3), aside, 0))
    match kind:
        case EncounterKind.CROSS:
            return [walk((chance.uniform(2.5, 3.1), -aside, 0), (chance.uniform(2.5, 3.1), aside, 0)), bystander]
        case EncounterKind.APPROACH:  # until the robot, which should have stopped by then, is about half a metre away
            return [walk((chance.uniform(4.0, 4.5), left, 0), (1.45, left / 2, 0.2), (2.6, aside, 0))]
        case EncounterKind.STAND:
            ahead = chance.uniform(2.8, 3.2)
            return [walk((ahead, left, 3.0), (ahead, aside, 0)), bystander]
        case EncounterKind.LIE:
            return [Actor([(0, chance.uniform(3.0, 3.3), left)], heading, lying=True)]
        case EncounterKind.TOO_NEAR:
            return [walk((0.35, left / 3, 1.5), (1.0, aside, 0), facing=math.pi)]
    return []
