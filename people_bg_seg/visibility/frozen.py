"""A camera that repeats one frame. A live sensor's noise never gives the same pixels twice."""

import threading
import zlib

import numpy as np
from numpy.typing import NDArray

FROZEN_AFTER_S = 1.0
_MIN_FRAMES = 3


class FrozenCheck:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sample, self._checksum = b"", -1
        self._since, self._frames = 0.0, 0

    def is_frozen(self, image: NDArray[np.uint8], seconds: float) -> bool:
        sample = image[::29, ::29].tobytes()
        with self._lock:
            # The sparse sample spares a live camera the checksum. So a run's first frame is known only by its sample.
            checksum = zlib.crc32(np.ascontiguousarray(image).data) if sample == self._sample else -1
            if checksum < 0 or self._checksum not in (-1, checksum) or seconds < self._since:
                self._since, self._frames = seconds, 0
            self._sample, self._checksum, self._frames = sample, checksum, self._frames + 1
            return self._frames >= _MIN_FRAMES and seconds - self._since >= FROZEN_AFTER_S
