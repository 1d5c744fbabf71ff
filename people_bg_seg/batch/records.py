"""What `detections.jsonl` says of a frame."""

from collections.abc import Iterable
from typing import Any

from people_bg_seg.messages.frames import Frame
from people_bg_seg.results import Detection, Result


def frame_record(result: Result, *, bow: bool) -> dict[str, Any]:
    record = {"blind": result.blind, "detections": None if result.blind else _listed(result.detections)}
    if bow:
        record["bow_detections"] = None if result.blind else _listed(result.bow_detections)
    return record


def cloud_record(frame: Frame) -> dict[str, Any]:
    """Positions are in the optical frame."""
    points, boxes, problem = frame.result.people_points, frame.result.detections_3d, frame.cloud_problem
    if points is None or boxes is None:
        withheld = {"withheld": problem and problem.text, "fault": problem and problem.fault.name}
        return {"points": None, "detections_3d": None, **withheld}
    listed = [
        {
            "centre": _metres(one.centre),
            "size": _metres(one.size),
            "score": round(one.score, 4),
            "track_id": one.track_id,
        }
        for one in boxes
    ]
    return {"points": len(points), "detections_3d": listed, "withheld": None, "fault": None}


def tracks_record(result: Result) -> dict[str, Any]:
    tracks = [
        {
            "id": one.id,
            "position": _metres(one.position),
            "velocity": _metres(one.velocity),
            "score": round(one.score, 4),
        }
        for one in result.tracks or []
    ]
    nearest = None if result.scan is None else round(float(result.scan.ranges.min(initial=result.scan.range_max)), 3)
    return {"tracks": None if result.tracks is None else tracks, "nearest_person_m": nearest}


def _metres(values: Iterable[float]) -> list[float]:
    return [round(float(value), 3) for value in values]


def _listed(detections: list[Detection]) -> list[dict[str, object]]:
    return [
        {"box": [round(value, 1) for value in one.box], "score": round(one.score, 4)}
        | ({"track_id": one.track_id} if one.track_id else {})
        for one in detections
    ]
