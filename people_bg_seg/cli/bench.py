import itertools
from typing import Annotated

import typer
from rich.table import Table

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import OptionalInputs, with_settings
from people_bg_seg.settings import Settings


@with_settings
def bench(
    settings: Settings,
    inputs: OptionalInputs = None,
    peer: Annotated[
        str | None, typer.Option(help="A command that takes image files and prints its median seconds per frame.")
    ] = None,
    frames: Annotated[int, typer.Option(min=1, max=200, help="How many frames to time.")] = 30,
) -> None:
    """Time image to mask at several sizes, and at VGA against a peer."""
    from people_bg_seg.io.sample_clip import sample_clip
    from people_bg_seg.io.sources import find_sources
    from people_bg_seg.offline.bench import SIZES, time_sizes
    from people_bg_seg.offline.playlist import items_of
    from people_bg_seg.simd.target import PATH

    failures = Failures()
    if inputs:
        items = items_of(find_sources(inputs, failures, webcams=True), failures)
        found = (item.content for item in items if item.role == "image" and item.content is not None)
        images = list(itertools.islice(found, frames))
    else:
        images = list(sample_clip(frames))
    if not images:
        raise typer.Exit(1)

    threads = sorted({1, settings.threads})
    table = Table("Size", *(f"{count} thread{'s' * (count > 1)}" for count in threads), box=None)
    if peer:
        table.add_column("Peer")
    with progress("Timing", len(SIZES)) as advance:
        for timing in time_sizes(images, settings, peer):
            cells = ["{}x{}".format(*timing.size), *(f"{1000 * timing.by_threads[count]:.2f} ms" for count in threads)]
            if timing.peer:
                cells.append(
                    f"{1000 * timing.peer:.1f} ms, {timing.peer / timing.by_threads[1]:.1f} times our one thread"
                )
            table.add_row(*cells)
            advance()
    out.print(f"{settings.method} on {PATH} kernels, median of {len(images)} frames")
    out.print(table, soft_wrap=False)
    failures.exit_if_any()
