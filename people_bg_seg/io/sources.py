"""The inputs that a user names, and the frames of images, videos and webcams."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError, naming
from people_bg_seg.imaging.image_files import IMAGE_SUFFIXES, count_pages, read_image, read_pages
from people_bg_seg.imaging.limits import check_image_size
from people_bg_seg.io.folders import bags_among, is_bag_file, is_result_folder, list_files

# These state no number of frames, and what OpenCV makes of their duration or size can be far off.
_STREAM_SUFFIXES = frozenset(
    {".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".vob", ".m2v", ".flv"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".mjpg", ".mjpeg"}
)
VIDEO_SUFFIXES = _STREAM_SUFFIXES | frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".mxf", ".ogv", ".y4m", ".gif"}
)
DEFAULT_RATE_HZ = 30.0
_MIN_SHARE_OF_FRAMES = 0.95  # some containers only estimate their frame count
_MAX_LISTED_KINDS = 12

OnError = Callable[[InputError], None]


@dataclass(frozen=True)
class Source:
    """An image, a video, a webcam or a bag. The `bags` package reads a bag."""

    path: Path
    name: Path  # the path below the folder that the user gave, or else the file's name
    webcam: int | None = None
    pages: int = 1  # an image file with several pages or frames counts as a video

    @property
    def is_video(self) -> bool:
        is_video_file = self.path.suffix.lower() in VIDEO_SUFFIXES and not self.path.is_dir()
        return is_video_file or self.webcam is not None or self.pages > 1

    @property
    def is_bag(self) -> bool:
        return self.webcam is None and (
            self.path.suffix.lower() == ".bag" or is_bag_file(self.path) or self.path.is_dir()
        )

    def frames(self) -> Iterator[NDArray[np.uint8]]:
        """Raises InputError, naming the file, after the frames that could be read."""
        if self.pages > 1:
            yield from read_pages(self.path)
            return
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
                expected, count = self._stated_count(capture), 0
                while (frame := capture.read()[1]) is not None:
                    count += 1
                    yield frame
            finally:
                capture.release()
            if count == 0 or count < _MIN_SHARE_OF_FRAMES * expected - 1:
                raise InputError(f"the video is cut short or damaged: {count} of {max(expected, 0)} frames were read")

    def count_and_rate(self) -> tuple[int | None, float]:
        """The number of frames, where the source states it, and their rate in Hz."""
        if self.pages > 1:
            return self.pages, DEFAULT_RATE_HZ
        if not self.is_video or self.webcam is not None:
            return (None if self.is_video or self.is_bag else 1), DEFAULT_RATE_HZ
        try:
            capture = self._open()
        except InputError:  # `frames` reports it
            return None, DEFAULT_RATE_HZ
        count, rate = self._stated_count(capture), capture.get(cv2.CAP_PROP_FPS)
        capture.release()
        return (count if count > 0 else None), (rate if 0 < rate <= 1000 else DEFAULT_RATE_HZ)

    def _open(self) -> cv2.VideoCapture:
        if self.webcam is not None:
            return cv2.VideoCapture(self.webcam)
        capture = cv2.VideoCapture(video_path(self.path), cv2.CAP_FFMPEG)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # a phone stores portrait frames sideways; the default varies
        return capture

    def _stated_count(self, capture: cv2.VideoCapture) -> int:
        return 0 if self.path.suffix.lower() in _STREAM_SUFFIXES else int(capture.get(cv2.CAP_PROP_FRAME_COUNT))


def video_path(path: Path) -> str:
    """A path as OpenCV needs it: absolute, so that it cannot pass for a URL, and in UTF-8."""
    try:
        return bytes(path.absolute()).decode()
    except UnicodeDecodeError:
        raise InputError("a video's path must be valid UTF-8; rename it") from None


def find_sources(
    inputs: Iterable[Path],
    on_error: OnError,
    *,
    webcams: bool = False,
    on_left_out: Callable[[str], None] = lambda _: None,
) -> list[Source]:
    """Expand folders, keeping each file once. With `webcams`, a number that names no file is a webcam.

    `on_left_out` gets a line for each folder that also holds other things.
    """
    found: dict[Path, Source] = {}
    for path in inputs:
        sources = []
        if path.is_dir():
            sources = _sources_below(path, on_error, on_left_out)
        elif path.is_file():
            sources = [Source(path, Path(path.name), pages=count_pages(path))]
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


def _sources_below(folder: Path, on_error: OnError, on_left_out: Callable[[str], None]) -> list[Source]:
    def skip(subfolder: Path) -> bool:
        if is_output := is_result_folder(subfolder):
            on_left_out(f"{subfolder}: left out, since it is the output of an earlier run")
        return is_output

    files = list_files(folder, lambda error: on_error(InputError(f"{error.filename}: {error.strerror}")), skip=skip)
    suffixes, bags = IMAGE_SUFFIXES | VIDEO_SUFFIXES, bags_among(files)
    media = [file for file in files if file.suffix.lower() in suffixes]
    used = {*media, *bags}
    if others := Counter(file.suffix.lower() or file.name for file in files if used.isdisjoint((file, file.parent))):
        kinds = ", ".join(f"{kind} ({count})" for kind, count in others.most_common(_MAX_LISTED_KINDS))
        more = ", and other kinds" if len(others) > _MAX_LISTED_KINDS else ""
        on_left_out(f"{folder}: left out, since they are no images, videos or bags that can be read: {kinds}{more}")
    names = {path: path.relative_to(folder) if path != folder else Path(folder.resolve().name) for path in media + bags}
    return [Source(path, name, pages=count_pages(path)) for path, name in names.items()]


def count_frames(sources: Iterable[Source], copies: int = 1) -> int | None:
    """With `copies` of each frame. None if a source does not state its number."""
    counts = [source.count_and_rate()[0] for source in sources]
    return None if None in counts else copies * sum(filter(None, counts))
