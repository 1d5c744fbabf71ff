"""Listing the files of a folder."""

import itertools
import os
import re
from collections.abc import Callable, Container, Iterable
from pathlib import Path

from natsort import natsorted, ns

_ROS2_ENDINGS = ".mcap", ".db3", ".mcap.zstd", ".db3.zstd"
# What `segment` writes in its output folder. The first marks the others as its own.
PROGRESS_FOLDER, RESULT_FOLDERS = ".progress", ("masks", "overlays", "bag", "bags")


def _raise(error: OSError) -> None:
    raise error


def list_files(
    folder: Path, on_error: Callable[[OSError], None] = _raise, *, skip: Callable[[Path], bool] = lambda _: False
) -> list[Path]:
    """Files at any depth, in natural order (2 before 10), without hidden ones or the subfolders to `skip`.

    Links to folders are followed, last, unless they lead to one that was listed already or that holds `folder`.
    """
    files: list[Path] = []
    roots, visited = [folder], set(folder.resolve().parents)
    for root in roots:  # which grows
        for parent, folders, names in os.walk(root, onerror=on_error):
            if (real := Path(parent).resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith(".") and not skip(Path(parent, name)))
            roots += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
            files += [Path(parent, name) for name in names if not name.startswith(".")]
    return natsorted(files, alg=ns.PATH)


def files_below(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Those of `list_files` that have these lower-case suffixes."""
    return [path for path in list_files(folder) if path.suffix.lower() in suffixes] if folder.is_dir() else []


def is_result_folder(path: Path) -> bool:
    return path.name in RESULT_FOLDERS and (path.parent / PROGRESS_FOLDER / "run").exists()


def is_bag_file(path: Path) -> bool:
    return path.name.lower().endswith(_ROS2_ENDINGS) and not path.name.startswith(".") and path.is_file()


def bags_among(paths: Iterable[Path]) -> list[Path]:
    """ROS 1 files, the folders of ROS 2 files, and bare ROS 2 files that belong to no such folder."""
    paths = list(paths)
    bags, parts = [path for path in paths if path.suffix.lower() == ".bag"], filter(is_bag_file, paths)
    for parent, files in itertools.groupby(sorted(parts, key=lambda path: path.parent), lambda path: path.parent):
        beside = list(files)
        # Without metadata, the files of one recording are told by their names: NAME_0, NAME_1...
        names = {re.sub(r"_\d+$", "", path.name.split(".")[0]) for path in beside}
        bags += (
            [parent]
            if (parent / "metadata.yaml").exists() or names == {parent.resolve().name.split(".")[0]}
            else beside
        )
    return natsorted(bags, alg=ns.PATH)
