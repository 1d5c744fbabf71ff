"""The one schema of settings. CLI flags, ROS parameters, the shipped YAML and the reference page follow from it."""

import difflib
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator, model_validator

from people_bg_seg.errors import InputError
from people_bg_seg.imaging.limits import MIN_PERSON_HEIGHT_PX


class Choice(str, Enum):
    def __str__(self) -> str:
        return str(self.value)


class Method(Choice):
    ORIGINAL = "original"
    IBP = "ibp"
    IEBP = "iebp"
    DBP = "dbp"
    DEBP = "debp"
    DEBP_P = "debp-p"
    NET = "net"
    FUSED = "debp-p+net"

    @property
    def uses_parts(self) -> bool:
        return self is not Method.NET

    @property
    def uses_net(self) -> bool:
        return self in (Method.NET, Method.FUSED)


class Extension(Choice):
    SILHOUETTE = "silhouette"
    RECTANGLE = "rectangle"


class BowMethod(Choice):
    GRID = "grid"
    REGIONS = "regions"
    SUPERPIXELS = "superpixels"


class Rectification(Choice):
    AUTO = "auto"
    RECTIFIED = "rectified"
    RAW = "raw"


class CameraAxes(Choice):
    AUTO = "auto"
    OPTICAL = "optical"
    BODY = "body"


class Provider(Choice):
    CPU = "cpu"
    CUDA = "cuda"
    TENSORRT = "tensorrt"
    OPENVINO = "openvino"


NET_INPUT_SIZES_PX = range(256, 641, 64)
MAX_LEAK_BUDGET = 0.1
SHORT_ADULT_M = 1.5


