"""Pixel metrics, pooled over a data set. Background is the positive class, as in the paper."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

PENALTIES = (1, 2, 4, 10)
# A bin is a float32's leading bits, so small confidences keep their order: 512 bins for each doubling.
_DROPPED_BITS = 14
_BINS = (int(np.float32(1).view(np.uint32)) >> _DROPPED_BITS) + 1


def _histogram(confidences: NDArray[np.float32]) -> NDArray[np.int64]:
    return np.bincount(confidences.view(np.int32) >> _DROPPED_BITS, minlength=_BINS)


@dataclass
class Curve:
    """The trade between leak and background kept, over every threshold."""

    person: NDArray[np.int64] = field(default_factory=lambda: np.zeros(_BINS, np.int64))
    background: NDArray[np.int64] = field(default_factory=lambda: np.zeros(_BINS, np.int64))

    def add(self, person: NDArray[np.float32], background: NDArray[np.float32]) -> None:
        """Count the confidences of some person pixels and some background pixels."""
        self.person += _histogram(person)
        self.background += _histogram(background)

    def points(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Leak and background kept, both rising from 0 to 1."""
        used = (self.person + self.background) > 0
        leak, kept = (np.append(0, counts[used].cumsum() / counts.sum()) for counts in (self.person, self.background))
        return leak, kept

    def auc(self, penalty: float) -> float:
        """The area under the curve when each leaked pixel counts `penalty` times."""
        leak, kept = self.points()
        # Tied pixels lie on a straight line before the penalty bends the axis, so sample along it.
        steps = np.linspace(0, len(leak) - 1, 32 * (len(leak) - 1) + 1)
        leak, kept = (np.interp(steps, np.arange(len(axis)), axis) for axis in (leak, kept))
        penalised = penalty * leak / (penalty * leak + 1 - leak)
        return float((np.diff(penalised) * (kept[1:] + kept[:-1]) / 2).sum())

    def kept_at(self, leak: float) -> float:
        return float(np.interp(leak, *self.points()))

    def threshold_at(self, leak: float) -> float:
        """The highest threshold that leaks no more than this."""
        first_over = np.searchsorted(self.person.cumsum(), leak * self.person.sum(), side="right")
        return float(np.uint32(first_over << _DROPPED_BITS).view(np.float32))
