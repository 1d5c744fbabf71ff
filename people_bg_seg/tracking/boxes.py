"""Identities in the image: boxes follow each other by their motion and their appearance."""

import itertools
import threading

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import BoolMask, Boxes, Doubles, Floats, Levels, Pixels, Records
from people_bg_seg.imaging.boxes import areas, intersections
from people_bg_seg.results import Detection, Tracklet
from people_bg_seg.tracking.appearance import FEATURES, appearances, blended, unlikeness
from people_bg_seg.tracking.matching import best_pairs
from people_bg_seg.tracking.motion import Flow, image_shifts

WEAK_SCORE = 0.15  # a box this weak can continue a track, but cannot start one
KEEP_S = 3.0
P = {
    "gate": 7.0,
    "app": 10.0,
    "s0": 0.1,
    "s1": 0.35,
    "new": 1.0,
    "size": 0.2,
    "weak": 2.0,
    "gain": 0.3,
    "lost": 1.0,
    "ablend": 0.2,
    "dup": 0.7,
    "sc": 0.35,
    "pg": 0.8,
}

_TRACK = np.dtype(
    [
        ("key", np.int64),
        ("id", np.int64),
        ("centre", float, 2),  # in pixels, moved on to the latest frame
        ("size", float, 2),
        ("velocity", float, 2),  # in pixels a second, without the camera's own motion
        ("score", float),
        ("seen_at", float),
        ("hits", np.int64),
        ("appearance", np.float32, FEATURES),
    ]
)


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
        boxes = np.array([detection.box for detection in found], float).reshape(-1, 4)
        scores = np.array([detection.score for detection in found], float)
        wanted = (scores >= min_score) | ~_pieces_of_better(boxes, scores)
        boxes, scores = boxes[wanted], scores[wanted]
        looks = appearances(image, levels, boxes)
        centres, sizes = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
        with self._lock:
            tracks = self._tracks[stamp - self._tracks["seen_at"] <= KEEP_S][: 0 if flow is None else None]
            elapsed, self._stamp = stamp - self._stamp, stamp
            rows = columns = np.zeros(0, np.intp)
            if flow is not None and len(tracks):
                camera, own = image_shifts(flow, levels.shape, centres)
                coasting = tracks["velocity"] * elapsed
                tracks["centre"] += camera + coasting
                misses = centres[:, None] - tracks["centre"]
                # A box may also have come from where the flow says, however its owner moved before.
                by_flow = misses + coasting + camera - own[:, None]
                costs = _costs(tracks, stamp, elapsed, misses, by_flow, sizes, looks)
                rows, columns = best_pairs(costs + P["weak"] * (1 - scores[:, None]))
                _correct(tracks, columns, stamp, misses[rows, columns], sizes[rows], scores[rows], looks[rows])
            starts = scores >= min_score
            starts[rows] = False
            born = np.zeros(np.count_nonzero(starts), _TRACK)
            born["key"] = born["id"] = [self.new_id() for _ in born]
            born["centre"], born["size"], born["score"] = centres[starts], sizes[starts], scores[starts]
            born["seen_at"], born["hits"], born["appearance"] = stamp, 1, looks[starts]
            rows, columns = (
                np.append(rows, np.flatnonzero(starts)),
                np.append(columns, len(tracks) + np.arange(len(born))),
            )
            self._tracks = np.concatenate([tracks, born]) if len(born) else tracks
            seen = self._tracks[columns]
        scores = np.maximum(scores[rows], seen["score"] * (scores[rows] < min_score))
        order = [n for n in np.argsort(-scores, kind="stable").tolist() if scores[n] >= min_score]
        corners, scored, ids, keys = boxes[rows].tolist(), scores.tolist(), seen["id"].tolist(), seen["key"].tolist()
        return (
            [Detection(tuple(corners[n]), scored[n], ids[n]) for n in order],
            [Tracklet(keys[n], looks[rows[n]]) for n in order],
        )


def _pieces_of_better(boxes: Boxes, scores: Doubles) -> BoolMask:
    inside = intersections(boxes[:, None], boxes) > P["dup"] * np.minimum(areas(boxes)[:, None], areas(boxes))
    return (inside & (scores > scores[:, None])).any(axis=1)


def _costs(
    tracks: Records,
    stamp: float,
    elapsed: float,
    misses: Doubles,
    by_flow: Doubles,
    sizes: Doubles,
    looks: Floats,
) -> Doubles:
    """(boxes, tracks): roughly the negative log odds that they are one person."""
    unseen_s = stamp - tracks["seen_at"]
    scale = np.sqrt(np.maximum(sizes.prod(axis=1)[:, None], tracks["size"].prod(axis=1)))
    spread = (
        P["s0"] + (P["s1"] + P["new"] / tracks["hits"]) * np.minimum(unseen_s, 1) ** 0.5 * unseen_s.clip(0, 3) ** 0.25
    )
    squared = (misses**2).sum(axis=2)
    squared = np.where(unseen_s <= elapsed, np.minimum(squared, (by_flow**2).sum(axis=2)), squared)
    place = 2.5 * np.log1p(squared / (3 * (spread * scale) ** 2)) + 2 * np.log(spread / 0.2)
    shape = np.log1p((np.log(sizes[:, None] / tracks["size"]) / (P["size"] * np.array([1.5, 1]))) ** 2).sum(axis=2) / 2
    return place + shape + P["app"] * unlikeness(looks, tracks["appearance"]) - P["gate"] - 2


def _correct(
    tracks: Records,
    columns: NDArray[np.intp],
    stamp: float,
    misses: Doubles,
    sizes: Doubles,
    scores: Doubles,
    looks: Floats,
) -> None:
    seen = tracks[columns]
    unseen_s = np.maximum(stamp - seen["seen_at"], 0.02)[:, None]
    gain = np.maximum(1 / seen["hits"][:, None], unseen_s / (unseen_s + P["gain"]))
    seen["velocity"] += gain * misses / unseen_s
    seen["centre"] += misses
    seen["size"] += 0.5 * (sizes - seen["size"])
    seen["score"] += P["sc"] * (scores - seen["score"])
    seen["appearance"] = blended(seen["appearance"], looks, P["ablend"])
    seen["seen_at"], seen["hits"] = stamp, seen["hits"] + 1
    tracks[columns] = seen
