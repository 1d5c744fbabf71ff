"""Writing files so that nothing is lost, and nothing half-written looks finished."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.imaging.drawing import letterbox
from people_bg_seg.io.sources import video_path

PARTIAL_PREFIX = ".partial-"
_JPEG_SIDE, _VIDEO_SIDE = 65_000, 4096


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path], *, overwrite: bool) -> None:
    """Raise InputError if an output, file or folder, holds an input, or exists without `overwrite`."""
    existing = {path.resolve(): path for path in outputs if path.exists()}
    if not existing:
        return
    for path in inputs:
        real = path.resolve()
        if any(place in existing for place in (real, *real.parents)):
            raise InputError(f"{path}: this input is where an output would go; choose another output")
    if not overwrite:
        raise InputError(f"{next(iter(existing.values()))}: already exists; choose another output, or pass --overwrite")


@contextmanager
def atomic_output(path: Path) -> Iterator[Path]:
    """Yield a hidden path for a file or a folder, which becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix[-8:]}")
    try:
        yield partial
        if partial.is_dir() and path.is_dir():
            remove(path)
        if partial.exists():
            partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_image(path: Path, image: NDArray[np.uint8]) -> None:
    if path.suffix == ".jpg" and max(image.shape) > _JPEG_SIDE:
        image = letterbox(image, _within(image, _JPEG_SIDE))
    encoded = cv2.imencode(path.suffix, image)[1]
    with atomic_output(path) as partial:
        partial.write_bytes(encoded.data)


def _within(image: NDArray[np.uint8], longest: int) -> tuple[int, int]:
    """The image's (width, height), shrunk to a codec's limit and made even."""
    shrink = max(1, max(image.shape) / longest)
    return 2 * max(1, int(image.shape[1] / shrink / 2)), 2 * max(1, int(image.shape[0] / shrink / 2))


class VideoWriter:
    """An MPEG-4 video of the first frame's size. Later frames are fitted into it."""

    def __init__(self, path: Path, rate_hz: float) -> None:
        self._path, self._rate_hz = path, rate_hz
        self._writer: cv2.VideoWriter | None = None
        self._size, self._written = (0, 0), 0

    def write(self, frame: NDArray[np.uint8]) -> None:
        if self._writer is None:
            self._size = _within(frame, _VIDEO_SIDE)
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(video_path(self._path), codec, round(self._rate_hz, 2), self._size)
            if not self._writer.isOpened():
                raise OSError(f"cannot write a video in {self._path.parent}; use a writable path ending in .mp4")
        self._writer.write(letterbox(frame, self._size))
        self._written += 1

    def close(self) -> None:
        """Raises OSError unless the file holds every frame. OpenCV itself reports no failed write."""
        if self._writer and self._writer.isOpened():
            self._writer.release()
            if _count_packets(self._path) < self._written:
                raise OSError(f"a video could not be written whole in {self._path.parent}; the disk may be full")


def _count_packets(path: Path) -> int:
    capture, count = cv2.VideoCapture(video_path(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1]), 0  # no decoding
    while capture.grab():
        count += 1
    capture.release()
    return count
