"""Digests of content. A path, a size and a date do not tell whether a file was replaced."""

import hashlib
import json
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from people_bg_seg.io.folders import is_bag_file
from people_bg_seg.models.files import PACKAGED_NET
from people_bg_seg.settings import Settings


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def models_digest(settings: Settings) -> str:
    """Of this release, its packaged models, and the files that the settings name."""
    packaged = sorted(path for path in PACKAGED_NET.parent.glob("*.*") if path.suffix not in (".py", ".md"))
    named = {name: _file_digest(value.expanduser()) for name, value in settings if isinstance(value, Path)}
    return digest_of([metadata.version("people_bg_seg"), [*map(_file_digest, packaged)], named])


def input_digest(path: Path) -> str:
    return digest_of([_file_digest(file) for file in _files_of(path)])


def input_status(path: Path) -> str:
    """Far quicker than `input_digest`, which is the same while this is: no copy can set a file's change time."""
    with suppress(OSError):
        statuses = [file.stat() for file in _files_of(path)]
        return digest_of([(one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in statuses])
    return ""


def _files_of(path: Path) -> list[Path]:
    return sorted(filter(is_bag_file, path.iterdir())) if path.is_dir() else [path]


def _file_digest(path: Path) -> str | None:
    """None for a file that cannot be read. Whoever needs it will say why."""
    with suppress(OSError):
        if path.is_file():
            digest = hashlib.sha256()
            with path.open("rb") as file:
                while block := file.read(2**20):
                    digest.update(block)
            return digest.hexdigest()
    return None
