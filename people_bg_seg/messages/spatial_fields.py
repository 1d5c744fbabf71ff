"""The fields of the messages that say where people are. Each is None when we could not tell."""

import dataclasses
import math

import numpy as np

from people_bg_seg.imaging.arrays import Doubles, Floats
from people_bg_seg.messages.fields import UPRIGHT, Fields, bytes_of, detection, named
from people_bg_seg.messages.frames import Frame
from people_bg_seg.results import Detection3D, Track

_FLOAT32, _INFRARED = 7, 1
_ARROW, _CUBE, _TEXT, _DELETE_ALL = 0, 1, 9, 3
_THINNEST_M = 0.05
_SLOWEST_ARROW_M_S = 0.1
_TRACK_FIELDS = "x", "y", "z", "vx", "vy", "vz", "id", "score"
_LIFETIME = {"nanosec": 500_000_000}
_VIOLET, _YELLOW = {"r": 0.8, "b": 1.0, "a": 0.4}, {"r": 1.0, "g": 0.85, "a": 1.0}


def people_points(frame: Frame) -> Fields | None:
    if (points := frame.result.people_points) is None:
        return None
    if frame.own_from_optical is not None:
        points = points @ frame.own_from_optical[:3, :3].T.astype(np.float32)
    return cloud(frame.header, points)


def cloud(header: Fields, rows: Floats, names: tuple[str, ...] = _TRACK_FIELDS[:3]) -> Fields:
    columns = [{"name": name, "offset": 4 * n, "datatype": _FLOAT32, "count": 1} for n, name in enumerate(names)]
    layout = {"height": 1, "width": len(rows), "point_step": 4 * len(names), "row_step": rows.nbytes, "is_dense": True}
    return {"header": header, "fields": columns, **layout, "data": bytes_of(rows)}


def tracks(frame: Frame) -> Fields | None:
    if frame.fixed_header is None or (found := frame.result.tracks) is None:
        return None
    rows = np.array([(*one.position, *one.velocity, one.id, one.score) for one in found], np.float32)
    return cloud(frame.fixed_header, rows.reshape(-1, len(_TRACK_FIELDS)), _TRACK_FIELDS)


def people_scan(frame: Frame) -> Fields | None:
    if frame.base_header is None or (scan := frame.result.scan) is None:
        return None
    angle_max = scan.angle_min + (len(scan.ranges) - 1) * scan.angle_increment
    limits = {name: float(getattr(scan, name)) for name in ("angle_min", "angle_increment", "range_min", "range_max")}
    return {"header": frame.base_header, **limits, "angle_max": float(angle_max), "ranges": scan.ranges}


def nearest_person(frame: Frame) -> Fields | None:
    """A Range's cone lies about the x axis, so it is made wide enough to hold the camera's view."""
    if not (scan := people_scan(frame)):
        return None
    return {
        "header": scan["header"],
        "radiation_type": _INFRARED,
        "field_of_view": min(2 * max(-scan["angle_min"], scan["angle_max"]), math.tau),
        "min_range": scan["range_min"],
        "max_range": scan["range_max"],
        # Nav2 takes +inf for a broken sensor.
        "range": float(scan["ranges"].min(initial=scan["range_max"])),
    }


def detections_3d(frame: Frame) -> Fields | None:
    if (boxes := _boxes(frame)) is None:
        return None
    poses = [_pose(one.centre) for one in boxes]
    listed = [
        detection(frame.header, one, {"center": pose, "size": _size(one)}, pose)
        for one, pose in zip(boxes, poses, strict=True)
    ]
    return {"header": frame.header, "detections": listed}


def markers(frame: Frame) -> Fields | None:
    boxes, followed = _boxes(frame), frame.result.tracks
    if boxes is None and followed is None:
        return None
    look = {"header": frame.header, "ns": "people", "type": _CUBE, "color": _VIOLET, "lifetime": _LIFETIME}
    shown = [{"id": n, "pose": _pose(one.centre), "scale": _size(one), **look} for n, one in enumerate(boxes or [])]
    shown += [marker for track in followed or [] for marker in _track_markers(frame.fixed_header, track)]
    return {"markers": [{"header": frame.header, "action": _DELETE_ALL}, *shown]}


def _track_markers(header: Fields | None, track: Track) -> list[Fields]:
    """Its id and speed above its head, and an arrow to where it will be in a second."""
    look = {"header": header, "id": track.id, "color": _YELLOW, "lifetime": _LIFETIME}
    (x, y, z), speed = track.position, math.hypot(*track.velocity)
    label = {"ns": "ids", "type": _TEXT, "text": f"#{track.id} {speed:.1f} m/s", "scale": {"z": 0.2}}
    shown = [{**look, **label, "pose": _pose((x, y, z + track.size[2] / 2 + 0.2))}]
    if speed >= _SLOWEST_ARROW_M_S:
        ends = [named("xyz", track.position), named("xyz", np.add(track.position, track.velocity))]
        arrow = {"ns": "velocities", "type": _ARROW, "points": ends, "scale": {"x": 0.05, "y": 0.12}}
        shown.append({**look, **arrow, "pose": {"orientation": UPRIGHT}})
    return shown


def _boxes(frame: Frame) -> list[Detection3D] | None:
    boxes = frame.result.detections_3d
    if boxes is None or frame.own_from_optical is None:
        return boxes
    turn: Doubles = frame.own_from_optical[:3, :3]
    return [
        dataclasses.replace(one, centre=tuple(turn @ one.centre), size=tuple(abs(turn @ one.size))) for one in boxes
    ]


def _pose(position: tuple[float, ...]) -> Fields:
    return {"position": named("xyz", position), "orientation": UPRIGHT}


def _size(box: Detection3D) -> Fields:
    return named("xyz", (max(side, _THINNEST_M) for side in box.size))
