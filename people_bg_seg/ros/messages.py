"""rclpy's message classes, filled from plain fields."""

import array
import functools
import importlib
import importlib.util
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.health import Status

HAS_VISION_MSGS = importlib.util.find_spec("vision_msgs") is not None


@functools.cache
def message_class(kind: str) -> Any:
    """For `package/msg/Name`. None if its package is missing; the masks need neither vision_msgs nor tf2_msgs."""
    package, *_, name = kind.split("/")
    if package in ("vision_msgs", "tf2_msgs") and not importlib.util.find_spec(package):
        return None
    return getattr(importlib.import_module(f"{package}.msg"), name)


def build(kind: str, fields: Fields) -> Any:
    return _fill(message_class(kind)(), fields)


def _fill(message: Any, fields: Fields) -> Any:
    for name, value in fields.items():
        if isinstance(value, dict):
            _fill(getattr(message, name), value)
        elif isinstance(value, np.ndarray):
            # rclpy checks any other sequence element by element.
            data = array.array(value.dtype.char)
            data.frombytes(value.data.cast("B"))
            setattr(message, name, data)
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            kind = message.get_fields_and_field_types()[name].removeprefix("sequence<").removesuffix(">")
            setattr(message, name, [build(kind, item) for item in value])
        else:
            setattr(message, name, value)
    return message


def diagnostics_message(stamp: Any, name: str, hardware_id: str, content: Status) -> DiagnosticArray:
    status = DiagnosticStatus(
        level=getattr(DiagnosticStatus, content.level.name),
        name=name,
        message=content.message,
        hardware_id=hardware_id,
        values=[KeyValue(key=key, value=value) for key, value in content.values.items()],
    )
    message = DiagnosticArray(status=[status])
    message.header.stamp = stamp
    return message
