"""`bench`: the time from image to mask, and a peer's on the same frames."""

import itertools
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.io.outputs import write_image
from people_bg_seg.io.playlist import Role, items_of
from people_bg_seg.io.sample_clip import sample_clip
from people_bg_seg.io.sources import OnError, find_sources
from people_bg_seg.segmenter import Segmenter

Item = TypeVar("Item")

VGA = 640, 480
SIZES = (320, 240), VGA, (1280, 720), (1920, 1080), (3840, 2160)
_PASSES = 3


def read_frames(inputs: list[Path], count: int, on_error: OnError) -> list[Pixels]:
    """The first frames of the inputs, or without inputs the sample clip."""
    if not inputs:
        return list(sample_clip(count))
    items = items_of(find_sources(inputs, on_error, webcams=True), on_error)
    found = (item.content for item in items if item.role is Role.IMAGE and item.content is not None)
    return list(itertools.islice(found, count))


def at_size(frames: list[Pixels], size: tuple[int, ...]) -> list[Pixels]:
    return [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]


def median_seconds(work: Callable[[Item], object], items: list[Item]) -> float:
    work(items[0])
    seconds = []
    for item in items * _PASSES:
        start = time.perf_counter()
        work(item)
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def time_segmenter(segmenter: Segmenter, frames: list[Pixels]) -> float:
    # A blind frame skips the work, and would flatter the result.
    examined = [frame for frame in frames if not segmenter.process(frame).blind]
    if not examined:
        raise InputError("every frame is blind or too small, so there is nothing to time")
    return median_seconds(segmenter.process, examined)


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
