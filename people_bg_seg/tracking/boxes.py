"""Identities in the image: boxes follow each other by their motion, their size and their appearance."""

import itertools
import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Boxes, Doubles, Floats, Levels, Pixels, Records
from people_bg_seg.imaging.boxes import areas, intersections
from people_bg_seg.results import Detection, Tracklet
from people_bg_seg.tracking.appearance import FEATURES, appearances, blended, unlike_odds
from people_bg_seg.tracking.matching import best_pairs
from people_bg_seg.tracking.motion import Flow, image_shifts

WEAK_SCORE = 0.15  # a box this weak can continue a track, but cannot start one
KEEP_S = 4.0
_HEAD = 0.25  # a box with less than this share of another's area, that touches it, may be its head
_NESTED, _TOUCHING = 0.7, 0.3  # shares of a box that lie in another

# Matching adds up log odds against a pair being one person, and leaves them apart from `_GATE` on.
_GATE, _WEAK_BOX, _WALKED_OUT = 7.5, 3.0, 5.0
_UNLIKE_AT_ONCE = 2.5  # the most that looks count from one frame to the next, since a turn can change them wholly
# How far a box strays from where it is expected, in its own sizes: at once, in a second, and more while it is new.
_SPREAD, _SPREAD_IN_1_S, _SPREAD_WHILE_NEW, _SPREAD_POWER = 0.13, 0.35, 0.6, 0.6
_TYPICAL_SPREAD, _SIZE_SPREAD = 0.2, (0.3, 0.2)
_VELOCITY_S, _KEEPS_WALKING_S = 0.3, 1.5  # the time over which a velocity is smoothed, and over which it fades
_SIZE_GAIN, _APPEARANCE_GAIN, _SCORE_RISE, _SCORE_FALL = 0.4, 0.1, 0.5, 0.15

_TRACK = np.dtype(
    [
        ("key", np.int64),
        ("id", np.int64),
        ("centre", float, 2),  # in pixels: where it was last seen, moved with the camera since
        ("size", float, 2),
        ("velocity", float, 2),  # in pixels a second, without the camera's own motion
        ("score", float),
        ("seen_at", float),
        ("hits", np.int64),
        ("appearance", np.float32, FEATURES),
    ]
)


@dataclass(frozen=True)
class _FrameBoxes:
    corners: Boxes
    centres: Doubles
    sizes: Doubles
    scores: Doubles
    looks: Floats
    clarity: Doubles  # how far its colours are one person's, from 0 to 1

    @classmethod
    def of(cls, image: Pixels, levels: Levels, found: list[Detection], min_score: float) -> "_FrameBoxes":
        """A second box on a person is mostly their head, or their outline again, so it must be surer to count."""
        boxes = np.array([detection.box for detection in found], float).reshape(-1, 4)
        scores, sizes = np.array([detection.score for detection in found], float), areas(boxes)
        shared = intersections(boxes[:, None], boxes)
        nested = shared > _NESTED * np.minimum(sizes[:, None], sizes)
        nested |= (shared > _TOUCHING * sizes[:, None]) & (sizes[:, None] < _HEAD * sizes)
        nested &= scores > scores[:, None]
        wanted = (scores >= (1 + min_score) / 2) | ~nested.any(axis=1)
        alone = ((shared > _TOUCHING * sizes[:, None]) & wanted & (scores >= min_score)).sum(axis=1) <= 1
        boxes, clarity = boxes[wanted], (alone * scores)[wanted]
        centres, spans = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        return cls(boxes, centres, spans, scores[wanted], appearances(image, levels, boxes), clarity)


