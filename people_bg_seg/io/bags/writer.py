"""An MCAP bag that appears only when it is whole."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags import interfaces
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from people_bg_seg.io.bags.types import build, typestore
from people_bg_seg.io.outputs import atomic_output
from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.topics import LABEL_INFO

_MAX_WAITING = 16  # messages
_UNSET = interfaces.QosTime(0, 0)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    1,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    interfaces.QosLiveliness.AUTOMATIC,
    _UNSET,
    False,
)


class BagWriter:
    """It compresses on another thread, while the next frame is segmented. So an error may come a few messages late."""

    def __init__(self, writer: Writer, thread: Executor) -> None:
        self._writer, self._thread = writer, thread
        self._waiting: deque[Future[None]] = deque()
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, kind: str, time_ns: int, content: Fields | bytes) -> None:
        """`content` is a message's fields, or its CDR bytes."""
        self._waiting.append(self._thread.submit(self._write, topic, kind, time_ns, content))
        self.drain(_MAX_WAITING)

    def drain(self, leaving: int = 0) -> None:
        while len(self._waiting) > leaving:
            self._waiting.popleft().result()

    def _write(self, topic: str, kind: str, time_ns: int, content: Fields | bytes) -> None:
        if topic not in self._connections:
            qos = [_LATCHED] if kind == LABEL_INFO else []
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=typestore(), offered_qos_profiles=qos
            )
        data = content if isinstance(content, bytes) else typestore().serialize_cdr(build(kind, content), kind)
        self._writer.write(self._connections[topic], time_ns, data)


@contextmanager
def writing_bag(folder: Path) -> Iterator[BagWriter]:
    with atomic_output(folder) as partial:
        # The storage file is named after its folder, so write it under the final name and move it up.
        writer = Writer(partial / folder.name, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        typestore()  # once, before two threads want it
        with writer, ThreadPoolExecutor(1) as thread:
            yield (bag := BagWriter(writer, thread))
            bag.drain()
        for file in list(writer.path.iterdir()):
            file.rename(partial / file.name)
        writer.path.rmdir()
