"""The node at its default settings, under a 30 Hz camera: `python benchmarks/live.py [INPUT...]`."""

import statistics
import sys
import time
from collections.abc import Iterator

import numpy as np
from harness import Row, frames_from, show
from rig import messages, running

from people_bg_seg import Segmenter
from people_bg_seg.evaluation.bench import SIZES, VGA, at_size
from people_bg_seg.messages import fields
from people_bg_seg.messages.topics import TOPICS
from people_bg_seg.ros.simulation.world import INTRINSICS, World

RATE_HZ, FRAMES, MASK = 30, 450, "background_mask"


def library(frames: list[np.ndarray]) -> Row:
    """At the camera's pace, since a core that has idled is slower."""
    segmenter, seconds = Segmenter(), []
    for number in range(FRAMES // 3):
        started = time.perf_counter()
        segmenter.process(frames[number % len(frames)], number / RATE_HZ)
        seconds.append(time.perf_counter() - started)
        time.sleep(max(1 / RATE_HZ - seconds[-1], 0))
    return "the library alone, VGA", "", f"{1000 * statistics.median(seconds):.1f}"


def live(name: str, frames: list[np.ndarray], topics: list[str]) -> Iterator[Row]:
    sent = [messages(image=fields.image({}, frame)) for frame in frames]
    if "people_points" in topics:
        info = {"header": {"frame_id": "optical"}, "width": VGA[0], "height": VGA[1], "k": INTRINSICS.ravel().tolist()}
        depth, random = World().step(0.1, 0).depth_mm, np.random.default_rng(0)
        for one in sent:  # without noise, it would be frozen
            noisy = depth + random.integers(3, size=depth.shape, dtype=np.uint16)
            one |= messages(depth=fields.image({}, noisy), camera_info=info)
            one["image"].header.frame_id = "optical"
    with running(topics) as rig:
        if topics == [MASK] and frames[0].shape[1::-1] == VGA:
            yield "no camera", "", "", "", f"{rig.cpu_share(lambda: rig.spin(5)):.1%}"
        rig.stream(sent, RATE_HZ, RATE_HZ)
        share = rig.cpu_share(lambda: rig.stream(sent, FRAMES, RATE_HZ))
        for topic in (topic for topic in (MASK, "bow_detections", "people_points", "people_scan") if topic in topics):
            median, p99 = 1000 * np.percentile(rig.latencies[topic] or [np.nan], [50, 99])
            figures = f"{RATE_HZ * len(rig.latencies[topic]) / FRAMES:.1f}", f"{median:.1f}", f"{p99:.1f}"
            yield (name, *figures, f"{share:.0%}") if topic == MASK else (f"  {topic}", *figures)


def rows(frames: list[np.ndarray]) -> Iterator[Row]:
    vga = at_size(frames, VGA)
    yield library(vga)
    for size in SIZES[1:4]:
        yield from live("mask, {}x{}".format(*size), at_size(frames, size), [MASK])
    yield from live("mask and bag-of-words, VGA", vga, [MASK, "bow_detections"])
    yield from live("every topic with depth, VGA", vga, list(TOPICS))


if __name__ == "__main__":
    show(["Camera to subscriber", "Hz", "Median ms", "p99 ms", "Of one core"], rows(frames_from(sys.argv[1:], 40)))
