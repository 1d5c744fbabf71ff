"""The people of a moment ago, for whom less evidence will do."""

import numpy as np

from people_bg_seg.imaging.arrays import Doubles

_HOLD_S = 0.5
NOBODY_RECENT = np.zeros((0, 7))


class RecentPeople:
    """Each is a row: their box in pixels, their cells, their depth, and when there last was evidence of them."""

    def __init__(self) -> None:
        self._rows, self._shape = NOBODY_RECENT, (0, 0)

    def before(self, stamp: float | None, shape: tuple[int, ...]) -> Doubles:
        if stamp is None or shape != self._shape:
            return NOBODY_RECENT
        rows = self._rows
        return rows[(rows[:, 6] < stamp) & (rows[:, 6] >= stamp - _HOLD_S)]

    def replace(self, rows: Doubles, shape: tuple[int, ...]) -> None:
        self._rows, self._shape = rows, (shape[0], shape[1])
