"""The commands that need ROS."""

import dataclasses
import itertools
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import DepthTopic, InfoTopic, OptionalInputs, with_settings
from people_bg_seg.errors import InputError, SetupError
from people_bg_seg.settings import Settings

if TYPE_CHECKING:
    from people_bg_seg.ros.tools.demo import Measurements

Rate = Annotated[
    float | None, typer.Option(min=0.01, max=1000, help="Frames per second. Default: a recording's own, or 30.")
]
Frames = Annotated[int | None, typer.Option(min=1, help="Publish exactly this many frames, looping if need be.")]
BagTopic = Annotated[str | None, typer.Option(help="A bag's camera. Default: its only one.")]
_SAMPLE_FRAMES = 180
_FEW_STILLS = 20  # the demo shows each of this few for a second


def play(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Images, folders, videos, bags or a webcam number.")
    ],
    topic: Annotated[str, typer.Option(help="Where to publish.")] = "image",
    frame_id: Annotated[str, typer.Option(help="The headers' frame.")] = "camera_optical_frame",
    bag_topic: BagTopic = None,
    depth_topic: DepthTopic = None,
    info_topic: InfoTopic = None,
    rate: Rate = None,
    speed: Annotated[float, typer.Option(min=0.01, max=100, help="Times the recorded speed.")] = 1,
    frames: Frames = None,
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end.")] = False,
    hold: Annotated[int, typer.Option(min=1, help="Publish each frame this many times.")] = 1,
    wait: Annotated[bool, typer.Option("--wait", help="Start only once there is a subscriber.")] = False,
    best_effort: Annotated[bool, typer.Option("--best-effort", help="Publish best effort, not reliably.")] = False,
    clock: Annotated[bool, typer.Option("--clock", help="Publish /clock, and stamp frames with it.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress bar.")] = False,
) -> None:
    """Publish files, bags or a webcam as a ROS camera."""
    from people_bg_seg.ros.runtime import running_ros

    failures, published = Failures(), 0
    with running_ros([]) as stop:
        from people_bg_seg.io.playlist import PlaylistItem, Role, items_of
        from people_bg_seg.io.sources import count_frames, find_sources
        from people_bg_seg.ros.tools.player import Player

        sources = find_sources(inputs, failures, webcams=True, on_left_out=out.print)

        def items() -> Iterator[PlaylistItem]:
            while True:
                before = published
                for item in items_of(sources, failures, (bag_topic, depth_topic, info_topic)):
                    is_image = item.role is Role.IMAGE
                    timed = dataclasses.replace(item, delay_s=is_image / rate) if rate else item
                    yield from [timed] * (hold if is_image else 1)
                if not (loop or frames) or published == before:
                    return

        bags = any(source.is_bag for source in sources)
        player = Player(topic, frame_id, stop, best_effort=best_effort, clock=clock, bags=bags)
        if wait and sources:
            player.wait_for_subscriber()
        total = frames or (None if loop else count_frames(sources, hold))
        with progress("Playing", total, quiet=quiet) as advance:
            for _ in itertools.islice(player.play(items(), speed), frames):
                published += 1
                advance()
        player.finish()
    out.print(f"{published} frames published")
    failures.exit_if_any()


