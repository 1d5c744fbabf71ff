"""Whether abuse leaves a trace in the node's memory, threads or latency: `python benchmarks/soak.py [INPUT...]`."""

import statistics
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Row, frames_from, show
from lifecycle_msgs.srv import ChangeState
from rig import Rig, messages, running

from people_bg_seg.evaluation.bench import VGA, at_size
from people_bg_seg.messages import fields
from people_bg_seg.messages.encodings import ENCODINGS
from people_bg_seg.messages.topics import TOPICS

MALFORMED, CYCLES = 10_000, 50
DEACTIVATE, CLEANUP, CONFIGURE, ACTIVATE = 4, 2, 1, 3


def malformed(random: np.random.Generator) -> dict[str, Any]:
    height, width, step = (int(random.choice([0, 1, 3, 40, 120, 2**16, 2**32 - 1])) for _ in range(3))
    encoding = str(random.choice([*ENCODINGS, "", "nv21", "16UC1", "32FC1", "é" * 300]))
    data = random.integers(256, size=height * step if height * step < 20_000 else 5, dtype=np.uint8)
    content = {"height": height, "width": width, "step": step, "encoding": encoding, "data": data}
    return messages(image=content, depth=content)


def cycle(rig: Rig) -> None:
    client = rig.create_client(ChangeState, "people_bg_seg/change_state")
    client.wait_for_service()
    rig.spin(0.5)
    for transition in [DEACTIVATE, CLEANUP, CONFIGURE, ACTIVATE] * CYCLES:
        request = ChangeState.Request()
        request.transition.id = transition
        rig.spinner.spin_until_future_complete(answer := client.call_async(request), timeout_sec=30)
        if not (answer.done() and answer.result().success):
            raise SystemExit(f"transition {transition} failed")


def rows(frames: list[np.ndarray]) -> Iterator[Row]:
    good, random = [messages(image=fields.image({}, frame)) for frame in frames], np.random.default_rng(0)
    bad = [malformed(random) for _ in range(MALFORMED)]
    with running(list(TOPICS)) as rig:
        trials = {
            "5 s of good frames": lambda: rig.stream(good, 150, 30),
            f"{MALFORMED} malformed messages": lambda: rig.stream(bad, MALFORMED, 400),
            f"{CYCLES} lifecycle cycles": lambda: cycle(rig),
            "10 s at 200 Hz": lambda: rig.stream(good, 2000, 200),
        }
        for name, trial in trials.items():
            trial()
            rig.spin(1)
            rig.stream(good, 45, 15)
            latency = 1000 * statistics.median(rig.latencies["background_mask"])
            yield name, f"{rig.process.memory_info().rss / 1e6:.0f}", str(rig.process.num_threads()), f"{latency:.1f}"


if __name__ == "__main__":
    show(["After", "MB", "Threads", "Median ms"], rows(at_size(frames_from(sys.argv[1:], 20), VGA)))
