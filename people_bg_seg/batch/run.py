"""`segment`: files and bags in; masks, boxes, overlays and a report out."""

import dataclasses
import shutil
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, as_completed
from functools import partial
from pathlib import Path
from typing import Any

from people_bg_seg.batch.job import Job, run_job
from people_bg_seg.batch.ledger import Ledger
from people_bg_seg.batch.run_report import Finished, run_page
from people_bg_seg.errors import InputError, PeopleBgSegError, SetupError
from people_bg_seg.io.folders import RESULT_FOLDERS
from people_bg_seg.io.outputs import PARTIAL_PREFIX, atomic_output, refuse_to_overwrite, remove
from people_bg_seg.io.playlist import Topics
from people_bg_seg.io.sources import Source
from people_bg_seg.settings import Settings

LINES, REPORT = "detections.jsonl", "report.html"


def output_names(sources: list[Source]) -> list[str]:
    """A name for each source that no other shares, whatever the letter case.

    It is the file's name without the suffix; with it where that would clash; and numbered if it still would.
    """
    stems = [(source.name if source.path.is_dir() else source.name.with_suffix("")).as_posix() for source in sources]
    folders = {parent.as_posix().casefold() for source in sources for parent in source.name.parents}
    uses = Counter(stem.casefold() for stem in stems)
    names, taken, numbers = [], set(), Counter[str]()
    for source, stem in zip(sources, stems, strict=True):
        name = wanted = stem if uses[stem.casefold()] == 1 else source.name.as_posix()
        # A video's masks fill a folder of its name.
        while name.casefold() in taken or ((source.is_video or source.is_bag) and name.casefold() in folders):
            numbers[wanted] += 1
            name = f"{wanted}-{numbers[wanted] + 1}"
        taken.add(name.casefold())
        names.append(name)
    return names


def plan_jobs(
    sources: list[Source],
    output: Path,
    settings: Settings,
    models: str,
    overlay: bool,
    topics: Topics,
) -> list[Job]:
    one_bag, jobs = sum(source.is_bag for source in sources) == 1, []
    for source, name in zip(sources, output_names(sources), strict=True):
        if source.is_bag:
            target = "bag" if one_bag else f"bags/{name}"
        else:
            target = f"masks/{name}" if source.is_video else f"masks/{name}.png"
        jobs.append(Job(source, str(source.path), name, output, target, settings, models, overlay, topics))
    return jobs


class BatchRun:
    """One run into one folder. It goes on from an earlier run of the same inputs and settings."""

    def __init__(self, jobs: list[Job], *, overwrite: bool) -> None:
        self._jobs, self._output = jobs, jobs[0].output
        self._ledger = Ledger(self._output)
        self._running = self._ledger.folder.absolute() / f"{PARTIAL_PREFIX}{uuid.uuid4().hex}"
        resuming = not overwrite and self._ledger.continues(jobs)
        inputs = {job.source.path for job in jobs} | jobs[0].settings.files
        places = [self._output / name for name in (LINES, REPORT, *RESULT_FOLDERS)]
        refuse_to_overwrite(places, inputs, overwrite=overwrite or resuming)
        if not resuming:
            self._ledger.restart(jobs[0])
        self._summaries = {job.target: summary for job in jobs if (summary := self._ledger.summary_of(job))}
        self.pending = [job for job in jobs if job.target not in self._summaries]

    def run(
        self, executor: Executor | None, on_error: Callable[[Exception], None], advance: Callable[[], None]
    ) -> Finished:
        """An input that fails goes to `on_error`. `advance` counts frames, or with an executor inputs."""
        # What an earlier run left would pass for this one's, should an input fail or the run be stopped.
        earlier = [path for job in self.pending for path in (self._output / job.target, job.overlay_file)]
        for path in self._output / LINES, self._output / REPORT, *earlier:
            remove(path)
        self._sweep()
        failures = []
        self._running.touch()
        try:
            for job, outcome in self._outcomes(executor, advance):
                try:
                    self._summaries[job.target] = outcome()
                    self._ledger.record(job, self._summaries[job.target])
                except InputError as error:
                    failures.append(str(error))
                    on_error(error)
        finally:
            remove(self._running)
        finished = [(job, self._summaries[job.target]) for job in self._jobs if job.target in self._summaries]
        for problem in (problem for _, summary in finished for problem in summary["problems"]):
            on_error(InputError(problem))
        run_page(finished, failures, self._jobs[0].settings).write(self._output / REPORT)
        with atomic_output(self._output / LINES) as partial_lines, partial_lines.open("wb") as lines:
            for job, _ in finished:
                with self._ledger.lines_file(job).open("rb") as own:
                    shutil.copyfileobj(own, lines)
        return finished

    def _outcomes(
        self, executor: Executor | None, advance: Callable[[], None]
    ) -> Iterator[tuple[Job, Callable[[], Any]]]:
        if not executor:
            yield from ((job, partial(run_job, job, self._ledger.lines_file(job), advance)) for job in self.pending)
            return
        check = partial(_check_running, self._running)
        futures = {
            executor.submit(run_job, _portable(job), self._ledger.lines_file(job).absolute(), check): job
            for job in self.pending
        }
        for future in as_completed(futures):
            advance()
            if (error := future.exception()) and not isinstance(error, PeopleBgSegError | OSError):
                raise SetupError(
                    f"{futures[future].shown_as}: its worker failed or was killed ({type(error).__name__}); "
                    "repeat the command to go on from the finished inputs"
                )
            yield futures[future], future.result

    def _sweep(self) -> None:
        """Remove what killed workers left."""
        folders = {self._ledger.folder}
        for job in self.pending:
            folders |= {(self._output / job.target).parent, job.overlay_file.parent}
        for folder in folders:
            for leftover in list(folder.glob(f"{PARTIAL_PREFIX}*")):
                remove(leftover)


def _check_running(marker: Path) -> None:
    """A cluster cannot stop a job that has begun, so each job looks whether its run still goes on."""
    if not marker.exists():
        raise SetupError(f"{marker.parents[1]}: the run has ended, or this worker does not see the same folder")


def _portable(job: Job) -> Job:
    """With absolute paths, for a worker in another working directory."""
    files = {name: value.expanduser().absolute() for name, value in job.settings if isinstance(value, Path)}
    source = dataclasses.replace(job.source, path=job.source.path.absolute())
    return dataclasses.replace(
        job, source=source, output=job.output.absolute(), settings=job.settings.model_copy(update=files)
    )
