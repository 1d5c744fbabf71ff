"""A deformable part model as plain data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.models.files import check_arrays


@dataclass(frozen=True)
class PartModel:
    """C components, mirrored ones included, each a root and P parts at twice its resolution.

    All roots share one window, and all parts one size. Sizes are in cells, and pairs are (x, y).
    """

    roots: Floats  # (C, rows, columns, channels)
    parts: Floats  # (C, P, rows, columns, channels)
    anchors: NDArray[np.int64]  # (C, P, 2): a part's top-left part cell within the window
    deformations: Floats  # (C, P, 4): a_x, b_x, a_y, b_y
    biases: Floats  # (C,)
    boxes: Floats  # (C, 4): the person within the window, in root cells
    basis: Floats  # (channels, 32) to project HOG with, or (0, 32) to use it as it is
    basis_steps: Floats  # (channels,): the value of one step of each projected byte
    reach: int  # how many cells a part may move
    levels_per_octave: int
    root_cell_px: int  # 8 reads the root from the parts' own image, 4 from one of half the size
    padding: tuple[int, int]  # root cells by which a window may leave the image, (x, y)

    @property
    def window(self) -> tuple[int, int]:
        """The root's (rows, columns)."""
        return self.roots.shape[1], self.roots.shape[2]

    @property
    def person_rows(self) -> float:
        """The height of the tallest component's person, in root cells."""
        return float((self.boxes[:, 3] - self.boxes[:, 1]).max())

    def member_boxes(self) -> Floats:
        """(C, P + 1, 4) boxes in part cells: each part at its anchor, and last the person."""
        part_rows, part_columns = self.parts.shape[2:4]
        parts = np.concatenate([self.anchors, self.anchors + np.array([part_columns, part_rows])], axis=2)
        return np.concatenate([parts, 2 * self.boxes[:, None]], axis=1).astype(np.float32)

    def check(self) -> None:
        """Raise ValueError unless the kernels, which do not check their indices, can run this model."""
        components, count, part_rows, part_columns, channels = self.parts.shape
        rows, columns = self.window
        check_arrays(
            self,
            roots=(components, rows, columns, len(self.basis) or 32),
            parts=(components, count, part_rows, part_columns, len(self.basis) or 32),
            anchors=(components, count, 2),
            deformations=(components, count, 4),
            biases=(components,),
            boxes=(components, 4),
            basis=(len(self.basis), 32),
            basis_steps=(len(self.basis),),
        )
        corners = self.member_boxes()
        rules = {
            "it needs 1 to 16 components of 1 to 32 parts": 1 <= components <= 16 and 1 <= count <= 32,
            "channels must come in fours, up to 32": channels % 4 == 0 and channels <= 32,
            "the window must be 2 to 24 cells a side": min(rows, columns) >= 2 and max(rows, columns) <= 24,
            "parts and boxes must lie inside the window": (corners >= 0).all()
            and (corners <= 2 * np.array([columns, rows] * 2)).all()
            and (corners[..., 2:] > corners[..., :2]).all(),
            "basis_steps must be positive": (self.basis_steps > 0).all(),
            "reach must be 0 to 16": 0 <= self.reach <= 16,
            "levels_per_octave must be 1 to 20": 1 <= self.levels_per_octave <= 20,
            "root_cell_px must be 4 or 8": self.root_cell_px in (4, 8),
            "padding must be less than the window": 0 <= self.padding[0] < columns and 0 <= self.padding[1] < rows,
        }
        for rule, holds in rules.items():
            if not holds:
                raise ValueError(rule)
