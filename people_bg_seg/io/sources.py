"""The inputs that a user names, and the frames of images, videos and webcams."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError, naming
from people_bg_seg.imaging.image_files import IMAGE_SUFFIXES, read_image
from people_bg_seg.imaging.limits import check_image_size
from people_bg_seg.io.folders import bags_below, files_below, is_bag_file

VIDEO_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".ogv", ".gif"})
DEFAULT_RATE_HZ = 30.0
_MIN_SHARE_OF_FRAMES = 0.95  # some containers only estimate their frame count

OnError = Callable[[InputError], None]


@dataclass(frozen=True)
class Source:
    """An image, a video, a webcam or a bag. The `bags` package reads a bag."""

    path: Path
    name: Path  # the path below the folder that the user gave, or else the file's name
    webcam: int | None = None

    @property
    def is_video(self) -> bool:
        return self.webcam is not None or (self.path.suffix.lower() in VIDEO_SUFFIXES and not self.path.is_dir())

    @property
    def is_bag(self) -> bool:
        return self.webcam is None and (
            self.path.suffix.lower() == ".bag" or is_bag_file(self.path) or self.path.is_dir()
        )

    def frames(self) -> Iterator[NDArray[np.uint8]]:
        """Raises InputError, naming the file, after the frames that could be read."""
        if not self.is_video:
            yield read_image(self.path)
            return
        with naming(self.path):
            capture = self._open()
            try:
                if not capture.isOpened():
                    raise InputError("not a readable video" if self.webcam is None else "cannot open this webcam")
                check_image_size(
                    int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
                )
                expected, count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0
                while (frame := capture.read()[1]) is not None:
                    count += 1
                    yield frame
            finally:
                capture.release()
            if count == 0 or count < _MIN_SHARE_OF_FRAMES * expected - 1:
                raise InputError(f"the video is cut short or damaged: {count} of {max(expected, 0)} frames were read")

    def count_and_rate(self) -> tuple[int | None, float]:
        """The number of frames, where the source states it, and their rate in Hz."""
        if not self.is_video or self.webcam is not None:
            return (None if self.is_video or self.is_bag else 1), DEFAULT_RATE_HZ
        try:
            capture = self._open()
        except InputError:  # `frames` reports it
            return None, DEFAULT_RATE_HZ
        count, rate = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), capture.get(cv2.CAP_PROP_FPS)
        capture.release()
        return (count if count > 0 else None), (rate if 0 < rate <= 1000 else DEFAULT_RATE_HZ)

    def _open(self) -> cv2.VideoCapture:
        if self.webcam is not None:
            return cv2.VideoCapture(self.webcam)
        return cv2.VideoCapture(video_path(self.path), cv2.CAP_FFMPEG)


def video_path(path: Path) -> str:
    """A path as OpenCV needs it: absolute, so that it cannot pass for a URL, and in UTF-8."""
    try:
        return bytes(path.absolute()).decode()
    except UnicodeDecodeError:
        raise InputError("a video's path must be valid UTF-8; rename it") from None


def find_sources(inputs: Iterable[Path], on_error: OnError, *, webcams: bool = False) -> list[Source]:
    """Expand folders, keeping each file once. With `webcams`, a number that names no file is a webcam."""
    found: dict[Path, Source] = {}
    for path in inputs:
        sources = []
        if path.is_dir():
            files = files_below(path, IMAGE_SUFFIXES | VIDEO_SUFFIXES) + bags_below(path)
            sources = [
                Source(file, file.relative_to(path) if file != path else Path(path.resolve().name)) for file in files
            ]
        elif path.is_file():
            sources = [Source(path, Path(path.name))]
        elif webcams and str(path).isdecimal():
            sources = [Source(path, path, int(str(path)))]
        if not sources:
            on_error(
                InputError(
                    f"{path}: {'holds no images, videos or bags' if path.is_dir() else 'no such file or folder'}"
                )
            )
        for source in sources:
            found.setdefault(source.path.absolute(), source)
    return list(found.values())


def count_frames(sources: Iterable[Source], copies: int = 1) -> int | None:
    """With `copies` of each frame. None if a source does not state its number."""
    counts = [source.count_and_rate()[0] for source in sources]
    return None if None in counts else copies * sum(filter(None, counts))
