"""The settings schema as ROS parameters. ROS has no null, so an unset value is 0 or an empty string."""

from enum import Enum
from typing import Any, TypeVar

from pydantic import Field

from people_bg_seg.settings import Choice, Option, Schema, options

S = TypeVar("S", bound=Schema)


class Transport(Choice):
    RAW = "raw"
    COMPRESSED = "compressed"


class DepthTransport(Choice):
    RAW = "raw"
    COMPRESSED = "compressed"
    COMPRESSED_DEPTH = "compressedDepth"


class NodeSettings(Schema):
    """What only the node has."""

    autostart: bool = Field(
        True, frozen=True, description="Configure and activate at start-up, without a lifecycle manager."
    )
    image_transport: Transport = Field(
        Transport.RAW, frozen=True, description="`compressed` reads `CompressedImage` from `<image>/compressed`."
    )
    depth_transport: DepthTransport = Field(
        DepthTransport.RAW,
        frozen=True,
        description="Both compressed kinds read PNG from `<depth>/<transport>`.",
    )
    max_rate_hz: float | None = Field(
        None, ge=0.1, le=1000, description="Skip frames to stay at this rate. Unset: as many as there is time for."
    )


def parameter_default(option: Option) -> bool | int | float | str:
    kind = option.kind if option.kind in (bool, int, float) else str
    if option.default is None:
        return kind()
    return option.default.value if isinstance(option.default, Enum) else kind(option.default)


def from_parameters(schema: type[S], values: dict[str, Any]) -> S:
    """Raises InputError for a value that the schema refuses."""
    known = options(schema)
    blank = {name for name, value in values.items() if value is not False and value in (0, "")}
    unset = {option.name for option in known if option.default is None and option.name in blank}
    return schema(**{option.name: values[option.name] for option in known if option.name not in unset})
