from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import Overwrite, with_settings
from people_bg_seg.settings import Settings


@with_settings
def segment(
    settings: Settings,
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Images, folders or videos.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for masks/, overlays/ and detections.jsonl.")],
    overlay: Annotated[bool, typer.Option(help="Draw pictures for people to look at.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Write a background mask and the boxes of people for every frame."""
    from people_bg_seg.io.sources import count_frames, find_sources
    from people_bg_seg.offline.batch import Batch
    from people_bg_seg.results import Result
    from people_bg_seg.segmenter import Segmenter

    failures, frames = Failures(), Counter[str | None]()
    if sources := find_sources(inputs, failures):
        segmenter = Segmenter(settings)
        with progress("Segmenting", count_frames(sources)) as advance:

            def count(result: Result) -> None:
                frames[result.blind] += 1
                advance()

            Batch(segmenter, output, overlay=overlay, on_frame=count).run(sources, failures, overwrite=overwrite)
        out.print(f"Masks written to {output / 'masks'}: {frames.total()}")
        for reason, number in frames.items():
            if reason:
                out.print(f"All unknown because {reason}: {number}")
    failures.exit_if_any()
