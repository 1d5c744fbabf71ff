"""Which of a bag's topics are its camera."""

from dataclasses import dataclass

from people_bg_seg.errors import InputError
from people_bg_seg.io.bags.reader import Bag
from people_bg_seg.messages.frames import info_topic_beside
from people_bg_seg.messages.topics import COMPRESSED, IMAGE, INFO

_DEPTH_WORDS = "16UC1", "32FC1", "compressedDepth"


@dataclass(frozen=True)
class CameraTopics:
    image: str | None = None
    depth: str | None = None
    info: str | None = None

    def found_in(self, bag: Bag) -> "CameraTopics":
        """With the image and info topics that were left open. Raises InputError, listing what there is."""
        image = _existing(bag, self.image, (IMAGE, COMPRESSED)) if self.image else _only_camera(bag)
        infos = [topic for topic, kind in bag.kinds.items() if kind == INFO]
        info = next((topic for topic in infos if topic.lstrip("/") == info_topic_beside(image).lstrip("/")), None)
        return CameraTopics(
            image,
            self.depth and _existing(bag, self.depth, (IMAGE, COMPRESSED)),
            _existing(bag, self.info, (INFO,))
            if self.info
            else info or (infos[0] if len(infos) == 1 and self.depth else None),
        )


def _existing(bag: Bag, name: str, kinds: tuple[str, ...]) -> str:
    fitting = [topic for topic, kind in bag.kinds.items() if kind in kinds]
    for suffix in "", "/compressed", "/compressedDepth":
        for topic in fitting:
            if topic.lstrip("/") == name.lstrip("/") + suffix:
                return topic
    raise InputError(
        f"no {kinds[0].rpartition('/')[2]} topic is named {name}; it has {_listed(bag, fitting or list(bag.kinds))}"
    )


def _only_camera(bag: Bag) -> str:
    def is_depth(topic: str) -> bool:
        first = next((entry.message for entry in bag.entries([topic]) if entry.message), None)
        return any(word in getattr(first, "encoding", getattr(first, "format", "")) for word in _DEPTH_WORDS)

    cameras = [topic for topic, kind in bag.kinds.items() if kind in (IMAGE, COMPRESSED) and not is_depth(topic)]
    if not cameras:
        raise InputError(f"no colour or grey camera; its topics are {_listed(bag, list(bag.kinds))}")
    if len(cameras) > 1:
        raise InputError(f"several cameras, so name the topic of one: {_listed(bag, cameras)}")
    return cameras[0]


def _listed(bag: Bag, topics: list[str]) -> str:
    return ", ".join(f"{topic} ({bag.counts[topic]} {bag.kinds[topic].rpartition('/')[2]})" for topic in sorted(topics))
