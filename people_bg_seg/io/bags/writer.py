"""Writing MCAP bags."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from rosbags import interfaces
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from people_bg_seg.io.bags.types import build, typestore
from people_bg_seg.io.outputs import atomic_output
from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.topics import LABEL_INFO

_MAX_WAITING = 16  # messages
_UNSET = interfaces.QosTime(0, 0)
_STATIC_TF_DEPTH = 100  # each of its publishers sent a message of its own


def _latched(depth: int) -> interfaces.Qos:
    return interfaces.Qos(
        interfaces.QosHistory.KEEP_LAST,
        depth,
        interfaces.QosReliability.RELIABLE,
        interfaces.QosDurability.TRANSIENT_LOCAL,
        _UNSET,
        _UNSET,
        interfaces.QosLiveliness.AUTOMATIC,
        _UNSET,
        False,
    )


def new_writer(folder: Path) -> Writer:
    writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    return writer


def add_topic(writer: Writer, topic: str, kind: str) -> interfaces.Connection:
    depth = _STATIC_TF_DEPTH if topic.rpartition("/")[2] == "tf_static" else int(kind == LABEL_INFO)
    qos = [_latched(depth)] if depth else []
    return writer.add_connection(topic, kind, typestore=typestore(), offered_qos_profiles=qos)


class BagWriter:
    """It compresses on another thread, while the next frame is segmented. So an error may come a few messages late."""

    def __init__(self, writer: Writer, thread: Executor) -> None:
        self._writer, self._thread = writer, thread
        self._waiting: deque[Future[None]] = deque()
        self._connections: dict[str, interfaces.Connection] = {}
        self._failure: OSError | None = None

    def write(self, topic: str, kind: str, time_ns: int, content: Fields | bytes) -> None:
        """`content` is a message's fields, or its CDR bytes."""
        self._waiting.append(self._thread.submit(self._write, topic, kind, time_ns, content))
        self.drain(_MAX_WAITING)

    def drain(self, leaving: int = 0) -> None:
        while len(self._waiting) > leaving:
            self._waiting.popleft().result()

    def _write(self, topic: str, kind: str, time_ns: int, content: Fields | bytes) -> None:
        if self._failure:  # a later write could succeed, and leave a gap in the middle of the file
            raise self._failure
        if topic not in self._connections:
            self._connections[topic] = add_topic(self._writer, topic, kind)
        data = content if isinstance(content, bytes) else typestore().serialize_cdr(build(kind, content), kind)
        try:
            self._writer.write(self._connections[topic], time_ns, data)
        except OSError as error:
            self._failure = error
            raise


@contextmanager
def filling(writer: Writer) -> Iterator[BagWriter]:
    """Write to an open bag, until all that was given is written."""
    typestore()  # once, before two threads want it
    with ThreadPoolExecutor(1) as thread:
        yield (bag := BagWriter(writer, thread))
        bag.drain()


@contextmanager
def writing_bag(folder: Path) -> Iterator[BagWriter]:
    """A bag that appears only when it is whole."""
    with atomic_output(folder) as partial:
        # The storage file is named after its folder, so write it under the final name and move it up.
        with new_writer(partial / folder.name) as writer, filling(writer) as bag:
            yield bag
        for file in list(writer.path.iterdir()):
            file.rename(partial / file.name)
        writer.path.rmdir()
