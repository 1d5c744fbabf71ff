"""A bag of live messages. They cannot be had again, so whatever reaches the disk is kept."""

import mmap
import os
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rosbags.rosbag2 import Writer

from people_bg_seg.io.bags.salvage import MCAP_MAGIC, McapOpcode, mcap_records
from people_bg_seg.io.bags.writer import BagWriter, add_topic, filling, new_writer
from people_bg_seg.io.outputs import PARTIAL_PREFIX, remove

_RESERVED_BYTES = 2**17  # room to write the metadata on a full disk
# The shortest valid end of an MCAP file: no checksums, and no summary.
_ENDING = struct.pack("<BQ4xBQ20x", McapOpcode.DATA_END, 4, McapOpcode.FOOTER, 20) + MCAP_MAGIC


@contextmanager
def recording_bag(folder: Path) -> Iterator[BagWriter]:
    """It replaces `folder`, and is written in place, so that a killed recorder leaves its file where it is expected.

    When a write fails, the bag is ended after its last whole chunk, and the OSError says so.
    """
    folder = folder.resolve()
    remove(folder)
    writer, reserve = new_writer(folder), folder / f"{PARTIAL_PREFIX}reserve"
    try:
        with writer:
            try:
                with suppress(OSError):
                    reserve.write_bytes(os.urandom(_RESERVED_BYTES))  # random, since some file systems compress
                with filling(writer) as bag:
                    yield bag
            finally:
                remove(reserve)
    except OSError as error:
        if not any(writer.counts.values()):
            raise
        kept = "what was written is kept, without an index"
        with suppress(OSError):
            kept = f"the first {_finish(writer)} messages are kept"
        raise OSError(error.errno, f"{error.strerror}; {kept}", str(folder)) from None


def _finish(failed: Writer) -> int:
    """Make a valid bag of an aborted one. Returns its number of messages."""
    counts, last_ns = _end_after_whole_chunks(next(failed.path.glob("*.mcap")))
    # rosbags writes metadata only as it closes a bag, so close an empty one that is told of these messages.
    scratch = failed.path / f"{PARTIAL_PREFIX}metadata"
    try:
        with new_writer(scratch / failed.path.name) as empty:
            for old in (connection for connection in failed.connections if counts[connection.id]):
                empty.counts[add_topic(empty, old.topic, old.msgtype).id] = counts[old.id]
            empty.min_timestamp, empty.max_timestamp = failed.min_timestamp, last_ns
        empty.metapath.replace(failed.metapath)
    finally:
        remove(scratch)
        remove(failed.metapath.with_suffix(".yaml.tmp"))
    return counts.total()


def _end_after_whole_chunks(path: Path) -> tuple[Counter[int], int]:
    """Write the ending over what is cut, so that it needs no space. Returns each channel's count, and the last time."""
    counts, latest = Counter[int](), Counter[int]()
    size, last_ns, latest_ns = 0, 0, 0
    with path.open("r+b") as file:
        if path.stat().st_size:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                for opcode, start, end in mcap_records(data, len(MCAP_MAGIC)):
                    if opcode == McapOpcode.MESSAGE_INDEX and end <= len(data):
                        channel, index_bytes = struct.unpack_from("<HI", data, start)
                        latest[channel] += index_bytes // 16
                        latest_ns = max(latest_ns, struct.unpack_from("<Q", data, end - 16)[0])
                    elif opcode != McapOpcode.MESSAGE_INDEX and start - 9 + len(_ENDING) <= len(data):
                        counts, size, last_ns = latest.copy(), start - 9, latest_ns
        if size > len(MCAP_MAGIC):
            file.seek(size)
            file.write(_ENDING)
            file.truncate()
    return counts, last_ns
