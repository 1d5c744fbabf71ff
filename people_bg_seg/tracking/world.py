"""A constant-velocity Kalman filter for each person, on the floor of the fixed frame."""

import threading
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import BoolMask, Doubles, Records
from people_bg_seg.results import Detection, Sightings, Track, Tracklet
from people_bg_seg.tracking import kalman
from people_bg_seg.tracking.appearance import FEATURES, blended, unlike_odds
from people_bg_seg.tracking.boxes import KEEP_S
from people_bg_seg.tracking.matching import best_pairs

# Matching adds up log odds against a pair being one person, and leaves them apart from `_GATE` on.
_GATE, _SAME_TRACKLET, _NO_BOX = 4.5, -7.0, 1.0
_SLACK_M, _SWERVE_M_S, _SWERVE_S = 0.1, 1.0, 0.3  # people stray further from a straight line than the filter expects
_APPEARANCE_GAIN, _PARTIAL = 0.1, 0.2
_COAST_S, _COAST_HITS = 1.0, 3  # a hidden person's track is still reported for this long, if it was seen this often
# What has no box is often a coat, a chair or someone's arm. It gets an id once it has lasted, or at once if it is near.
_LASTING_HITS, _LASTING_SCORE, _NEAR_M, _APART_M = 5, 0.3, 2.0, 0.7
_NONE = 0

_TRACK = np.dtype(
    [
        ("id", np.int64),
        ("key", np.int64),  # of the tracklet that it was last seen as
        ("state", float, 4),
        ("covariance", float, (4, 4)),
        ("z", float),
        ("size", float, 3),
        ("score", float),
        ("seen_at", float),
        ("hits", np.int64),
        ("appearance", np.float32, FEATURES),
    ]
)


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
        seen = _as_tracks(stamp, sightings, detections, tracklets)
        offered, new = seen["id"].copy(), seen["score"] > 0
        seen["id"] = _NONE
        with self._lock:
            elapsed, self._stamp = stamp - self._stamp, stamp
            tracks = self._tracks[(stamp - self._tracks["seen_at"] <= KEEP_S) & (elapsed >= 0)]
            tracks["state"], tracks["covariance"] = kalman.predicted(tracks["state"], tracks["covariance"], elapsed)
            rows, columns = best_pairs(_costs(seen, sightings.partial, tracks, stamp) * new[:, None])
            tracks[columns], new[rows] = _corrected(tracks[columns], seen[rows]), False
            if new.any():
                rows = np.append(rows, np.flatnonzero(new))
                columns = np.append(columns, np.arange(len(tracks), len(tracks) + np.count_nonzero(new)))
                tracks = np.concatenate([tracks, seen[new]])
            self._name(tracks, columns, offered[rows], sightings.origin)
            self._tracks, seen["id"][rows] = tracks, tracks["id"][columns]
            return [id_ or None for id_ in seen["id"].tolist()], _reported(tracks, stamp)

    def _name(self, tracks: Records, columns: NDArray[np.intp], offered: NDArray[np.int64], origin: Doubles) -> None:
        """Give ids to those of these tracks that have earned one: their box's, unless another track has it."""
        ids, places = tracks["id"], tracks["state"][:, :2]
        nameless = ids[columns] == _NONE
        for id_, n in sorted(zip(offered[nameless].tolist(), columns[nameless].tolist(), strict=True), reverse=True):
            if id_ == _NONE:
                lasted = tracks["hits"][n] >= _LASTING_HITS and tracks["score"][n] >= _LASTING_SCORE
                others = places[columns[ids[columns] != _NONE]]
                if not (lasted or np.hypot(*(places[n] - origin)) < _NEAR_M):
                    continue
                if (np.linalg.norm(others - places[n], axis=1) < _APART_M).any():
                    continue
            ids[n] = self._new_id() if id_ == _NONE or id_ in ids else id_


def _as_tracks(stamp: float, sightings: Sightings, detections: list[Detection], tracklets: list[Tracklet]) -> Records:
    seen: Records = np.zeros(len(sightings.scores), _TRACK)
    seen["state"], seen["covariance"] = kalman.started(sightings.positions[:, :2], sightings.covariances)
    seen["z"], seen["size"], seen["score"] = sightings.positions[:, 2], sightings.sizes, sightings.scores
    seen["seen_at"], seen["hits"] = stamp, 1
    ids, keys, looks = seen["id"], seen["key"], seen["appearance"]
    for n, index in enumerate(sightings.detections):
        if index is not None:
            ids[n], keys[n], looks[n] = detections[index].track_id, tracklets[index].key, tracklets[index].appearance
    return seen


def _costs(seen: Records, partial: BoolMask, tracks: Records, stamp: float) -> Doubles:
    """(sightings, tracks), and negative where the two may be one person."""
    slack = _SLACK_M**2 + (_SWERVE_M_S * np.minimum(stamp - tracks["seen_at"], _SWERVE_S)) ** 2
    place = kalman.surprise(seen["state"], seen["covariance"], tracks["state"], tracks["covariance"], slack)
    keys = seen["key"][:, None]
    looks = unlike_odds(seen["appearance"], tracks["appearance"]) * np.where(partial, _PARTIAL, 1)[:, None]
    looks += _SAME_TRACKLET * (keys == tracks["key"])
    return place + np.where((keys != _NONE) & (tracks["key"] != _NONE), looks, _NO_BOX) - _GATE


def _corrected(tracks: Records, seen: Records) -> Records:
    seen["state"], seen["covariance"] = kalman.corrected(
        tracks["state"], tracks["covariance"], seen["state"], seen["covariance"]
    )
    seen["id"], seen["hits"] = tracks["id"], tracks["hits"] + 1
    seen["z"], seen["size"] = (seen["z"] + tracks["z"]) / 2, (seen["size"] + tracks["size"]) / 2
    boxed = seen["key"] != _NONE
    share = np.where(tracks["key"] != _NONE, _APPEARANCE_GAIN * boxed, 1)
    seen["appearance"] = blended(tracks["appearance"], seen["appearance"], share)
    seen["key"] = np.where(boxed, seen["key"], tracks["key"])
    return seen


def _reported(tracks: Records, stamp: float) -> list[Track]:
    velocities = kalman.likely_velocities(tracks["state"], tracks["covariance"]).tolist()
    fields = (tracks[name].tolist() for name in ("id", "state", "z", "size", "score", "seen_at", "hits"))
    return [
        Track(id_, (*state[:2], z), (*velocity, 0.0), tuple(size), score * (1 - (stamp - seen_at) / _COAST_S))
        for velocity, id_, state, z, size, score, seen_at, hits in zip(velocities, *fields, strict=True)
        if id_ != _NONE and (seen_at == stamp or (stamp - seen_at < _COAST_S and hits >= _COAST_HITS))
    ]
