"""A frame of the run's video: the camera with the mask, beside a view from above."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.drawing import tint, write_label
from people_bg_seg.imaging.overlay import PERSON_BGR
from people_bg_seg.ros.simulation.gazebo.hall import CAMERA_AT, FIELD_OF_VIEW, HEIGHT, WIDTH
from people_bg_seg.ros.simulation.gazebo.referee import JudgedFrame

_MAP_WIDTH, _PX_PER_M, _ROBOT_PX = 400, 58, (200, 440)
_PAPER, _GRID, _FURNITURE, _INK = (245, 245, 245), (222, 222, 222), (165, 165, 165), (60, 60, 60)
_TRUTH, _TRACK, _GO, _STOP = (70, 160, 40), (220, 120, 0), (0, 140, 240), (40, 40, 220)


def draw_frame(frame: JudgedFrame) -> Pixels:
    camera = np.zeros((HEIGHT, WIDTH, 3), np.uint8) if frame.image is None else frame.image.copy()
    if frame.background is not None:
        tint(camera, ~frame.background, PERSON_BGR)
    write_label(camera, f"{frame.moment.seconds:.1f} s: {frame.encounter.kind.value}", 0, 0)
    return np.hstack([camera, _from_above(frame)])


def _from_above(frame: JudgedFrame) -> Pixels:
    """The robot is at the bottom, and looks up."""
    picture = np.empty((HEIGHT, _MAP_WIDTH, 3), np.uint8)
    cv2.rectangle(picture, (0, 0), (_MAP_WIDTH, HEIGHT), _PAPER, -1)
    for metres in range(1, 8):
        cv2.circle(picture, _ROBOT_PX, metres * _PX_PER_M, _GRID, 1, cv2.LINE_AA)
    if frame.depth is not None:
        _dots(picture, _obstacles(frame.depth), _FURNITURE)
    cos, sin = np.cos(frame.heading), np.sin(frame.heading)

    def pixel(x: float, y: float) -> list[int]:
        return _pixels((np.array([x, y]) - frame.position) @ [[cos, -sin], [sin, cos]]).tolist()

    for person in frame.moment.people:
        cv2.circle(picture, pixel(*person.position), round(0.3 * _PX_PER_M), _TRUTH, 2, cv2.LINE_AA)
    if frame.scan is not None:
        ranges = np.asarray(frame.scan.ranges)
        angles = frame.scan.angle_min + frame.scan.angle_increment * np.arange(len(ranges))
        _dots(picture, (ranges * [np.cos(angles), np.sin(angles)]).T[np.isfinite(ranges)], PERSON_BGR)
    for track in () if frame.tracks is None else frame.tracks:
        at, in_a_second = pixel(track["x"], track["y"]), pixel(track["x"] + track["vx"], track["y"] + track["vy"])
        cv2.circle(picture, at, 5, _TRACK, -1, cv2.LINE_AA)
        cv2.arrowedLine(picture, at, in_a_second, _TRACK, 2, cv2.LINE_AA, tipLength=0.2)
        _write(picture, f"#{int(track['id'])}", (at[0] + 18, at[1] - 12), _TRACK)

    colour = _GO if frame.moment.command_m_s else _STOP
    cv2.circle(picture, _ROBOT_PX, round(0.2 * _PX_PER_M), colour, -1, cv2.LINE_AA)
    state = "no scan" if frame.scan is None else ""
    _write(picture, f"{abs(frame.moment.speed_m_s):.2f} m/s  {state}", (_ROBOT_PX[0] + 20, _ROBOT_PX[1] + 20), _INK)
    for row, (name, ink) in enumerate({"truth": _TRUTH, "track": _TRACK, "scan": PERSON_BGR}.items()):
        _write(picture, name, (8, HEIGHT - 50 + 20 * row), ink)
    return picture


def _obstacles(depth: NDArray[np.float32]) -> NDArray[np.float64]:
    """What the camera sees above the floor, as (ahead, left) of the robot."""
    rows, columns = np.mgrid[:HEIGHT:12, :WIDTH:3]
    ahead, focal_px = np.nan_to_num(depth[rows, columns], posinf=0, neginf=0), WIDTH / 2 / np.tan(FIELD_OF_VIEW / 2)
    standing = (ahead > 0) & (CAMERA_AT[2] + (HEIGHT / 2 - rows) * ahead / focal_px > 0.1)
    return np.column_stack([ahead[standing] + CAMERA_AT[0], ((WIDTH / 2 - columns) * ahead / focal_px)[standing]])


def _pixels(points: ArrayLike) -> NDArray[np.int_]:
    return np.rint(_ROBOT_PX - _PX_PER_M * np.asarray(points)[..., ::-1]).astype(int)


def _dots(picture: Pixels, points: NDArray[np.float64], colour: tuple[int, int, int]) -> None:
    x, y = _pixels(points).T
    inside = (x >= 0) & (x < _MAP_WIDTH - 1) & (y >= 0) & (y < HEIGHT - 1)
    for right, down in np.ndindex(2, 2):
        picture[y[inside] + down, x[inside] + right] = colour


def _write(picture: Pixels, text: str, at: tuple[int, int], colour: tuple[int, int, int]) -> None:
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.55, colour, 1, cv2.LINE_AA)
