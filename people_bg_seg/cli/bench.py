import itertools
from typing import Annotated

import typer
from rich.table import Table

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import OptionalInputs, with_settings
from people_bg_seg.settings import Method, Settings


@with_settings
def bench(
    settings: Settings,
    inputs: OptionalInputs = None,
    peer: Annotated[
        list[str] | None,
        typer.Option(help="A command that takes image files and prints its median seconds per frame. Repeat for more."),
    ] = None,
    frames: Annotated[int, typer.Option(min=1, max=200, help="How many frames to time.")] = 20,
    all_methods: Annotated[bool, typer.Option("--all-methods", help="Time every method.")] = False,
) -> None:
    """Time image to mask at several sizes, and at VGA against peers."""
    from people_bg_seg.evaluation.bench import SIZES, VGA, at_size, read_frames, time_peer, time_segmenter
    from people_bg_seg.imaging.simd.target import PATH
    from people_bg_seg.segmenter import Segmenter

    failures = Failures()
    if not (images := read_frames(inputs or [], frames, failures)):
        raise typer.Exit(1)
    segmenters = {
        (str(method), str(threads)): Segmenter(settings.model_copy(update={"method": method, "threads": threads}))
        for method, threads in itertools.product(Method if all_methods else [settings.method], (1, settings.threads))
    }
    peers = [time_peer(command, at_size(images, VGA)) for command in peer or []]
    seconds = {}
    with progress("Timing", len(SIZES) * len(segmenters)) as advance:
        for size in SIZES:
            resized = at_size(images, size)
            for name, segmenter in segmenters.items():
                seconds[name, size] = time_segmenter(segmenter, resized)
                advance()

    out.print(f"Median ms from image to mask, over {len(images)} frames, on {PATH} kernels")
    table = Table("Method", "Threads", *("{}x{}".format(*size) for size in SIZES), box=None)
    for name in segmenters:
        table.add_row(*name, *(f"{1000 * seconds[name, size]:.2f}" for size in SIZES))
    out.print(table, soft_wrap=False)
    for command, theirs in zip(peer or [], peers, strict=True):
        out.print(f"\n{command}: {1000 * theirs:.1f} ms at VGA")
        for method in dict.fromkeys(method for method, _ in segmenters):
            ratios = (
                f"{theirs / seconds[name, VGA]:.2f} times as fast with threads={name[1]}"
                for name in segmenters
                if name[0] == method
            )
            out.print(f"  {method} is {', '.join(ratios)}")
    failures.exit_if_any()
