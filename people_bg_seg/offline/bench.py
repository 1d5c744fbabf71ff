"""`bench`: the time from image to mask, beside a peer's in the same run."""

import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.io.outputs import write_image
from people_bg_seg.parts.detector import Pixels
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings

SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080)
_PASSES = 5


@dataclass(frozen=True)
class Timing:
    """Medians in seconds, on frames of one (width, height)."""

    size: tuple[int, int]
    by_threads: dict[int, float]
    peer: float | None


def time_sizes(frames: list[Pixels], settings: Settings, peer: str | None) -> Iterator[Timing]:
    segmenters = {count: Segmenter(settings.model_copy(update={"threads": count})) for count in (1, settings.threads)}
    for size in SIZES:
        resized: list[Pixels] = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]
        ours = {count: time_segmenter(segmenter, resized) for count, segmenter in segmenters.items()}
        yield Timing(size, ours, time_peer(peer, resized) if peer and size == (640, 480) else None)


def time_segmenter(segmenter: Segmenter, frames: list[Pixels]) -> float:
    # A blind frame skips the work, and would flatter the result.
    examined = [frame for frame in frames if not segmenter.process(frame).blind]
    if not examined:
        raise InputError("every frame is blind or too small, so there is nothing to time")
    seconds = []
    for frame in examined * _PASSES:
        start = time.perf_counter()
        segmenter.process(frame)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def time_peer(command: str, frames: list[Pixels]) -> float:
    """Run `command IMAGE...`, which prints its median seconds per frame."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.png") for number in range(len(frames))]
        for path, frame in zip(paths, frames, strict=True):
            write_image(path, frame)
        try:
            run = subprocess.run([*shlex.split(command), *paths], stdout=subprocess.PIPE, text=True, check=True)
            return float(run.stdout.split()[-1])
        except (OSError, ValueError, IndexError, subprocess.CalledProcessError):
            raise InputError(f"the peer {command!r} did not run and print its seconds per frame") from None
