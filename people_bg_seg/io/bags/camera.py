"""Which of a bag's topics are its camera."""

from dataclasses import dataclass

from people_bg_seg.errors import InputError
from people_bg_seg.io.bags.reader import Bag
from people_bg_seg.messages.camera_info import info_topic_beside
from people_bg_seg.messages.depth import is_depth
from people_bg_seg.messages.topics import COMPRESSED, IMAGE, INFO, TF

NO_DEPTH = "none"


@dataclass(frozen=True)
class CameraTopics:
    image: str | None = None
    depth: str | None = None
    info: str | None = None
    depth_info: str | None = None
    tf: tuple[str, ...] = ()
    tf_static: tuple[str, ...] = ()
    depth_is_a_guess: bool = False  # it may be another camera's
    note: str | None = None  # why there is no depth, though the bag has some

    def found_in(self, bag: Bag) -> "CameraTopics":
        """With the topics that were left open. Raises InputError, listing what there is."""
        image, depth, info = self.image, self.depth, self.info
        pictures = [topic for topic, kind in bag.kinds.items() if kind in (IMAGE, COMPRESSED)]
        depths = [] if image and depth else [topic for topic in pictures if _holds_depth(bag, topic)]
        cameras = [topic for topic in pictures if topic not in depths]
        image = _existing(bag, image, (IMAGE, COMPRESSED)) if image else _only_camera(bag, cameras)
        guessing, note = not depth and len(cameras) > 1, None
        if depth:
            depth = None if depth == NO_DEPTH else _existing(bag, depth, (IMAGE, COMPRESSED))
        elif len(depths) > 1:
            note = f"no depth is used, since there are several; name one with --depth-topic: {_listed(bag, depths)}"
        elif depths != [image]:
            depth = next(iter(depths), None)
        tf, tf_static = (_transforms(bag, image, name) for name in ("tf", "tf_static"))
        depth_info = depth and _info_beside(bag, depth)
        infos = [topic for topic, kind in bag.kinds.items() if kind == INFO]
        only_info = infos[0] if len(infos) == 1 and (depth or tf or tf_static) else None
        info = _existing(bag, info, (INFO,)) if info else _info_beside(bag, image) or only_info
        return CameraTopics(image, depth, info, depth_info, tf, tf_static, guessing, note)

    @property
    def all(self) -> set[str]:
        return set(filter(None, [self.image, self.depth, self.info, self.depth_info, *self.tf, *self.tf_static]))


def _info_beside(bag: Bag, image: str) -> str | None:
    wanted = info_topic_beside(image).lstrip("/")
    return next((topic for topic, kind in bag.kinds.items() if kind == INFO and topic.lstrip("/") == wanted), None)


def _transforms(bag: Bag, image: str, name: str) -> tuple[str, ...]:
    """The global topic, and those in the camera's namespaces, where robots that share a network put them."""
    rooted = {topic: "/" + topic.lstrip("/") for topic, kind in bag.kinds.items() if kind == TF}
    return tuple(
        topic
        for topic, path in rooted.items()
        if path.endswith(f"/{name}") and f"/{image.lstrip('/')}".startswith(path.removesuffix(name))
    )


def _holds_depth(bag: Bag, topic: str) -> bool:
    first = next((entry.message for entry in bag.entries([topic]) if entry.message), None)
    return first is not None and is_depth(first, topic)


def _existing(bag: Bag, name: str, kinds: tuple[str, ...]) -> str:
    fitting = [topic for topic, kind in bag.kinds.items() if kind in kinds]
    for suffix in "", "/compressed", "/compressedDepth":
        for topic in fitting:
            if topic.lstrip("/") == name.lstrip("/") + suffix:
                return topic
    raise InputError(
        f"no {kinds[0].rpartition('/')[2]} topic is named {name}; it has {_listed(bag, fitting or list(bag.kinds))}"
    )


def _only_camera(bag: Bag, cameras: list[str]) -> str:
    if not cameras:
        raise InputError(f"no colour or grey camera; its topics are {_listed(bag, list(bag.kinds))}")
    if len(cameras) > 1:
        raise InputError(f"several cameras, so name the topic of one: {_listed(bag, cameras)}")
    return cameras[0]


def _listed(bag: Bag, topics: list[str]) -> str:
    return ", ".join(f"{topic} ({bag.counts[topic]} {bag.kinds[topic].rpartition('/')[2]})" for topic in sorted(topics))
