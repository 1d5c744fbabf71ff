"""Each feature through Python, on one thread: `python benchmarks/features.py [INPUT...]`."""

import itertools
import sys
from collections.abc import Iterator
from types import SimpleNamespace

import cv2
import numpy as np
from harness import Row, frames_from, show

from people_bg_seg import BowDetector, Segmenter, Settings
from people_bg_seg.detectors.bow.descriptors import BIN_SIZES_PX, STEP_PX
from people_bg_seg.detectors.bow.picture import working_image
from people_bg_seg.evaluation.bench import SIZES, VGA, at_size, median_seconds
from people_bg_seg.messages.encodings import ENCODINGS, decode_image_message
from people_bg_seg.ros.simulation.world import INTRINSICS, World
from people_bg_seg.settings import NET_INPUT_SIZES_PX, BowMethod

SHOWN_SIZES = SIZES[0], VGA, *SIZES[-2:]


def features(frames: list[np.ndarray]) -> Iterator[tuple[str, float]]:
    segmenter, stamps = Segmenter(Settings(threads=1)), itertools.count(0, 1 / 30)
    room = World().step(0.1, 0)
    size = frames[0].shape[1::-1]
    depth, matrix = cv2.resize(room.depth_mm, size) * np.float32(0.001), INTRINSICS * size[0] / VGA[0]

    def with_depth(frame: np.ndarray) -> object:
        result = segmenter.process(frame, depth=depth, intrinsics=matrix)
        return result.people_points, result.background_depth, result.detections_3d

    yield "mask", median_seconds(segmenter.process, frames)
    yield "mask of an empty room", median_seconds(segmenter.process, at_size([room.image] * 5, size))
    yield "mask of a crowd", median_seconds(segmenter.process, at_size([np.tile(f, (1, 4, 1)) for f in frames], size))
    yield "with confidence", median_seconds(lambda frame: segmenter.process(frame).confidence, frames)
    yield "with boxes", median_seconds(lambda frame: segmenter.process(frame).detections, frames)
    yield "with memory and tracks", median_seconds(lambda frame: segmenter.process(frame, next(stamps)), frames)
    yield "with depth outputs", median_seconds(with_depth, frames)
    yield "with bow_detections", median_seconds(lambda frame: segmenter.process(frame).bow_detections, frames)
    for method in BowMethod:
        yield f"BowDetector({method}).best", median_seconds(BowDetector(method).best, frames)


def sift_descriptors(frames: list[np.ndarray]) -> float:
    """OpenCV's time for as many descriptors as `best` reads, on an image of its working size."""
    greys = [cv2.cvtColor(working_image(frame), cv2.COLOR_BGR2GRAY) for frame in frames[:3]]
    rows, columns = (range(STEP_PX // 2, side, STEP_PX) for side in greys[0].shape)
    points = [cv2.KeyPoint(x, y, size / 1.5, 0) for size in BIN_SIZES_PX for y in rows for x in columns]
    return median_seconds(lambda grey: cv2.SIFT.create().compute(grey, points), greys)


def encodings(frame: np.ndarray) -> Iterator[tuple[str, float]]:
    height, width = frame.shape[:2]
    steps = {name: width * size * channels for name, (size, channels, _) in ENCODINGS.items()}
    for name, step in (steps | {"nv12": width * 3 // 2, "nv21": width * 3 // 2, "nv24": width * 3}).items():
        data = np.resize(frame, height * step).tobytes()
        message = SimpleNamespace(encoding=name, height=height, width=width, step=step, data=data, is_bigendian=False)
        yield f"decode {name}", median_seconds(decode_image_message, [message] * 3)
    for codec in "jpeg", "png":
        message = SimpleNamespace(format=codec, data=cv2.imencode(f".{codec}", frame)[1].tobytes())
        yield f"decode {codec}", median_seconds(decode_image_message, [message] * 2)


def rows_by_size(frames: list[np.ndarray]) -> Iterator[Row]:
    sized = (at_size(frames, size) for size in SHOWN_SIZES)
    for cells in zip(*([*features(some), *encodings(some[0])] for some in sized), strict=True):
        yield cells[0][0], *(f"{1000 * seconds:.2f}" for _, seconds in cells)


if __name__ == "__main__":
    given = frames_from(sys.argv[1:], 12)
    show(["Python, ms", *("{}x{}".format(*size) for size in SHOWN_SIZES)], rows_by_size(given))
    vga = at_size(given, VGA)
    times = {
        f"net at {px} px": median_seconds(Segmenter(Settings(method="net", net_input_px=px, threads=1)).process, vga)
        for px in NET_INPUT_SIZES_PX
    } | {"OpenCV's SIFT, descriptors alone": sift_descriptors(vga)}
    show(["VGA", "ms"], ((name, f"{1000 * seconds:.2f}") for name, seconds in times.items()))
