"""Which inputs an output folder has finished, and with what settings, so that a rerun can skip them."""

import json
from pathlib import Path
from typing import Any

from people_bg_seg.batch.job import Job
from people_bg_seg.io.digests import digest_of, input_digest, input_status
from people_bg_seg.io.folders import PROGRESS_FOLDER
from people_bg_seg.io.outputs import atomic_output, remove

_FORMAT_VERSION = 2


class Ledger:
    def __init__(self, output: Path) -> None:
        self.folder = output / PROGRESS_FOLDER

    def lines_file(self, job: Job) -> Path:
        return self.folder / f"{digest_of(job.target)}.jsonl"

    def continues(self, jobs: list[Job]) -> bool:
        """Whether all that is here came from these inputs, unchanged, with these settings and models."""
        run = self.folder / "run"
        if not run.exists() or run.read_text() != _run_key(jobs[0]):
            return False
        by_file = {self._summary_file(job): job for job in jobs}
        return all(file in by_file and _is_unchanged(by_file[file], file) for file in self.folder.glob("[!.]*.json"))

    def restart(self, job: Job) -> None:
        remove(self.folder)
        with atomic_output(self.folder / "run") as partial:
            partial.write_text(_run_key(job))

    def summary_of(self, job: Job) -> dict[str, Any] | None:
        """None unless the job is finished, and its output still there."""
        if not all(path.exists() for path in (self._summary_file(job), self.lines_file(job), job.output / job.target)):
            return None
        return json.loads(self._summary_file(job).read_bytes())

    def record(self, job: Job, summary: dict[str, Any]) -> None:
        with atomic_output(self._summary_file(job)) as partial:
            partial.write_text(json.dumps(summary))

    def _summary_file(self, job: Job) -> Path:
        return self.folder / f"{digest_of([job.target, str(job.source.path.resolve())])}.json"


def _is_unchanged(job: Job, summary_file: Path) -> bool:
    summary, path = json.loads(summary_file.read_bytes()), job.source.path
    return summary["input_status"] == input_status(path) or summary["input_digest"] == input_digest(path)


def _run_key(job: Job) -> str:
    files = {name for name, value in job.settings if isinstance(value, Path)}  # `job.models` has their content
    settings = job.settings.model_dump(mode="json", exclude={"threads", *files})
    return digest_of([_FORMAT_VERSION, settings, job.models, job.overlay, job.topics])
