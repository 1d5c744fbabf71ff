"""Stamp every window's votes onto the image, keeping the highest at each cell."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.debp.variants import STAMP_MARGIN, PartGroups
from people_bg_seg.detectors.debp.votes import GroupScorer
from people_bg_seg.detectors.parts.detector import PyramidLevel
from people_bg_seg.imaging.levels import level_drops
from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.target import LANES, SLACK
from people_bg_seg.imaging.simd.vector import full, interleave, load, store, subtract_saturated

FAINTEST_STAMP = 2.0**-9  # a stamp ends where it falls below this
_BYTES = 8 * LANES


class ExtensionMapper:
    """Windows step by root cells, and stamps by part cells, so a stamp splits into four interleaved phases."""

    def __init__(self, groups: PartGroups, padding: tuple[int, int]) -> None:
        stamps, layers = np.unique(np.concatenate(groups.stamps), axis=0, return_inverse=True)
        self._scorer = GroupScorer(groups, layers)
        self._extended = groups.extended
        self._layers, self._stamp_rows, self._stamp_columns = len(stamps), stamps.shape[1] // 2, stamps.shape[2] // 2
        self._lead = padding[0] + STAMP_MARGIN // 2, padding[1] + STAMP_MARGIN // 2
        phases = [stamps[:, y::2, x::2] for y in (0, 1) for x in (0, 1)]
        taps = [np.argwhere(phase >= FAINTEST_STAMP) for phase in phases]
        self._taps = np.concatenate(taps)
        self._drops = np.concatenate([level_drops(phase[phase >= FAINTEST_STAMP]) for phase in phases])
        self._ends = np.cumsum([0, *map(len, taps)])

    def paint(self, level: PyramidLevel, rows: int, columns: int, weakest: int = 0) -> NDArray[np.uint8] | None:
        """Confidence levels on the part cells that make up the first (rows, columns) root cells of the image.

        None if no vote reaches the level `weakest`.
        """
        (lead_x, lead_y), top, left = self._lead, self._stamp_rows, self._stamp_columns
        window_rows = level.scores.shape[1]
        height, stride = top + max(window_rows, rows + lead_y), left + max(level.columns, columns + lead_x)
        votes = np.zeros((self._layers, height * stride + SLACK), np.uint8)
        self._scorer.cast(level, votes, top * stride + left, stride)
        if weakest and votes.max() < weakest:
            return None
        if not self._extended:
            # No window is centred near the border. The nearest one speaks for it, so it is never unexamined.
            planes = votes[:, : height * stride].reshape(-1, height, stride)
            margins = (0, 0), (top, height - top - window_rows), (left, stride - left - level.columns)
            planes[:] = np.pad(planes[:, top : top + window_rows, left : left + level.columns], margins, "edge")

        phases = np.empty((2, 2 * (rows * stride + SLACK)), np.uint8)
        origin = (top + lead_y) * stride + left + lead_x
        offsets = np.empty(len(self._taps), np.int64)
        length = (rows - 1) * stride + columns
        _stamp(votes, origin, stride, length, self._taps, offsets, self._drops, self._ends, phases)
        cells = phases[:, : 2 * rows * stride].reshape(2, rows, -1)[..., : 2 * columns]
        return cells.transpose(1, 0, 2).reshape(2 * rows, 2 * columns)


@inlined
def _highest(votes: Any, x: int, offsets: Any, drops: Any, first: int, end: int) -> Any:
    best = full(_BYTES, 0, np.uint8)
    for tap in range(np.uint64(first), np.uint64(end)):
        best = max(best, subtract_saturated(load(votes, x + offsets[tap], _BYTES), drops[tap]))
    return best


@kernel
def _stamp(
    votes: Any, origin: int, stride: int, length: int, taps: Any, offsets: Any, drops: Any, ends: Any, phases: Any
) -> None:
    for tap in range(len(taps)):
        offsets[tap] = origin + taps[tap, 0] * votes.shape[1] - taps[tap, 1] * stride - taps[tap, 2]
    for x in range(0, length, _BYTES):
        for phase in range(2):
            even = _highest(votes, x, offsets, drops, ends[2 * phase], ends[2 * phase + 1])
            odd = _highest(votes, x, offsets, drops, ends[2 * phase + 1], ends[2 * phase + 2])
            store(phases, phase * phases.shape[1] + 2 * x, interleave(even, odd))
