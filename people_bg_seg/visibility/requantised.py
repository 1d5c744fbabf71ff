"""One picture, compressed again and again at a changing JPEG quality.

Its pixels change as much as a live camera's. But each decoded DCT coefficient lies within half a quantiser step of the
picture's own, so the intervals from all its frames overlap. A live sensor's noise soon pulls them apart.
"""

import math

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.arrays import BoolMask, Floats, Pixels

_BLOCK = 8
_GRID = 24, 16  # rows and columns of sampled blocks
_FREQUENCIES = (0, 1), (1, 0), (1, 1), (0, 2), (2, 1), (2, 2), (0, 3), (3, 1), (0, 4), (3, 3), (2, 4), (4, 3)
_LUMA = 0.114, 0.587, 0.299
_STEPS = np.arange(4, 129)  # a finer step drowns in the rounding of the decoded pixels
_ROUNDING = 2.5  # the most that this rounding moves a coefficient
_ENCODER_ERROR = 0.3  # of an integer DCT
_MAX_MISFIT = 0.45  # the mean squared distance to a step's multiples; rounding gives 0.12, and chance 1 or more
_MIN_NON_ZERO = 16
_MIN_STEP_RATIO = 0.5
_BINS_PER_UNIT, _BINS = 4, 640
_REST_S = 0.25  # between looks at a live camera, to save time

_COSINES = np.cos(np.pi * np.outer(np.arange(_BLOCK), np.arange(_BLOCK) + 0.5) / _BLOCK) / 2
_COSINES[0] /= math.sqrt(2)
_BASIS = np.array([np.outer(_COSINES[v], _COSINES[u]).ravel() for v, u in _FREQUENCIES], np.float32)
_BASES = {1: _BASIS, 3: np.kron(_BASIS, _LUMA).astype(np.float32)}
_MAGNITUDES = (np.arange(_BINS)[:, None] + 0.5) / _BINS_PER_UNIT
_MISFITS = (np.minimum(abs(_MAGNITUDES - _STEPS * np.rint(_MAGNITUDES / _STEPS)), 2) ** 2).astype(np.float32)


class RequantisationCheck:
    def __init__(self, caption_share: float, patience_s: float) -> None:
        """`caption_share` of the rows may change, and the quality must have changed within `patience_s`."""
        self._caption_rows, self._patience_s = caption_share * _GRID[0], patience_s
        self._changed_rows = np.zeros(_GRID[0], bool)
        self._steps = np.full((len(_FREQUENCIES), 1), np.nan, np.float32)
        self._values = self._low = self._high = np.full((len(_FREQUENCIES), math.prod(_GRID)), np.nan, np.float32)
        self._since = self._varied_at = -math.inf

    def same_picture_since(self, image: Pixels, seconds: float) -> float | None:
        """The time from which every frame has been this picture at some quality, or None."""
        if min(image.shape[:2]) < _BLOCK or 0 <= seconds - self._since < _REST_S:
            return None
        values = _coefficients(image)
        steps = _quantiser_steps(values)
        values, reach = np.rint(values / steps) * steps, steps / 2 + _ENCODER_ERROR
        low, high = np.fmax(self._low, values - reach), np.fmin(self._high, values + reach)
        self._changed_rows |= _rows_with((low > high) | ((steps == self._steps) & (abs(values - self._values) > 0)))
        caption_rows = min(self._caption_rows, np.count_nonzero(_rows_with((low > 0) | (high < 0))) / 2)
        if np.count_nonzero(abs(steps - self._steps) > 0) >= 2:
            self._varied_at = seconds
        is_current = 0 <= seconds - max(self._since, self._varied_at) < self._patience_s
        if np.count_nonzero(self._changed_rows) >= caption_rows or not is_current:
            self._since, self._varied_at, self._changed_rows[:] = seconds, -math.inf, False
            self._steps, self._values, self._low, self._high = steps, values, values - reach, values + reach
            return None
        self._steps, self._values = (
            np.where(np.isnan(steps), old, new) for old, new in ((self._steps, steps), (self._values, values))
        )
        self._low, self._high = low, high
        return self._since if self._varied_at > self._since else None


def _rows_with(flags: BoolMask) -> BoolMask:
    return flags.reshape(-1, *_GRID).any(axis=(0, 2))


def _coefficients(image: Pixels) -> Floats:
    """Of the luma, as (frequency, block). NaN for a block with a clipped pixel, which has lost its coefficients."""
    rows, columns = (side // _BLOCK for side in image.shape[:2])
    tiles = image[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, -1)
    ys, xs = (np.arange(count) * side // count for count, side in zip(_GRID, (rows, columns), strict=True))
    blocks = tiles[ys[:, None], :, xs].reshape(math.prod(_GRID), -1)
    # Not `@`, here or below: that would wake BLAS's threads, which then spin on another core.
    values = np.einsum("fp,bp->fb", _BASES[blocks.shape[1] // _BLOCK**2], blocks.astype(np.float32))
    values[:, (blocks + np.uint8(1)).min(axis=1) < 2] = np.nan  # 255 wraps round to 0
    return values


def _quantiser_steps(values: Floats) -> Floats:
    """A column with each frequency's step, or NaN where none shows."""
    bins = np.fmin(abs(values) * _BINS_PER_UNIT, _BINS - 1).astype(np.intp) + _BINS * np.arange(len(values))[:, None]
    counts: NDArray[np.float32] = np.bincount(bins.ravel(), minlength=_BINS * len(values)).astype(np.float32)
    counts = counts.reshape(-1, _BINS)
    counts[:, : int(_ROUNDING * _BINS_PER_UNIT)] = counts[:, -1] = 0  # zero is a multiple of every step
    non_zero = counts.sum(axis=1, keepdims=True)
    fits = (np.einsum("fb,bs->fs", counts, _MISFITS) < _MAX_MISFIT * non_zero) & (non_zero >= _MIN_NON_ZERO)
    steps = (fits * _STEPS).max(axis=1, keepdims=True)  # a step's divisors fit too
    # In smooth blocks the rounding can pass for a fine step, but no table is much finer above its lowest frequencies.
    return np.where(steps > _MIN_STEP_RATIO * steps[:3].max(), steps, np.nan).astype(np.float32)