class Schema(BaseModel):
    """Immutable settings that raise a one-line InputError when they are wrong."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError("; ".join(self._described(problem) for problem in error.errors())) from None

    @classmethod
    def _described(cls, problem: Any) -> str:
        if not problem["loc"]:
            return problem["msg"]
        if problem["type"] == "extra_forbidden":
            return unknown_name(problem["loc"][0], cls.model_fields)
        return f"{problem['loc'][0]}={problem['input']!r}: {problem['msg']}"

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_value_for_a_number(cls, given: object, info: ValidationInfo) -> object:
        if isinstance(given, bool) and cls.model_fields[info.field_name or ""].annotation is not bool:
            raise ValueError("this is no switch, and YAML reads on, off, yes and no as true or false")
        return given


def unknown_name(name: str, known: Iterable[str]) -> str:
    (nearest,) = difflib.get_close_matches(name.lower(), known, 1, 0)
    return f"{name[:80]} is not a setting; the nearest is {nearest}"


class Settings(Schema):
    """How frames are segmented."""

    method: Method = Field(
        Method.FUSED, description="What makes the mask: one of the paper's six variants, the network, or both fused."
    )
    leak_budget: float = Field(
        0.01,
        ge=0.001,
        le=MAX_LEAK_BUDGET,
        description="The share of person pixels that may be called background, in scenes like the calibration's.",
    )
    calibration: Path | None = Field(None, description="A file from `calibrate`. Unset: the packaged one.")
    threshold: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Pixels of at least this confidence are not background. Unset: it follows from `leak_budget`.",
    )
    net_input_px: int | None = Field(
        None,
        ge=NET_INPUT_SIZES_PX[0],
        le=NET_INPUT_SIZES_PX[-1],
        multiple_of=NET_INPUT_SIZES_PX.step,
        description="The frame's long side as the network sees it. Larger finds more distant people, and is slower. "
        "Unset: the model's own, which is 384 for the packaged one.",
    )
    net_model: Path | None = Field(None, description="A model from `train net`. Unset: the packaged model.")
    providers: str = Field(
        "cpu", description="Where the network runs: cpu, cuda, tensorrt or openvino, or several with commas between."
    )
    extension: Extension = Field(
        Extension.SILHOUETTE,
        description="In the paper's variants, what a vote covers: a learned silhouette, or the paper's rectangles.",
    )
    min_person_height_px: int | None = Field(
        None,
        ge=MIN_PERSON_HEIGHT_PX,
        le=64_000,
        description="The smallest person that the part model looks for. Unset: a quarter of the image's height.",
    )
    max_person_height_px: int | None = Field(
        None,
        ge=MIN_PERSON_HEIGHT_PX,
        le=64_000,
        description="The largest person that the part model looks for. Unset: the image's height.",
    )
    max_range_m: float | None = Field(
        None,
        ge=0.5,
        le=200,
        description=f"With intrinsics, `min_person_height_px` defaults to a {SHORT_ADULT_M} m person this far away.",
    )
    depth_scale: float | None = Field(
        None,
        ge=1e-6,
        le=1,
        description="Metres for each unit of a depth message. Unset: 0.001 for 16-bit depth, and 1 for float.",
    )
    rectification: Rectification = Field(
        Rectification.AUTO,
        description="Whether the image topic is rectified, so that P of its camera_info applies, or raw, for K and D.",
    )
    camera_axes: CameraAxes = Field(
        CameraAxes.AUTO,
        description="The axes of the image's tf frame: `optical` has z forward, `body` has x forward, `auto` asks tf.",
    )
    base_frame: str = Field("base_footprint", description="The robot's tf frame. The floor is its plane z = 0.")
    fixed_frame: str = Field("odom", description="The tf frame that does not move, in which people are tracked.")
    ignore_mask: Path | None = Field(
        None, description="An image that is non-zero on the robot's own body. Those pixels are unknown."
    )
    memory_frames: int = Field(
        3, ge=0, le=30, description="For how many stamped frames a person who flickers out stays masked."
    )
    detect_frozen: bool = Field(
        True, description="Stamped frames, or their depth, that only repeat earlier ones for a second are not trusted."
    )
    detect_obscured: bool = Field(
        True, description="Parts of the view that a cover, dirt, glare, fog or defocus hides are unknown."
    )
    cover_model: Path | None = Field(None, description="A network from `train cover`. Unset: the packaged one.")
    min_detection_score: float = Field(
        0.5, ge=0.001, le=0.999, description="Boxes of a lower score are left out. It does not change the mask."
    )
    part_model: Path | None = Field(
        None, description="A model from `train parts`, or a voc-release 4 `.mat` file. Unset: the packaged model."
    )
    bow: bool = Field(True, description="Offer the bag-of-words detector's boxes. It runs only when they are read.")
    bow_method: BowMethod = Field(BowMethod.REGIONS, description="How the bag-of-words detector cuts up the image.")
    bow_model: Path | None = Field(None, description="A model from `train bow`. Unset: the packaged model.")
    threads: int = Field(
        2, ge=1, le=64, description="The most threads that work on a frame, in all libraries together."
    )

    @field_validator("providers", mode="before")
    @classmethod
    def _short_provider_names(cls, given: object) -> str:
        """Also takes a list, and ONNX Runtime's own names."""
        names = given if isinstance(given, list | tuple) else str(given).split(",")
        short = [str(name).strip().lower().removesuffix("executionprovider") for name in names]
        if not short or not set(short) <= set(map(str, Provider)):
            raise ValueError(f"each must be one of {', '.join(Provider)}")
        return ",".join(dict.fromkeys(short))

    @property
    def files(self) -> set[Path]:
        return {value.expanduser() for _, value in self if isinstance(value, Path)}

    @property
    def provider_list(self) -> list[Provider]:
        return [Provider(name) for name in self.providers.split(",")]

    @model_validator(mode="after")
    def _heights_in_order(self) -> "Settings":
        if (self.min_person_height_px or 0) > (self.max_person_height_px or float("inf")):
            raise ValueError("min_person_height_px is above max_person_height_px")
        return self


@dataclass(frozen=True)
class Option:
    """One setting, as the interfaces need it."""

    name: str
    kind: type  # without `None`
    default: Any
    help: str
    allowed: str
    fixed: bool  # once a node has started


def options(schema: type[Schema]) -> list[Option]:
    found = []
    for name, field in schema.model_fields.items():
        kind: Any = (typing.get_args(field.annotation) or [field.annotation])[0]
        words = {"gt": "above", "ge": "from", "le": "to", "multiple_of": "in steps of"}
        limits = [
            f"{words[key]} {getattr(rule, key)}" for key in words for rule in field.metadata if hasattr(rule, key)
        ]
        allowed = ", ".join(map(str, kind)) if issubclass(kind, Enum) else " ".join(limits)
        found.append(Option(name, kind, field.default, field.description or "", allowed, bool(field.frozen)))
    return found
