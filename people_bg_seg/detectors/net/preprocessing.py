"""How a frame becomes the network's input: resized, brightened if it is dark, and padded BGRA."""

from typing import Any

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.vector import convert, full, load, store

SIDE_MULTIPLE = 32
MASK_STRIDE, BOX_STRIDE = 4, 8
GREY, SPREAD = 115, 58  # the network reads (pixel - GREY) / SPREAD, so GREY is also the padding
_BRIGHT, _BRIGHT_SHARE, _MAX_GAIN = 220, 0.99, 8
_BRIGHTNESS_STRIDE = 7
_ROW_STEPS = 256  # of a row's weight, so that a blend of rows fits 16 bits
_LANES = 16


def network_input(image: Pixels, width: int, height: int, *, brighten: bool = True) -> Pixels:
    """`as_input(brightened(resized(image, width, height)))` but for rounding, in one pass. It also takes BGRA.

    The fourth channel holds no meaning.
    """
    source = np.require(image, requirements=("C", "W")).reshape(*image.shape[:2], -1)
    target = np.empty((height + -height % SIDE_MULTIPLE, width + -width % SIDE_MULTIPLE, 4), np.uint8)
    target[height:] = target[:, width:] = GREY
    _resample(source, height, width, brighten, target)
    return target


def brightened(image: Pixels) -> Pixels:
    """Stretch a dark frame, which would otherwise use few of the network's 8-bit steps."""
    sample = image[::_BRIGHTNESS_STRIDE, ::_BRIGHTNESS_STRIDE].ravel()
    rank = int(_BRIGHT_SHARE * sample.size)
    gain = min(_BRIGHT / max(int(np.partition(sample, rank)[rank]), 1), _MAX_GAIN)
    return cv2.convertScaleAbs(image, alpha=gain) if gain > 1 else image


def as_input(image: Pixels) -> Pixels:
    """BGRA, padded right and below. ONNX Runtime's fast int8 convolution needs four channels; alpha has no weight."""
    below, right = (-side % SIDE_MULTIPLE for side in image.shape[:2])
    if below or right:
        image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(GREY,) * 3)
    return cv2.cvtColor(image, cv2.COLOR_BGR2BGRA if image.ndim == 3 else cv2.COLOR_GRAY2BGRA)


@inlined
def _tap(index: int, count: int, size: int) -> tuple[int, float]:
    """For sample `index` of `count` along `size` pixels: the pixel before it, and the weight of the pixel after."""
    position = min(max((index + 0.5) * size / count - 0.5, 0.0), size - 1.0)
    return int(position), position - int(position)


@inlined
def _gain(source: Any, height: int, width: int) -> float:
    counts, (rows, columns, channels) = np.zeros(256, np.int64), source.shape
    for y in range(0, height, _BRIGHTNESS_STRIDE):
        row = source[y * rows // height]
        for x in range(0, width, _BRIGHTNESS_STRIDE):
            column = int(x * (columns / width))
            for channel in range(min(channels, 3)):
                counts[row[column, channel]] += 1
    value, remaining = 0, int(_BRIGHT_SHARE * counts.sum())
    while remaining >= counts[value]:
        value, remaining = value + 1, remaining - counts[value]
    return min(max(_BRIGHT / max(value, 1), 1.0), float(_MAX_GAIN))


@inlined
def _blend_rows(source: Any, sample: int, count: int, steps: int, line: Any, at: int) -> None:
    """Write one vertical sample of the image, times `steps`, to `line` from `at` on."""
    row, share = _tap(sample, count, len(source))
    length, below = source.shape[1] * source.shape[2], int(share * steps + 0.5)
    upper, lower, whole = row * length, min(row + 1, len(source) - 1) * length, length - length % _LANES
    for x in range(0, whole, _LANES):
        first, second = load(source, upper + x, _LANES), load(source, lower + x, _LANES)
        store(line, at + x, convert(first, np.uint16) * (steps - below) + convert(second, np.uint16) * below)
    for x in range(whole, length):
        first1, second1 = load(source, upper + x, 1), load(source, lower + x, 1)
        store(line, at + x, convert(first1, np.uint16) * (steps - below) + convert(second1, np.uint16) * below)


@inlined
def _pixel(line: Any, start: int, channels: int) -> Any:
    pixel = convert(load(line, start, 4), np.int32) if channels > 1 else full(4, line[np.uint64(start)], np.int32)
    return convert(pixel, np.float32)


@inlined
def _write_row(line: Any, channels: int, samples: int, starts: Any, weights: Any, target: Any, at: int) -> None:
    for x in range(len(starts) // samples):
        value = full(4, 0.5, np.float32)
        for sample in range(samples * x, samples * (x + 1)):
            start = np.int64(starts[np.uint64(sample)])
            value += _pixel(line, start, channels) * load(weights, 8 * sample, 4)
            value += _pixel(line, start + channels, channels) * load(weights, 8 * sample + 4, 4)
        store(target, at + 4 * x, convert(min(convert(value, np.int32), 255), np.uint8))


@kernel
def _resample(source: Any, height: int, width: int, brighten: bool, target: Any) -> None:
    """Each pixel is one bilinear sample, or the mean of two by two where the image shrinks to half or less."""
    _, columns, channels = source.shape
    samples = 1 if 2 * width > columns else 2
    scale = (_gain(source, height, width) if brighten else 1.0) / (_ROW_STEPS * samples)
    starts, weights = np.empty(samples * width, np.uint32), np.empty((samples * width, 2, 4), np.float32)
    for x in range(samples * width):
        column, share = _tap(x, samples * width, columns)
        starts[x] = column * channels
        for lane in range(4):
            weights[x, 0, lane], weights[x, 1, lane] = (1 - share) * scale, share * scale
    length = columns * channels + _LANES  # a pixel's load runs past the row's end
    line = np.zeros(2 * length + _LANES, np.uint16)
    for y in range(height):
        for sample in range(samples):
            _blend_rows(source, samples * y + sample, samples * height, _ROW_STEPS // samples, line, sample * length)
        for x in range(0, columns * channels if samples > 1 else 0, _LANES):
            store(line, x, load(line, x, _LANES) + load(line, length + x, _LANES))
        at = 4 * y * target.shape[1]
        if channels == 3 and samples == 1:  # with constants, the compiler makes the commonest cases far faster
            _write_row(line, 3, 1, starts, weights, target, at)
        elif channels > 1 and samples == 2:
            _write_row(line, max(channels, 3), 2, starts, weights, target, at)
        else:
            _write_row(line, channels, samples, starts, weights, target, at)
