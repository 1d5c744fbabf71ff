"""What a camera would have sent, from any kind of input."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from people_bg_seg.errors import InputError, naming
from people_bg_seg.io.sources import DEFAULT_RATE_HZ, OnError, Source
from people_bg_seg.messages.depth import decode_depth
from people_bg_seg.messages.encodings import decode_image_message

Topics = tuple[str | None, str | None, str | None]  # a bag's image, depth and info, where they are named


@dataclass(frozen=True)
class PlaylistItem:
    role: str  # image, depth or camera_info
    content: Any  # pixels, or a CameraInfo; None for a corrupt image
    delay_s: float  # since the item before
    header: Any = None  # a bag's own
    time_ns: int = 0  # when a bag recorded it


def items_of(
    sources: Iterable[Source], on_error: OnError, topics: Topics = (None, None, None)
) -> Iterator[PlaylistItem]:
    """Everything that can be read."""
    for source in sources:
        try:
            if source.is_bag:
                with naming(source.path):
                    yield from _bag_items(source, topics)
            else:
                period_s = 1 / source.count_and_rate()[1]
                yield from (PlaylistItem("image", frame, period_s) for frame in source.frames())
        except InputError as error:
            on_error(error)


def _bag_items(source: Source, named: Topics) -> Iterator[PlaylistItem]:
    # rosbags takes long to import.
    from people_bg_seg.io.bags.camera import CameraTopics
    from people_bg_seg.io.bags.reader import Bag

    with Bag(source.path) as bag:
        topics, last_ns, corrupt = CameraTopics(*named).found_in(bag), None, 0
        roles = {topics.info: "camera_info", topics.depth: "depth", topics.image: "image"}
        for entry in bag.entries(set(filter(None, roles))):
            role, content = roles[entry.topic], None
            with contextlib.suppress(InputError):
                decode = {"image": decode_image_message, "depth": decode_depth}.get(role, lambda info: info)
                content = entry.message and decode(entry.message)
            corrupt += content is None
            if content is not None or role == "image":
                delay_s = 1 / DEFAULT_RATE_HZ if last_ns is None else max(entry.time_ns - last_ns, 0) / 1e9
                last_ns = entry.time_ns
                yield PlaylistItem(role, content, delay_s, entry.message and entry.message.header, entry.time_ns)
        if problems := [*dict.fromkeys(bag.losses), *([f"{corrupt} messages are unusable"] if corrupt else [])]:
            raise InputError("; ".join(problems))
