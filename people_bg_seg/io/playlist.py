"""What a camera would have sent, from any kind of input."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from people_bg_seg.errors import InputError, naming
from people_bg_seg.io.sources import DEFAULT_RATE_HZ, OnError, Source
from people_bg_seg.messages.camera_info import is_rectified, rectification_of
from people_bg_seg.messages.depth import decode_depth
from people_bg_seg.messages.encodings import ImageDecoder
from people_bg_seg.settings import Choice

Topics = tuple[str | None, str | None, str | None]  # a bag's image, depth and info, where they are named


class Role(Choice):
    """Each value is the name of the node's input."""

    IMAGE, DEPTH, INFO, DEPTH_INFO = "image", "depth", "camera_info", "depth_camera_info"
    TF, TF_STATIC = "/tf", "/tf_static"


@dataclass(frozen=True)
class PlaylistItem:
    role: Role
    content: Any  # pixels, a CameraInfo or a TFMessage; None for a corrupt image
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
                yield from (PlaylistItem(Role.IMAGE, frame, period_s) for frame in source.frames())
        except InputError as error:
            on_error(error)


def _bag_items(source: Source, named: Topics) -> Iterator[PlaylistItem]:
    # rosbags takes long to import.
    from people_bg_seg.io.bags.camera import CameraTopics
    from people_bg_seg.io.bags.reader import Bag

    with Bag(source.path) as bag:
        topics, last_ns, corrupt = CameraTopics(*named).found_in(bag), None, 0
        roles: dict[str | None, Role] = dict.fromkeys(topics.tf, Role.TF)
        roles |= dict.fromkeys(topics.tf_static, Role.TF_STATIC)
        roles |= {topics.depth_info: Role.DEPTH_INFO, topics.info: Role.INFO}
        roles |= {topics.depth: Role.DEPTH, topics.image: Role.IMAGE}
        decoders: dict[Role, Any] = {
            Role.IMAGE: ImageDecoder().decode,
            Role.DEPTH: decode_depth,
            Role.INFO: functools.partial(_unambiguous, topics.image or ""),
            Role.DEPTH_INFO: functools.partial(_unambiguous, topics.depth or ""),
        }
        for entry in bag.entries(topics.all):
            role, content = roles[entry.topic], None
            with contextlib.suppress(InputError):
                content = entry.message and decoders.get(role, lambda message: message)(entry.message)
            corrupt += content is None
            if content is not None or role is Role.IMAGE:
                delay_s = 1 / DEFAULT_RATE_HZ if last_ns is None else max(entry.time_ns - last_ns, 0) / 1e9
                last_ns = entry.time_ns
                yield PlaylistItem(role, content, delay_s, getattr(entry.message, "header", None), entry.time_ns)
        if problems := [*dict.fromkeys(bag.losses), *([f"{corrupt} messages are unusable"] if corrupt else [])]:
            raise InputError("; ".join(problems))


def _unambiguous(image_topic: str, info: Any) -> Any:
    """The images are published under another name, which no longer says whether they are rectified."""
    if is_rectified(info, rectification_of(image_topic)):
        return dataclasses.replace(info, k=np.reshape(info.p, (3, 4))[:, :3].ravel(), d=np.zeros_like(info.d))
    return dataclasses.replace(info, p=np.pad(np.reshape(info.k, (3, 3)), ((0, 0), (0, 1))).ravel())
