"""A bag's messages in order of recording: ROS 1 or ROS 2, a folder or a bare file, whole or damaged."""

import contextlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Collection, Generator, Iterator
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
_RENAMED_TYPES = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}  # older ROS 1 drivers publish the same fields so


@dataclass(frozen=True)
class Entry:
    topic: str
    time_ns: int
    message: Any  # None if it is corrupt
    data: bytes = b""  # the message in CDR


class _StorageFile:
    """One of a bag's files, unpacked and open. A damaged one is read as far as it goes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reader: Any = None
        self._damage = ""
        with contextlib.ExitStack() as stack:
            try:
                path.open("rb").close()
            except OSError as error:
                raise InputError(f"{path.name} cannot be opened: {error.strerror}") from None
            self._plain = plain = _uncompressed(path, stack)
            try:
                journal = plain.with_name(f"{plain.name}-wal")
                if journal.exists() and journal.stat().st_size:
                    raise ValueError("its journal was left open")
                reader = rosbag1.Reader(plain) if _is_ros1(path) else rosbag2.Reader(_plainly_named(plain, stack))
                self._reader = stack.enter_context(reader)
            except Exception as error:  # rosbags lets its libraries' errors through
                self._damage = _brief(error)
            self.close = stack.pop_all().close

    def count(self, losses: list[str]) -> Counter[tuple[str, str]]:
        """The number of messages, by topic and type."""
        counts, last = Counter[tuple[str, str]](), 0
        if self._reader:
            for connection in self._reader.connections:
                counts[connection.topic, connection.msgtype] += connection.msgcount
            return counts
        for topic, kind, last, _ in salvage(self._plain):  # noqa: B007 (`last` is read below)
            counts[topic, kind] += 1
        lost = f"{counts.total()} messages were recovered, and any after {last / 1e9:.3f} s are lost"
        losses.append(
            f"{self.path.name} is cut short or damaged ({self._damage}); {lost if last else 'none of it can be read'}"
        )
        return counts

    def messages(self, topics: Collection[str], losses: list[str]) -> Generator[Raw, None, None]:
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
        for raw in salvage(self._plain):
            if raw[0] in topics and raw[2] > last:
                count += 1
                yield raw
        if self._reader:
            expected = sum(connection.msgcount for connection in connections)
            losses.append(f"{self.path.name} is damaged ({cause}); {expected - count} of {expected} messages are lost")


class Bag(contextlib.AbstractContextManager["Bag"]):
    """`losses` says what could not be read. It is complete once the messages have been.

    A bag may be split into thousands of files, so each pass over its entries holds only one open and unpacked.
    """

    def __init__(self, path: Path) -> None:
        self.losses: list[str] = []
        self._topics_by_file: dict[Path, set[str]] = {}
        self._idle: _StorageFile | None = None  # the last one read, since the next pass often starts with it
        self._closed = False
        files = natsorted(filter(is_bag_file, path.iterdir())) if path.is_dir() else [path]
        if path.is_dir():
            self._check_metadata(path, files)
        counts = Counter[tuple[str, str]]()
        for file in files:
            try:
                with self._opened(file) as storage:
                    own = storage.count(self.losses)
            except InputError as error:
                self.losses.append(str(error))
                continue
            counts.update(+own)
            self._topics_by_file[file] = {topic for topic, _ in +own}
        if not counts:
            self._set_idle(None)
            raise InputError("; ".join(self.losses) or "the bag holds no messages")
        self.kinds = {topic: _RENAMED_TYPES.get(kind, kind) for topic, kind in counts}
        self.counts = {topic: count for (topic, _), count in counts.items()}

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._set_idle(None)

    def entries(self, topics: Collection[str]) -> Iterator[Entry]:
        for file in (file for file, own in self._topics_by_file.items() if not own.isdisjoint(topics)):
            with self._opened(file) as storage, contextlib.closing(storage.messages(topics, self.losses)) as messages:
                for raw in messages:
                    yield _entry(raw, ros1=_is_ros1(file))

    @contextlib.contextmanager
    def _opened(self, file: Path) -> Iterator[_StorageFile]:
        if self._idle and self._idle.path == file:
            storage, self._idle = self._idle, None
        else:
            self._set_idle(None)
            storage = _StorageFile(file)
        try:
            yield storage
        finally:
            if self._closed:
                storage.close()
            else:
                self._set_idle(storage)

    def _set_idle(self, storage: _StorageFile | None) -> None:
        if self._idle:
            self._idle.close()
        self._idle = storage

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


def _is_ros1(path: Path) -> bool:
    return path.suffix.lower() == ".bag"


def _entry(raw: Raw, *, ros1: bool) -> Entry:
    topic, kind, time_ns, data = raw
    kind = _RENAMED_TYPES.get(kind, kind)
    try:
        if ros1:
            data = bytes(typestore().ros1_to_cdr(data, kind))
        elif data[:4] == _ZSTD_MAGIC:
            data = zstd.decompress(data)
        return Entry(topic, time_ns, typestore().deserialize_cdr(data, kind), bytes(data))
    except Exception:  # its generated code fails in many ways
        return Entry(topic, time_ns, None)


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
