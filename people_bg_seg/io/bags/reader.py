"""A bag's messages in order of recording: ROS 1 or ROS 2, a folder or a bare file, whole or damaged."""

import contextlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from natsort import natsorted
from rosbags import rosbag1, rosbag2
from ruamel.yaml import YAML

from people_bg_seg.errors import InputError
from people_bg_seg.io.bags.salvage import Raw, salvage, zstd
from people_bg_seg.io.bags.types import typestore
from people_bg_seg.io.folders import is_bag_file

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no CDR message starts so, and a bare file does not say that it is compressed


@dataclass(frozen=True)
class Entry:
    topic: str
    time_ns: int
    message: Any  # None if it is corrupt


class _Part:
    """One storage file."""

    def __init__(self, path: Path, name: str, stack: contextlib.ExitStack, losses: list[str]) -> None:
        self._path, self._name, self._losses = path, name, losses
        self.is_ros1 = path.suffix.lower() == ".bag"
        self.counts: Counter[tuple[str, str]] = Counter()  # by topic and type
        self._reader: Any = None
        try:
            journal = path.with_name(f"{path.name}-wal")
            if journal.exists() and journal.stat().st_size:
                raise ValueError("its journal was left open")
            reader = rosbag1.Reader(path) if self.is_ros1 else rosbag2.Reader(_plainly_named(path, stack))
            self._reader = stack.enter_context(reader)
            for connection in self._reader.connections:
                self.counts[connection.topic, connection.msgtype] += connection.msgcount
        except PermissionError:
            raise
        except Exception as error:  # rosbags lets its libraries' errors through
            last = 0
            for topic, kind, last, _ in salvage(path):  # noqa: B007 (`last` is read below)
                self.counts[topic, kind] += 1
            lost = f"{self.counts.total()} messages were recovered, and any after {last / 1e9:.3f} s are lost"
            losses.append(
                f"{name} is cut short or damaged ({_brief(error)}); {lost if last else 'none of it can be read'}"
            )

    def messages(self, topics: Collection[str]) -> Iterator[Raw]:
        last, count = -1, 0
        if self._reader:
            connections = [connection for connection in self._reader.connections if connection.topic in topics]
            try:
                for connection, last, data in self._reader.messages(connections) if connections else ():
                    count += 1
                    yield connection.topic, connection.msgtype, last, data
                return
            except Exception as error:
                cause = _brief(error)
        for raw in salvage(self._path):
            if raw[0] in topics and raw[2] > last:
                count += 1
                yield raw
        if self._reader:
            expected = sum(connection.msgcount for connection in connections)
            self._losses.append(
                f"{self._name} is damaged ({cause}); {expected - count} of {expected} messages are lost"
            )


class Bag(contextlib.AbstractContextManager["Bag"]):
    """`losses` says what could not be read. It is complete once the messages have been."""

    def __init__(self, path: Path) -> None:
        self.losses: list[str] = []
        with contextlib.ExitStack() as stack:
            files = natsorted(filter(is_bag_file, path.iterdir())) if path.is_dir() else [path]
            if path.is_dir():
                self._check_metadata(path, files)
            self._parts = [_Part(_uncompressed(file, stack), file.name, stack, self.losses) for file in files]
            counts = sum((part.counts for part in self._parts), Counter())
            if not counts:
                raise InputError("; ".join(self.losses) or "the bag holds no messages")
            self._stack = stack.pop_all()
        self.kinds = dict(list(counts))
        self.counts = {topic: count for (topic, _), count in counts.items()}

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def entries(self, topics: Collection[str]) -> Iterator[Entry]:
        for part in self._parts:
            for topic, kind, time_ns, data in part.messages(topics):
                try:
                    if part.is_ros1:
                        data = typestore().ros1_to_cdr(data, kind)  # type: ignore[assignment]
                    elif data[:4] == _ZSTD_MAGIC:
                        data = zstd.decompress(data)
                    message = typestore().deserialize_cdr(data, kind)
                except Exception:  # its generated code fails in many ways
                    message = None
                yield Entry(topic, time_ns, message)

    def _check_metadata(self, folder: Path, files: list[Path]) -> None:
        try:
            listed = YAML(typ="safe").load(folder / "metadata.yaml")["rosbag2_bagfile_information"][
                "relative_file_paths"
            ]
            missing = {Path(name).name for name in listed} - {file.name for file in files}
            self.losses += [f"{name} is missing, with all its messages" for name in natsorted(missing)]
        except Exception:
            self.losses.append(
                f"metadata.yaml is missing or unreadable, so any files beyond these {len(files)} are lost"
            )


def _scratch(stack: contextlib.ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory()))


def _plainly_named(path: Path, stack: contextlib.ExitStack) -> Path:
    """rosbags goes by a lower-case suffix, and reads `#`, `?` and `%` in a database's path as a URI's."""
    link = _scratch(stack) / f"bag{path.suffix.lower()}"
    link.symlink_to(path.absolute())
    return link


def _uncompressed(path: Path, stack: contextlib.ExitStack) -> Path:
    if path.suffix.lower() != ".zstd":
        return path
    plain = _scratch(stack) / path.stem
    # The reader then finds, and reports, that the file is cut.
    with zstd.open(path) as source, plain.open("wb") as target, contextlib.suppress(EOFError, zstd.ZstdError):
        shutil.copyfileobj(source, target)
    return plain


def _brief(error: Exception) -> str:
    return " ".join(str(error).split()).rstrip(".")[:80] or type(error).__name__
