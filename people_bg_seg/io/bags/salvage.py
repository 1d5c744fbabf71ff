"""The messages of a bag file whose end is missing, which rosbags refuses: a recorder was killed, or a copy cut.

The `mcap` library is no help here: it drops all of a chunk that is cut, which can be seconds of compressed frames.
"""

import bz2
import contextlib
import mmap
import shutil
import sqlite3
import struct
import sys
import tempfile
import zlib
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any

from lz4.frame import LZ4FrameDecompressor

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["MCAP_MAGIC", "McapOpcode", "Raw", "mcap_records", "salvage", "zstd"]

Raw = tuple[str, str, int, bytes]  # topic, type, time of recording in nanoseconds, serialised message

_MAX_CHUNK_BYTES = 2**30
_DECOMPRESSORS: dict[bytes, Any] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
MCAP_MAGIC, _ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"


class McapOpcode(IntEnum):
    FOOTER = 2
    SCHEMA = 3
    CHANNEL = 4
    MESSAGE = 5
    CHUNK = 6
    MESSAGE_INDEX = 7
    DATA_END = 15


def salvage(path: Path) -> Iterator[Raw]:
    """It yields what it can, and stops quietly."""
    if path.suffix.lower() == ".db3":
        yield from _sqlite(path)
    elif path.stat().st_size:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            for magic, walk in (MCAP_MAGIC, _mcap), (_ROS1_MAGIC, _ros1):
                if data[: len(magic)] == magic:
                    yield from walk(data, len(magic), {})


def _unpacked(compression: bytes, data: bytes) -> bytes:
    if compression in (b"", b"none"):
        return data
    try:
        return _DECOMPRESSORS[compression]().decompress(data, _MAX_CHUNK_BYTES)
    except Exception:  # each library has its own errors; later chunks may be whole
        return b""


def _sized(data: Any, at: int) -> tuple[bytes, int]:
    """Bytes after their 32-bit length, and where they should end."""
    (length,) = struct.unpack_from("<I", data, at)
    return data[at + 4 : at + 4 + length], at + 4 + length


def mcap_records(data: Any, at: int) -> Iterator[tuple[int, int, int]]:
    """Each record's opcode, and where its content starts and should end, up to the end of the data section."""
    while at + 9 <= len(data):
        opcode, length = struct.unpack_from("<BQ", data, at)
        if not opcode:  # space that was never written
            return
        yield opcode, at + 9, (at := at + 9 + length)
        if opcode == McapOpcode.DATA_END:
            return


def _mcap(data: Any, at: int, known: dict[Any, Any], *, in_chunk: bool = False) -> Iterator[Raw]:
    with contextlib.suppress(struct.error, KeyError, UnicodeDecodeError):
        for opcode, start, end in mcap_records(data, at):
            record = data[start : min(end, start + _MAX_CHUNK_BYTES)]
            is_cut = len(record) < end - start
            if opcode == McapOpcode.CHUNK and not in_chunk:
                (crc,), (compression, after) = struct.unpack_from("<I", record, 24), _sized(record, 28)
                records = _unpacked(compression, record[after + 8 :])
                if is_cut or crc in (0, zlib.crc32(records)):
                    yield from _mcap(records, 0, known, in_chunk=True)
            elif is_cut:
                return
            elif opcode == McapOpcode.SCHEMA:
                known["schema", record[:2]] = _sized(record, 2)[0].decode()
            elif opcode == McapOpcode.CHANNEL:
                known[record[:2]] = _sized(record, 4)[0].decode(), known.get(("schema", record[2:4]), "")
            elif opcode == McapOpcode.MESSAGE and record[:2] in known:
                topic, kind = known[record[:2]]
                yield topic, kind, struct.unpack_from("<Q", record, 6)[0], record[22:]


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    fields, at = {}, 0
    while at < len(data):
        field, at = _sized(data, at)
        name, _, value = field.partition(b"=")
        fields[name] = value
    return fields


def _ros1(data: Any, at: int, known: dict[Any, Any], *, in_chunk: bool = False) -> Iterator[Raw]:
    with contextlib.suppress(struct.error, KeyError, UnicodeDecodeError):
        while at < len(data):
            header, start = _sized(data, at)
            (record, at), fields = _sized(data, start), _ros1_fields(header)
            if fields[b"op"] == b"\5" and not in_chunk:
                # A chunk's length is written last, so an open one states none.
                if not record:
                    record, at = data[at : at + _MAX_CHUNK_BYTES], len(data)
                yield from _ros1(_unpacked(fields[b"compression"], record), 0, known, in_chunk=True)
            elif at > len(data):
                return
            elif fields[b"op"] == b"\7":
                kind = _ros1_fields(record)[b"type"].decode().replace("/", "/msg/")
                known[fields[b"conn"]] = fields[b"topic"].decode(), kind
            elif fields[b"op"] == b"\2" and fields[b"conn"] in known:
                seconds, nanoseconds = struct.unpack("<II", fields[b"time"])
                topic, kind = known[fields[b"conn"]]
                yield topic, kind, seconds * 10**9 + nanoseconds, record


def _sqlite(path: Path) -> Iterator[Raw]:
    with tempfile.TemporaryDirectory() as folder:
        # On a copy, because SQLite writes when it recovers a journal.
        for suffix in "", "-wal":
            if (part := path.with_name(path.name + suffix)).exists():
                shutil.copyfile(part, Path(folder, f"copy{suffix}"))
        with contextlib.closing(sqlite3.connect(Path(folder, "copy"))) as base, contextlib.suppress(sqlite3.Error):
            base.execute("PRAGMA writable_schema = ON")  # so that it reads a file shorter than its header states
            topics = {number: rest for number, *rest in base.execute("SELECT id, name, type FROM topics")}
            last = -1
            # Row by row, since a cursor reads ahead, and would lose the last whole message with the first cut one.
            query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
            while row := base.execute(query, (last,)).fetchone():
                last, topic, time, message = row
                if topic in topics:
                    yield topics[topic][0], topics[topic][1], time, message
