"""The Gazebo world for a plan of encounters. It runs by itself, under our own stepper or under `gz sim`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jinja2

from people_bg_seg.ros.simulation.gazebo import encounters as planning
from people_bg_seg.ros.simulation.gazebo.encounters import FRAME_NS, FRAME_S, PAUSE_S, Actor, Encounter, EncounterKind
from people_bg_seg.ros.simulation.gazebo.installation import media
from people_bg_seg.ros.simulation.robot import CAMERA_FRAME

CAMERA_AT = 0.1, 0.0, 0.6  # in the base frame
WIDTH, HEIGHT, FIELD_OF_VIEW = 640, 480, math.radians(70)
NEAR_CLIP_M = 0.3
STEP_S = 0.01
TOPIC_LIST = Path(__file__).with_name("topics.yaml")
_HIPS_M, _LYING_HIPS_M = 1.0, 0.2
_TURN_PER_FRAME = 0.8
_COVER_TRAVEL_M = 0.16

Waypoint = tuple[float, tuple[float, ...]]  # seconds, and x y z roll pitch yaw


class Cue(NamedTuple):
    """A message that Gazebo must get at this time."""

    time_ns: int
    name: str
    kind: str
    text: str  # in protobuf's text format
    is_service: bool = False


def cues(encounters: list[Encounter]) -> Iterator[Cue]:
    for encounter in encounters:
        start_ns, (x, y) = round(encounter.start_s / FRAME_S) * FRAME_NS, encounter.robot
        place = f"name: 'robot' position {{x: {x} y: {y}}} orientation {{w: 1}}"
        for frames_early in (3, 2, 1):  # a world that runs freely drops a call now and then
            yield Cue(start_ns - frames_early * FRAME_NS, "/world/hall/set_pose", "gz.msgs.Pose", place, True)
        if encounter.kind is EncounterKind.COVER:
            for seconds, lowered_m in zip(planning.OUTAGE_S, (_COVER_TRAVEL_M, 0), strict=True):
                yield Cue(start_ns + round(seconds * 1e9), "/cover", "gz.msgs.Double", f"data: {lowered_m}")


def write_world(encounters: list[Encounter], path: Path, *, free_running: bool) -> Path:
    """A world that runs freely keeps to the wall clock, and gives itself its cues."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    world = templates.get_template("hall.sdf").render(
        media=media(),
        encounters=encounters,
        scripts=[list(_script(encounters, role)) for role in range(max(len(one.people) for one in encounters))],
        cues=cues(encounters) if free_running else [],
        plan=planning,
        camera={
            "at": CAMERA_AT,
            "frame": CAMERA_FRAME,
            "view": FIELD_OF_VIEW,
            "size": (WIDTH, HEIGHT),
            "near": NEAR_CLIP_M,
        },
        step_s=STEP_S,
        free_running=free_running,
    )
    path.write_text(world, encoding="utf-8")
    return path


def _script(encounters: list[Encounter], role: int) -> Iterator[Waypoint]:
    """One actor plays a role in every encounter. Gazebo rounds off the path, so each frame gets a waypoint."""
    for encounter in encounters:
        frames = range(round((encounter.start_s - PAUSE_S) / FRAME_S), round(encounter.end_s / FRAME_S))
        moments = [round(frame * FRAME_S, 3) for frame in frames]
        if role < len(encounter.people):
            yield from _poses(encounter.people[role], moments)
        else:
            yield from ((seconds, (-5, 0, _HIPS_M, 0, 0, 0)) for seconds in (moments[0], moments[-1]))


def _poses(person: Actor, moments: list[float]) -> Iterator[Waypoint]:
    heading = person.heading
    for seconds in moments:
        along_x, along_y = person.velocity(seconds + 3 * FRAME_S)  # people turn before they set off
        if along_x or along_y:
            turn = math.remainder(math.atan2(along_y, along_x) - heading, math.tau)
            heading += max(-_TURN_PER_FRAME, min(turn, _TURN_PER_FRAME))
        height, roll = (_LYING_HIPS_M, math.pi / 2) if person.lying else (_HIPS_M, 0)
        yield seconds, (*person.position(seconds), height, roll, 0, heading)
