"""Equation 5: the highest vote over groups and levels, on one grid."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.debp.cleanup import clean
from people_bg_seg.detectors.debp.extension import ExtensionMapper
from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.debp.variants import part_groups_for
from people_bg_seg.detectors.parts.detector import PyramidLevel
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.imaging.resizing import rescale
from people_bg_seg.settings import Extension, Method


class ConfidenceMapper:
    """One variant. It works on the part cells of the smallest person, and enlarges only at the end."""

    def __init__(self, method: Method, extension: Extension, parts: PartModel, mask: MaskModel) -> None:
        self._extension_mapper = ExtensionMapper(part_groups_for(method, extension, parts, mask), parts.padding)
        self._person_cells = 2 * parts.person_rows
        self._method, self._extension = method, extension

    def gather(self, levels: Iterable[PyramidLevel], search: SearchRange, weakest: int = 0) -> NDArray[np.uint8]:
        """The confidence levels from some of the pyramid. Combine several by their maximum.

        A scale with no vote of level `weakest` or more is left out.
        """
        grid_px = search.min_person / self._person_cells
        grid = np.zeros((math.ceil(search.height / grid_px), math.ceil(search.width / grid_px)), np.uint8)
        for level in levels:
            rows, columns = (math.ceil(side / level.cell_px) for side in (search.height, search.width))
            if (painted := self._extension_mapper.paint(level, rows, columns, weakest)) is not None:
                np.maximum(grid, rescale(painted, level.cell_px / 2 / grid_px, grid.shape), out=grid)
        return grid

    def cleaned(self, grid: NDArray[np.uint8], search: SearchRange) -> NDArray[np.uint8]:
        if self._method is Method.DEBP_P and grid.any():
            # A silhouette already widens with its person. The paper's large disc would only blunt it.
            growth = search.max_person / search.min_person if self._extension is Extension.RECTANGLE else 1
            grid = clean(grid, self._person_cells, self._person_cells * growth)
        return grid

    def enlarged(self, grid: NDArray[np.uint8], search: SearchRange) -> NDArray[np.uint8]:
        """Confidence levels for every pixel of the image."""
        return rescale(grid, search.min_person / self._person_cells, (search.height, search.width))
