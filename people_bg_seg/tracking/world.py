"""A constant-velocity Kalman filter for each person, on the floor of the fixed frame."""

import threading
from collections.abc import Callable

import numpy as np

from people_bg_seg.imaging.arrays import Doubles, Records
from people_bg_seg.results import Detection, Sightings, Track, Tracklet
from people_bg_seg.tracking.appearance import FEATURES, blended, unlikeness
from people_bg_seg.tracking.boxes import KEEP_S
from people_bg_seg.tracking.matching import best_pairs

W = {"q": 0.3, "v0": 1.0, "gate": 6.0, "same": 5.0, "app": 8.0, "slack": 0.1, "fast": 1.0, "jump": 25}
_COAST_S, _MIN_HITS = 1.0, 3  # a hidden person's track is still reported for this long, if it was seen this often
_NO_KEY = 0

_TRACK = np.dtype(
    [
        ("id", np.int64),
        ("key", np.int64),  # of the tracklet that it was last seen as
        ("state", float, 4),  # x, y, and their velocities
        ("covariance", float, (4, 4)),
        ("z", float),
        ("size", float, 3),
        ("score", float),
        ("seen_at", float),
        ("hits", np.int64),
        ("appearance", np.float32, FEATURES),
    ]
)
_DRIFT = np.eye(4, k=2)
_NOISES = [
    np.kron(np.array(block), np.eye(2)) for block in ([[0, 0], [0, 1]], [[0, 0.5], [0.5, 0]], [[1 / 3, 0], [0, 0]])
]


class WorldTracker:
    """It has the last word on identity, since it knows depth and the robot's motion, and the image does not."""

    def __init__(self, new_id: Callable[[], int]) -> None:
        self._new_id, self._lock = new_id, threading.Lock()
        self._tracks: Records = np.zeros(0, _TRACK)
        self._stamp = 0.0

    def advance(
        self, stamp: float, sightings: Sightings, detections: list[Detection], tracklets: list[Tracklet]
    ) -> tuple[list[int | None], list[Track]]:
        """Each sighting's id, and the tracks. Time that goes back starts afresh."""
        seen: Records = np.zeros(len(sightings.scores), _TRACK)
        seen["state"][:, :2], seen["z"] = sightings.positions[:, :2], sightings.positions[:, 2]
        seen["covariance"][:, :2, :2], seen["covariance"][:, 2:, 2:] = sightings.covariances, W["v0"] ** 2 * np.eye(2)
        seen["size"], seen["score"], seen["seen_at"], seen["hits"] = sightings.sizes, sightings.scores, stamp, 1
        for n, index in enumerate(sightings.detections):
            if index is not None:
                seen["id"][n], seen["key"][n] = detections[index].track_id, tracklets[index].key
                seen["appearance"][n] = tracklets[index].appearance
        with self._lock:
            elapsed, self._stamp = stamp - self._stamp, stamp
            tracks = self._tracks[(stamp - self._tracks["seen_at"] <= KEEP_S) & (elapsed >= 0)]
            new = seen["score"] > 0
            if len(tracks):
                _predict(tracks, elapsed)
                rows, columns = best_pairs(np.where(new[:, None], _costs(seen, tracks, stamp), 0))
                tracks[columns] = _corrected(tracks[columns], seen[rows])
                seen["id"][rows], new[rows] = tracks["id"][columns], False
            if new.any():
                taken = {0, *tracks["id"].tolist()}
                seen["id"][new] = [self._new_id() if id_ in taken else id_ for id_ in seen["id"][new].tolist()]
                tracks = np.concatenate([tracks, seen[new]])
            self._tracks = tracks
            return [id_ or None for id_ in seen["id"].tolist()], _reported(tracks, stamp)


def _predict(tracks: Records, seconds: float) -> None:
    motion = np.eye(4) + seconds * _DRIFT
    noise = W["q"] * seconds * (_NOISES[0] + seconds * (_NOISES[1] + seconds * _NOISES[2]))
    tracks["state"] = tracks["state"] @ motion.T
    tracks["covariance"] = motion @ tracks["covariance"] @ motion.T + noise


def _costs(seen: Records, tracks: Records, stamp: float) -> Doubles:
    """(sightings, tracks): roughly the negative log odds that they are one person."""
    misses = seen["state"][:, None, :2] - tracks["state"][:, :2]
    spread = seen["covariance"][:, None, :2, :2] + tracks["covariance"][:, :2, :2]
    slack = W["slack"] ** 2 + (W["fast"] * np.minimum(stamp - tracks["seen_at"], 0.3)) ** 2
    x, y, xx, xy, yy = (
        misses[..., 0],
        misses[..., 1],
        spread[..., 0, 0] + slack,
        spread[..., 0, 1],
        spread[..., 1, 1] + slack,
    )
    determinant = xx * yy - xy**2
    squared = (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinant
    place = 3 * np.log1p(squared / 4) + np.log(determinant / 0.05**2) / 2
    both_boxed = (seen["key"][:, None] != _NO_KEY) & (tracks["key"] != _NO_KEY)
    looks = np.where(both_boxed, unlikeness(seen["appearance"], tracks["appearance"]), 0.35)
    same = both_boxed & (seen["key"][:, None] == tracks["key"])
    return place + W["app"] * looks - W["same"] * same - W["gate"] - 2


def _corrected(tracks: Records, seen: Records) -> Records:
    covariance, misses = tracks["covariance"], (seen["state"] - tracks["state"])[:, :2, None]
    inverse = np.linalg.inv(covariance[:, :2, :2] + seen["covariance"][:, :2, :2])
    gain = covariance[:, :, :2] @ inverse
    # No walk explains a jump, which comes from a range that was wrong before or is now. It must not become a speed.
    steady = (misses.transpose(0, 2, 1) @ inverse @ misses)[:, 0, 0] < W["jump"]
    seen["state"][:, 2:] = tracks["state"][:, 2:]
    seen["state"][steady] = (tracks["state"] + (gain @ misses)[..., 0])[steady]
    seen["covariance"][steady] = (covariance - gain @ covariance[:, :2])[steady]
    seen["id"], seen["hits"] = tracks["id"], tracks["hits"] + 1
    seen["z"], seen["size"] = (seen["z"] + tracks["z"]) / 2, (seen["size"] + tracks["size"]) / 2
    boxed, known = seen["key"] != _NO_KEY, tracks["key"] != _NO_KEY
    share = np.where(known, 0.2 * boxed, 1)[:, None]
    seen["appearance"] = blended(tracks["appearance"], seen["appearance"], share)
    seen["key"] = np.where(boxed, seen["key"], tracks["key"])
    return seen


def _reported(tracks: Records, stamp: float) -> list[Track]:
    hidden_s = stamp - tracks["seen_at"]
    shown = (hidden_s == 0) | ((hidden_s < _COAST_S) & (tracks["hits"] >= _MIN_HITS))
    fields = tracks["id"], tracks["state"], tracks["z"], tracks["size"], tracks["score"] * (1 - hidden_s / _COAST_S)
    return [
        Track(id_, (x, y, z), (vx, vy, 0.0), tuple(size), score)
        for id_, (x, y, vx, vy), z, size, score in zip(*(field[shown].tolist() for field in fields), strict=True)
    ]
