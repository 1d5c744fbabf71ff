"""Listing the files of a folder."""

import itertools
import re
from collections.abc import Container
from pathlib import Path

from natsort import natsorted, ns

_ROS2_ENDINGS = ".mcap", ".db3", ".mcap.zstd", ".db3.zstd"


def files_below(folder: Path, suffixes: Container[str]) -> list[Path]:
    """Files with these lower-case suffixes, at any depth, in natural order (2 before 10). Hidden ones are left out."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and not path.is_dir())
    visible = (path for path in found if not any(part.startswith(".") for part in path.relative_to(folder).parts))
    return natsorted(visible, alg=ns.PATH)


def is_bag_file(path: Path) -> bool:
    return path.name.lower().endswith(_ROS2_ENDINGS) and not path.name.startswith(".") and path.is_file()


def bags_below(folder: Path) -> list[Path]:
    """ROS 1 files, ROS 2 folders, and bare ROS 2 files that belong to no such folder. It may be `folder` itself."""
    bags = files_below(folder, {".bag"})
    parts = [path for path in files_below(folder, {".mcap", ".db3", ".zstd"}) if is_bag_file(path)]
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
