import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import DepthTopic, InfoTopic, Overwrite, with_settings
from people_bg_seg.settings import Settings


@with_settings
def segment(
    settings: Settings,
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Images, folders, videos or bags.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the masks, boxes, overlays and report.")],
    topic: Annotated[str | None, typer.Option(help="A bag's camera. Default: its only one.")] = None,
    depth_topic: DepthTopic = None,
    info_topic: InfoTopic = None,
    overlay: Annotated[bool, typer.Option(help="Draw pictures for people to look at.")] = True,
    jobs: Annotated[int, typer.Option("--jobs", "-j", min=1, max=256, help="Inputs to work on at once.")] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask cluster whose workers see the same files.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a background mask and the boxes of people for every frame. A rerun skips finished inputs."""
    from people_bg_seg.batch.executors import open_executor
    from people_bg_seg.batch.job import segmenter_for
    from people_bg_seg.batch.run import REPORT, BatchRun, plan_jobs
    from people_bg_seg.io.digests import models_digest
    from people_bg_seg.io.sources import count_frames, find_sources

    failures = Failures()
    if sources := find_sources(inputs, failures, on_left_out=out.print):
        if (jobs := min(jobs, len(sources))) > 1:
            settings = settings.model_copy(
                update={"threads": max(1, min(settings.threads, (os.cpu_count() or 1) // jobs))}
            )
        models = models_digest(settings)
        segmenter_for(settings, models)  # a bad model must stop the run before anything is written
        with open_executor(jobs, scheduler) as executor:
            batch = BatchRun(
                plan_jobs(sources, output, settings, models, overlay, (topic, depth_topic, info_topic)),
                overwrite=overwrite,
            )
            total = len(batch.pending) if executor else count_frames(job.source for job in batch.pending)
            with progress("Segmenting", total) as advance:
                finished = batch.run(executor, failures, advance)
        if skipped := len(sources) - len(batch.pending):
            out.print(
                f"Inputs skipped, since they were finished with these settings: {skipped}; --overwrite redoes them"
            )
        frames = Counter[str]()
        for job, summary in finished:
            frames[job.target.split("/")[0]] += len(summary["series"]["blind"])
            for note in summary["notes"]:
                out.print(f"{job.shown_as}: {note}")
        for folder, number in frames.items():
            out.print(f"Masks written to {output / folder}: {number}")
        for reason, number in sum((Counter(summary["blind"]) for _, summary in finished), Counter[str]()).items():
            out.print(f"All unknown because {reason}: {number}")
        if finished:
            out.print(f"Report: {output / REPORT}")
    failures.exit_if_any()
