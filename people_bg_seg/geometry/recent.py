"""Persistence: the people of a moment ago need less evidence, and a faint piece that was not there needs more."""

from dataclasses import dataclass, field

import numpy as np

from people_bg_seg.imaging.arrays import Boxes, Doubles

_HOLD_S = 0.5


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
        return Recent(self.stamp, shape, self.people[self.people[:, 6] >= stamp - _HOLD_S], self.suspects)