@with_settings
def demo(
    settings: Settings,
    inputs: OptionalInputs = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The video to write.")] = Path("out/demo.mp4"),
    video: Annotated[bool, typer.Option(help="Without it, only the mask is subscribed to.")] = True,
    topic: BagTopic = None,
    rate: Rate = None,
    frames: Frames = None,
) -> None:
    """Run a camera, the node and a subscriber on this machine; write a video; print rate and latency."""
    from people_bg_seg.io.outputs import VideoWriter, atomic_output, refuse_to_overwrite
    from people_bg_seg.io.sample_clip import write_sample_clip
    from people_bg_seg.io.sources import count_frames, find_sources
    from people_bg_seg.ros.processes import keep_dds_on_loopback
    from people_bg_seg.ros.runtime import running_ros

    keep_dds_on_loopback()
    if output.suffix.lower() != ".mp4":
        raise InputError(f"{output}: the video's name must end in .mp4")
    with ExitStack() as stack:
        stop = stack.enter_context(running_ros([]))
        from people_bg_seg.ros.tools.demo import run_graph

        if not inputs:
            inputs = [write_sample_clip(Path(stack.enter_context(tempfile.TemporaryDirectory())), _SAMPLE_FRAMES)]
        errors: list[InputError] = []
        if not (sources := find_sources(inputs, errors.append, webcams=True)):
            raise errors[0]  # otherwise the camera reports them
        refuse_to_overwrite([output], (source.path for source in sources), overwrite=True)
        shown_rate = rate or sources[0].count_and_rate()[1]
        stills = len(sources) <= _FEW_STILLS and not any(source.is_video or source.is_bag for source in sources)
        hold = max(1, round(shown_rate)) if stills else 1
        arguments = [
            f"--{name}={value}"
            for name, value in {"rate": rate, "frames": frames, "hold": hold, "bag-topic": topic}.items()
            if value
        ]
        arguments += ["--", *map(str, inputs)]

        on_overlay = None
        if video:
            partial = stack.enter_context(atomic_output(output))
            on_overlay = stack.enter_context(closing(VideoWriter(partial, shown_rate))).write
        with progress("Masks", frames or count_frames(sources, hold)) as advance:
            measured = run_graph(arguments, settings, stop, advance, on_overlay)
    if not (measured.arrivals or measured.camera_failed or stop.requested):
        raise SetupError(f"no mask arrived for the {measured.frames} frames that were published")
    if measured.arrivals:
        print_measurements(measured)
        if video:
            out.print(f"Video:    {output}")
    raise typer.Exit(measured.camera_failed)


def print_measurements(measured: "Measurements") -> None:
    import numpy as np

    masks, seconds = len(measured.arrivals), measured.arrivals[-1] - measured.arrivals[0]
    median, p99 = 1000 * np.percentile(measured.latencies, [50, 99])
    memory = np.array(measured.memory) / 1e6
    out.print(f"Start:    the node subscribed after {measured.ready_s:.1f} s")
    out.print(f"Rate:     {(masks - 1) / (seconds or 1):.1f} Hz; {masks} masks for {measured.frames} frames")
    out.print(f"Latency:  median {median:.1f} ms, p99 {p99:.1f} ms, from the camera's publish to the mask's arrival")
    settled, last = memory[len(memory) // 10], memory[-1]
    out.print(f"Memory:   {settled:.0f} MB a tenth of the way in, {last:.0f} MB at the end, peak {memory.max():.0f} MB")


def doctor(
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to listen to each camera.")] = 4,
) -> None:
    """Look at the live ROS graph, and say why no mask arrives and how to fix it."""
    from people_bg_seg.ros.runtime import running_ros

    with running_ros([]) as stop:
        from people_bg_seg.ros.tools.doctor import findings, no_node
        from people_bg_seg.ros.tools.survey import survey

        seen = survey(seconds, stop)
    if stop.requested:
        raise typer.Exit(130)
    reports = {
        f"{node.name}: {len(node.stamps)} images on {node.topic} and {node.masks} masks in {seconds:g} s": findings(
            node, seen
        )
        for node in seen.observations
    } or {"No node:": [no_node(seen)]}
    for title, found in reports.items():
        out.print(title)
        for finding in found:
            out.print(f"  {'Problem' if finding.fatal else 'Warning'}: {finding.cause}\n  Fix: {finding.fix}")
        if not found:
            out.print("  Nothing is wrong.")
    raise typer.Exit(any(finding.fatal for found in reports.values() for finding in found))


def install_vision_msgs() -> None:
    """Generate vision_msgs and tf2_msgs in this Python environment, for the ROS 2 wheels from PyPI."""
    from people_bg_seg.ros.tools import message_build

    for package in message_build.missing_packages():
        with progress(f"Building {package} (up to a minute)", None):
            message_build.install(package)
    out.print("vision_msgs and tf2_msgs are installed")
