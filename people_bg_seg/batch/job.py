"""One input of `segment`, from reading it to its finished outputs. It may run on another machine."""

import functools
import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from people_bg_seg.batch.records import frame_record
from people_bg_seg.batch.statistics import InputStatistics
from people_bg_seg.errors import InputError, SetupError, naming
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.overlay import draw_overlay
from people_bg_seg.imaging.process_wide import configure_process
from people_bg_seg.io.digests import input_digest, input_status, models_digest
from people_bg_seg.io.outputs import VideoWriter, atomic_output, write_image
from people_bg_seg.io.playlist import Topics
from people_bg_seg.io.sources import DEFAULT_RATE_HZ, Source
from people_bg_seg.messages.pipeline import for_clock
from people_bg_seg.results import Result
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings

SegmentedFrame = tuple[Pixels, Result, dict[str, Any]]  # with what its line in detections.jsonl says of it


@dataclass(frozen=True)
class Job:
    source: Source
    shown_as: str  # the source's path as the user gave it
    name: str
    output: Path
    target: str  # below the output folder: the mask, the folder of masks, or the bag
    settings: Settings
    models: str  # the digest of the models that the run started with
    overlay: bool
    topics: Topics

    @property
    def overlay_file(self) -> Path:
        suffix = ".mp4" if self.source.is_video or self.source.is_bag else ".jpg"
        return self.output / "overlays" / f"{self.name}{suffix}"


def segmenter_for(settings: Settings, models: str) -> Segmenter:
    """Each thread has its own, because a bag's frames share a memory."""
    return _cached_segmenter(settings, models, threading.get_ident())


@functools.lru_cache(maxsize=16)
def _cached_segmenter(settings: Settings, models: str, _thread: int) -> Segmenter:
    """A cluster's workers outlive a run, and a model may be replaced at the same path before the next."""
    configure_process()  # this may be a worker's process
    segmenter = Segmenter(settings)
    if models_digest(settings) != models:
        raise SetupError(
            "a worker has other models than this run started with; install the same release on every worker, "
            "and replace no model or calibration during a run"
        )
    return segmenter


def run_job(job: Job, lines_file: Path, on_frame: Callable[[], None]) -> dict[str, Any]:
    """Returns its summary. Raises InputError if no frame could be read."""
    identity = {"input_status": input_status(job.source.path), "input_digest": input_digest(job.source.path)}
    statistics = InputStatistics(keep_pictures=job.source.is_video or job.source.is_bag)
    with ExitStack() as stack:
        lines = stack.enter_context(stack.enter_context(atomic_output(lines_file)).open("w", encoding="utf-8"))
        frames = _bag_frames(job, stack, statistics) if job.source.is_bag else _file_frames(job, stack)
        video = None
        if job.overlay and statistics.keep_pictures:
            partial = stack.enter_context(atomic_output(job.overlay_file))
            video = stack.enter_context(
                closing(VideoWriter(partial, DEFAULT_RATE_HZ if job.source.is_bag else job.source.count_and_rate()[1]))
            )
        try:
            started = time.perf_counter()
            for image, result, place in frames:
                if video:
                    video.write(draw_overlay(image, result))
                elif job.overlay:
                    write_image(job.overlay_file, draw_overlay(image, result))
                record = {"source": job.shown_as, "frame": statistics.frames, **place}
                lines.write(json.dumps(record | frame_record(result, bow=job.settings.bow)) + "\n")
                now = time.perf_counter()
                statistics.add(image, result, now - started, place)
                started = now
                on_frame()
        except InputError as error:
            if not statistics.frames:
                raise
            statistics.problems.append(str(error))
    return statistics.summary() | identity


def _file_frames(job: Job, stack: ExitStack) -> Iterator[SegmentedFrame]:
    segmenter, target = segmenter_for(job.settings, job.models), job.output / job.target
    folder = stack.enter_context(atomic_output(target)) if job.source.is_video else None

    def frames() -> Iterator[SegmentedFrame]:
        for index, image in enumerate(job.source.frames()):
            with naming(job.source.path):
                result = segmenter.process(image)
            write_image(folder / f"{index:06d}.png" if folder else target, result.background)
            yield image, result, {"mask": f"{job.target}/{index:06d}.png" if folder else job.target}

    return frames()


def _bag_frames(job: Job, stack: ExitStack, statistics: InputStatistics) -> Iterator[SegmentedFrame]:
    # rosbags takes long to import.
    from people_bg_seg.batch.replay import Replay
    from people_bg_seg.io.bags.camera import CameraTopics
    from people_bg_seg.io.bags.reader import Bag
    from people_bg_seg.io.bags.writer import writing_bag

    with naming(job.source.path):
        bag = stack.enter_context(Bag(job.source.path))
        topics = CameraTopics(*job.topics).found_in(bag)
    settings = for_clock(job.settings, simulated="/clock" in bag.kinds)
    segmenter = segmenter_for(settings, job.models)
    segmenter.forget()
    replay = Replay(segmenter, bag, topics, stack.enter_context(writing_bag(job.output / job.target)))

    def frames() -> Iterator[SegmentedFrame]:
        for frame in replay.frames():
            yield frame.image, frame.result, {"mask": job.target, **replay.record(frame)}
        statistics.notes += replay.notes()
        with naming(job.source.path):
            replay.check_nothing_lost()

    return frames()
