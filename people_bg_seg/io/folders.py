"""Listing the files of a folder."""

from collections.abc import Container
from pathlib import Path

from natsort import natsorted, ns


def files_below(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Files with these lower-case suffixes, at any depth, in natural order (2 before 10). Hidden ones are left out."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and not path.is_dir())
    visible = (path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))
    return natsorted(visible, alg=ns.PATH)
