"""Each offline command, as a whole process: `python benchmarks/commands.py [INPUT...]`."""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
from harness import Row, frames_from, show

from people_bg_seg import Segmenter, Settings
from people_bg_seg.evaluation.bench import VGA, at_size, median_seconds
from people_bg_seg.io.bags.writer import writing_bag
from people_bg_seg.io.outputs import write_image
from people_bg_seg.messages import fields
from people_bg_seg.messages.topics import IMAGE

SHORT, LONG, LABELLED = 100, 1000, 50


def run(folder: Path, line: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of one command."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "people_bg_seg", *line.split()], cwd=folder, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"`people-bg-seg {line}` failed")
    return time.perf_counter() - started, peak / 1e6


def write_inputs(folder: Path, frames: list[np.ndarray], segmenter: Segmenter) -> None:
    random = np.random.default_rng(0)
    for number, whole in zip(range(LABELLED), itertools.cycle(frames)):
        # Crops in other colours, since `calibrate` refuses a set that shows only a few scenes.
        top, left = random.integers(80, 200), random.integers(320)
        crop = whole[top : top + 240, left : left + 320] * random.uniform(0.4, 1, whole.shape[2:])
        (frame,) = at_size([crop.astype(np.uint8)], VGA)
        write_image(folder / f"set/images/{number}.jpg", frame)
        write_image(folder / f"set/masks/{number}.png", segmenter.process(frame).person)
    for name, count in ("short", SHORT), ("long", LONG), ("other", LONG):
        with writing_bag(folder / name) as bag:
            for number, frame in zip(range(count), itertools.cycle(frames)):
                time_ns = 10**9 + number * 33_333_333
                bag.write("/image", IMAGE, time_ns, fields.image(fields.header_at(time_ns), frame))


def commands(folder: Path, frames: list[np.ndarray]) -> Iterator[Row]:
    segmenter, stamps = Segmenter(Settings(threads=1)), itertools.count(0, 1 / 30)
    write_inputs(folder, frames, segmenter)
    quick = {"--help": "--help", "segment, one image": "segment set/images/0.jpg -o out --overwrite"}
    for name, line in quick.items():
        yield name, f"{statistics.median(run(folder, line)[0] for _ in range(5)):.2f}", ""
    bare = "-o out --overwrite --no-overlay --no-bow --no-detect-frozen --threads 1"
    lines = {
        f"segment, {LABELLED} images": "segment set/images -o out --overwrite",
        f"evaluate, {LABELLED} images": "evaluate set",
        f"calibrate, {LABELLED} images": "calibrate set -o table.json",
        f"segment, a bag of {SHORT} frames, masks alone": f"segment short {bare}",
        f"the same with {LONG} frames": f"segment long {bare}",
        "two such bags, two workers": f"segment long other {bare} --jobs 2",
    }
    for name, line in lines.items():
        seconds, megabytes = run(folder, line)
        yield name, f"{seconds:.2f}", f"{megabytes:.0f}"
    each = median_seconds(lambda frame: segmenter.process(frame, next(stamps)), frames)
    yield f"the library alone, {LONG} frames", f"{LONG * each:.2f}", ""


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        show(["VGA", "s", "Peak MB"], commands(Path(scratch), at_size(frames_from(sys.argv[1:], 50), VGA)))
