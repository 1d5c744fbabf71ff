"""rosbags' message classes, with vision_msgs, filled from plain fields."""

import functools
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from people_bg_seg.messages.definitions import VISION_MSGS
from people_bg_seg.messages.fields import Fields


@functools.cache
def typestore() -> Typestore:
    """The messages that we read have had one layout since ROS 1, so a bag needs no definitions of its own."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, lines in VISION_MSGS.items():
        store.register(get_types_from_msg("\n".join(lines), f"vision_msgs/msg/{name}"))
    return store


def build(kind: str, fields: Fields) -> Any:
    """Fields that are left out are zero or empty."""
    values = {name: _value(layout, fields.get(name)) for name, layout in typestore().fielddefs[kind][1]}
    return typestore().types[kind](**values)


def _value(layout: Any, given: Any) -> Any:
    node, detail = layout
    if node == Nodetype.NAME:
        return build(detail, given or {})
    if node == Nodetype.BASE:
        return ("" if detail[0] == "string" else 0) if given is None else given
    (inner, inner_detail), length = detail
    if inner == Nodetype.BASE:
        dtype = inner_detail[0]
        return np.zeros(length if node == Nodetype.ARRAY else 0, dtype) if given is None else np.asarray(given, dtype)
    return [build(inner_detail, item) for item in given or []]
