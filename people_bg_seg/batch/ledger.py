"""Which inputs an output folder has finished, and with what settings, so that a rerun can skip them."""

import hashlib
import json
from importlib import metadata
from pathlib import Path
from typing import Any

from people_bg_seg.batch.job import Job
from people_bg_seg.io.folders import is_bag_file
from people_bg_seg.io.outputs import atomic_output, remove

FOLDER = ".progress"


class Ledger:
    def __init__(self, output: Path) -> None:
        self._folder = output / FOLDER

    def lines_file(self, job: Job) -> Path:
        return self._folder / f"{_digest(job.target)}.jsonl"

    def continues(self, jobs: list[Job]) -> bool:
        """Whether all that is here came from these inputs, unchanged, with these settings."""
        run = self._folder / "run"
        if not run.exists() or run.read_text() != _run_key(jobs[0]):
            return False
        return set(self._folder.glob("*.json")) <= {self._tally_file(job) for job in jobs}

    def restart(self, job: Job) -> None:
        remove(self._folder)
        with atomic_output(self._folder / "run") as partial:
            partial.write_text(_run_key(job))

    def tally_of(self, job: Job) -> dict[str, Any] | None:
        """None unless the job is finished, and its output still there."""
        if not all(path.exists() for path in (self._tally_file(job), self.lines_file(job), job.output / job.target)):
            return None
        return json.loads(self._tally_file(job).read_bytes())

    def record(self, job: Job, tally: dict[str, Any]) -> None:
        with atomic_output(self._tally_file(job)) as partial:
            partial.write_text(json.dumps(tally))

    def _tally_file(self, job: Job) -> Path:
        path = job.source.path.resolve()
        files = sorted(filter(is_bag_file, path.iterdir())) if path.is_dir() else [path]
        return self._folder / f"{_digest([job.target, *map(_state, files)])}.json"


def _run_key(job: Job) -> str:
    settings = job.settings.model_dump(mode="json", exclude={"threads"})
    files = [_state(path.resolve()) for path in sorted(job.settings.files)]
    return _digest([metadata.version("people_bg_seg"), settings, files, job.overlay, job.topics])


def _state(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
