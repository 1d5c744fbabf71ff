"""The memory layout of a level's features."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FEATURE_STEPS = 127


@dataclass(frozen=True)
class Features:
    """A padded grid of cells with byte channels from 0 to 127.

    Each plane of `quads` packs four channels into an int32 per cell, row after row, so one vector load
    feeds the byte dot product for many neighbouring cells.
    """

    quads: NDArray[np.int32]
    rows: int
    columns: int

    def unpack(self) -> NDArray[np.uint8]:
        """The channels as (rows, columns, channels)."""
        cells = np.ascontiguousarray(self.quads[:, : self.rows * self.columns].T)
        return cells.view(np.uint8).reshape(self.rows, self.columns, -1)
