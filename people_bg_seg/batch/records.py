"""What `detections.jsonl` says of a frame."""

from typing import Any

from people_bg_seg.results import Detection, Result


def frame_record(result: Result, *, bow: bool) -> dict[str, Any]:
    record = {"blind": result.blind, "detections": None if result.blind else _listed(result.detections)}
    if bow:
        record["bow_detections"] = None if result.blind else _listed(result.bow_detections)
    return record


def _listed(detections: list[Detection]) -> list[dict[str, object]]:
    return [
        {"box": [round(value, 1) for value in one.box], "score": round(one.score, 4)}
        | ({"track_id": one.track_id} if one.track_id else {})
        for one in detections
    ]
