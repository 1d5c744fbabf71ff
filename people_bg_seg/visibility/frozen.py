"""A camera that sends old frames under new stamps. A live sensor's noise changes every row of every frame."""

import math
import threading
import zlib
from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Floats, Pixels
from people_bg_seg.visibility.requantised import RequantisationCheck

FROZEN_AFTER_S = 1.0
_MIN_REPEATS = 2
_BUFFERS = 8  # the longest cycle of frames that is noticed
_SAMPLED_ROWS = 48
_CAPTION_SHARE = 0.25  # of the rows: more than a burnt-in clock takes, and less than a person nearby
_FLAT_RANGE = 2  # grey levels; clipping or JPEG can leave such a row without noise


class _Repeats:
    """Remembers the latest distinct frames, by a checksum for each sampled row."""

    def __init__(self) -> None:
        self._frames: deque[tuple[NDArray[np.uint32], float]] = deque(maxlen=_BUFFERS)
        self._latest = self._fresh_at = self._since = -math.inf
        self._repeats = 0

    def is_frozen(
        self, rows: NDArray[Any], seconds: float, caption_rows: float = 0, since: float | None = None
    ) -> bool:
        """A frame repeats an earlier one if at most `caption_rows` differ, or if the caller knows `since` when."""
        if seconds < self._latest:
            self._frames.clear()
            since = None
        self._latest = seconds
        sums = np.array([zlib.crc32(row) for row in rows], np.uint32)
        first_seen = [at for earlier, at in self._frames if np.count_nonzero(earlier != sums) <= caption_rows]
        if not first_seen:
            self._frames.append((sums, seconds))
        if since is not None:
            first_seen.append(since)
        if first_seen:
            # A cycle of buffers began with its oldest frame, not with the last one that was new to us.
            self._since, self._repeats = min([self._since, *first_seen]), self._repeats + 1
        else:
            self._fresh_at, self._since, self._repeats = seconds, seconds, 0
        return (
            self._repeats >= _MIN_REPEATS
            and seconds - self._since >= FROZEN_AFTER_S
            and seconds - self._fresh_at >= FROZEN_AFTER_S / 2
        )


class FrozenCheck:
    """Notices repeated images, also with a burnt-in clock or at a changing JPEG quality."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._repeats, self._requantisation = _Repeats(), RequantisationCheck(_CAPTION_SHARE, FROZEN_AFTER_S)

    def is_frozen(self, image: Pixels, seconds: float) -> bool:
        rows = _sampled_rows(image)
        spread = np.ptp(np.atleast_3d(rows)[:, ::8, 0].copy(), axis=1)
        caption_rows = min(_CAPTION_SHARE * len(rows) - 1, np.count_nonzero(spread > _FLAT_RANGE) / 2)
        with self._lock:
            since = self._requantisation.same_picture_since(image, seconds)
            return self._repeats.is_frozen(rows, seconds, caption_rows, since)


class FrozenDepthCheck:
    """Notices repeated depth images."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._repeats = _Repeats()

    def is_frozen(self, depth_metres: Floats, seconds: float) -> bool:
        rows = _sampled_rows(depth_metres)
        with self._lock:
            if self._repeats.is_frozen(rows, seconds):
                if (np.isfinite(rows) & (rows > 0)).any():
                    return True
                self._repeats = _Repeats()  # a live sensor with nothing in range repeats itself too
            return False


def _sampled_rows(image: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(image[(2 * np.arange(_SAMPLED_ROWS) + 1) * len(image) // (2 * _SAMPLED_ROWS)])