class BoxTracker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tracks: Records = np.zeros(0, _TRACK)
        self._stamp = 0.0
        self._ids = itertools.count(1)

    def new_id(self) -> int:
        """Identities are never used again."""
        return next(self._ids)

    def rename(self, ids: dict[int, int]) -> None:
        """Give the tracklets with these keys the ids that their places in the world showed them to have."""
        with self._lock:
            tracks = self._tracks
            for key, id_ in ids.items():
                own = tracks["key"] == key
                if own.any():
                    tracks["id"][tracks["id"] == id_] = tracks["id"][own][0]
                    tracks["id"][own] = id_

    def identify(
        self, image: Pixels, levels: Levels, stamp: float, flow: Flow | None, found: list[Detection], min_score: float
    ) -> tuple[list[Detection], list[Tracklet]]:
        """The boxes that reach `min_score`, alone or with their track's help, best first. `flow` None starts afresh."""
        boxes = _FrameBoxes.of(image, levels, found, min_score)
        with self._lock:
            tracks = self._tracks[(stamp - self._tracks["seen_at"] <= KEEP_S) & (flow is not None)]
            rows = columns = np.zeros(0, np.intp)
            if flow is not None and len(tracks):
                camera, own = image_shifts(flow, levels.shape, boxes.centres)
                tracks["centre"] += camera
                rows, columns = best_pairs(_costs(boxes, own - camera, tracks, stamp, self._stamp, levels.shape))
                tracks[columns] = _corrected(tracks[columns], boxes, rows, stamp)
            starts = boxes.scores >= min_score
            starts[rows] = False
            if starts.any():
                new = np.flatnonzero(starts)
                rows, columns = np.append(rows, new), np.append(columns, len(tracks) + np.arange(len(new)))
                tracks = np.concatenate([tracks, self._started(boxes, new, stamp)])
            self._tracks, self._stamp = tracks, stamp
            ids, keys, usual_scores = (tracks[name][columns].tolist() for name in ("id", "key", "score"))
        corners, own_scores = boxes.corners[rows].tolist(), boxes.scores[rows].tolist()
        scores = [own if own >= min_score else usual for own, usual in zip(own_scores, usual_scores, strict=True)]
        order = sorted((n for n in range(len(rows)) if scores[n] >= min_score), key=lambda n: -scores[n])
        return (
            [Detection(tuple(corners[n]), scores[n], ids[n]) for n in order],
            [Tracklet(keys[n], boxes.looks[rows[n]]) for n in order],
        )

    def _started(self, boxes: _FrameBoxes, rows: NDArray[np.intp], stamp: float) -> Records:
        new: Records = np.zeros(len(rows), _TRACK)
        new["key"] = new["id"] = [self.new_id() for _ in rows]
        new["centre"], new["size"], new["score"] = boxes.centres[rows], boxes.sizes[rows], boxes.scores[rows]
        new["seen_at"], new["hits"], new["appearance"] = stamp, 1, boxes.looks[rows]
        return new


def _costs(
    boxes: _FrameBoxes, flowed: Doubles, tracks: Records, stamp: float, last_stamp: float, shape: tuple[int, ...]
) -> Doubles:
    """(boxes, tracks), and negative where the two may be one person. `flowed` is each box's own optical flow."""
    unseen_s, just_seen = stamp - tracks["seen_at"], tracks["seen_at"] >= last_stamp
    walked = tracks["velocity"] * (_KEEPS_WALKING_S * -np.expm1(-unseen_s / _KEEPS_WALKING_S))[:, None]
    spread = _SPREAD + (_SPREAD_IN_1_S + _SPREAD_WHILE_NEW / tracks["hits"]) * unseen_s**_SPREAD_POWER
    variance = spread**2 * np.maximum(boxes.sizes.prod(axis=1)[:, None], tracks["size"].prod(axis=1))
    moves = boxes.centres[:, None] - tracks["centre"]
    # Less likely than walking on, someone just seen may have gone where the flow says, and someone hidden have stopped.
    otherwise = ((moves - flowed[:, None] * just_seen[:, None]) ** 2).sum(axis=2) + variance
    place = 2.5 * np.log1p(np.minimum(((moves - walked) ** 2).sum(axis=2), otherwise) / (3 * variance))
    size = np.log1p((np.log(boxes.sizes[:, None] / tracks["size"]) / _SIZE_SPREAD) ** 2).sum(axis=2) / 2
    looks = np.minimum(unlike_odds(boxes.looks, tracks["appearance"]), np.where(just_seen, _UNLIKE_AT_ONCE, np.inf))
    ahead, margin = tracks["centre"] + walked, tracks["size"] / 4
    gone = ((ahead < margin) | (ahead > shape[::-1] - margin)).any(axis=1) & ~just_seen
    of_track = 2 * np.log(spread / _TYPICAL_SPREAD) + _WALKED_OUT * gone - _GATE
    return place + size + looks + of_track + _WEAK_BOX * (1 - boxes.scores[:, None])


def _corrected(tracks: Records, boxes: _FrameBoxes, rows: NDArray[np.intp], stamp: float) -> Records:
    """While a track is young, each of its values is the plain mean of what was seen."""
    centres, scores, young = boxes.centres[rows], boxes.scores[rows], 1 / (1 + tracks["hits"])
    unseen_s = np.maximum(stamp - tracks["seen_at"], 0.02)[:, None]
    gain = np.maximum(1 / tracks["hits"][:, None], unseen_s / (unseen_s + _VELOCITY_S))
    tracks["velocity"] += gain * ((centres - tracks["centre"]) / unseen_s - tracks["velocity"])
    tracks["size"] += _SIZE_GAIN * (boxes.sizes[rows] - tracks["size"])
    change = scores - tracks["score"]
    tracks["score"] += change * np.where(change > 0, _SCORE_RISE, np.maximum(_SCORE_FALL, young))
    share = np.maximum(_APPEARANCE_GAIN * boxes.clarity[rows], young)
    tracks["appearance"] = blended(tracks["appearance"], boxes.looks[rows], share)
    tracks["centre"], tracks["seen_at"], tracks["hits"] = centres, stamp, tracks["hits"] + 1
    return tracks
