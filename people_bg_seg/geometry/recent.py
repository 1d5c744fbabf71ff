"""Persistence: the people of a moment ago need less evidence, and a faint piece that was not there needs more."""

from dataclasses import dataclass, field

import numpy as np

from people_bg_seg.imaging.arrays import Boxes, Doubles

_HOLD_S = 0.5
CLOSE_M, _CLOSE_HOLD_S = 2.0, 2.0  # someone close is held for longer, and however doubtful they were


@dataclass(frozen=True, eq=False)
class Recent:
    """What a stamped frame leaves for the next.

    Attributes:
        people: a row for each clear person: their box, their cells, their depth, and when they last had evidence.
        suspects: the boxes of all that had evidence, published or not. None if there is no frame before.
    """

    stamp: float = -np.inf
    shape: tuple[int, ...] = ()
    people: Doubles = field(default_factory=lambda: np.zeros((0, 7)))
    suspects: Boxes | None = None

    def before(self, stamp: float | None, shape: tuple[int, ...]) -> "Recent":
        """What still holds for this frame."""
        if stamp is None or shape != self.shape or not 0 < stamp - self.stamp <= _HOLD_S:
            return Recent()
        held = stamp - self.people[:, 6] <= np.where(self.people[:, 5] < CLOSE_M, _CLOSE_HOLD_S, _HOLD_S)
        return Recent(self.stamp, shape, self.people[held], self.suspects)
