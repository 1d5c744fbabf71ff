"""The one schema of settings. CLI flags, ROS parameters, the shipped YAML and the reference page follow from it."""

import typing
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from people_bg_seg.errors import InputError
from people_bg_seg.limits import MIN_PERSON_HEIGHT_PX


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


class Extension(Choice):
    SILHOUETTE = "silhouette"
    RECTANGLE = "rectangle"


class Schema(BaseModel):
    """Immutable settings that raise a one-line InputError when they are wrong."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            problems = (
                f"{problem['loc'][0]}={problem['input']!r}: {problem['msg']}" if problem["loc"] else problem["msg"]
                for problem in error.errors()
            )
            raise InputError("; ".join(problems)) from None


class Settings(Schema):
    """How frames are segmented."""

    method: Method = Field(Method.DEBP_P, description="Which of the paper's variants makes the mask.")
    extension: Extension = Field(
        Extension.SILHOUETTE,
        description="The shape that a vote covers: a learned silhouette, or the paper's rectangles and wide dilation.",
    )
    threshold: float | None = Field(
        None,
        gt=0,
        le=1,
        description="Pixels of at least this confidence are not background. Unset: the model's own, set at 1% leak.",
    )
    min_person_height_px: int | None = Field(
        None,
        ge=MIN_PERSON_HEIGHT_PX,
        le=64_000,
        description="The smallest person to look for. Unset: a quarter of the image's height.",
    )
    max_person_height_px: int | None = Field(
        None,
        ge=MIN_PERSON_HEIGHT_PX,
        le=64_000,
        description="The largest person to look for. Unset: the image's height.",
    )
    min_detection_score: float = Field(
        0.5, ge=0.001, le=0.999, description="Boxes of a lower score are left out. It does not change the mask."
    )
    part_model: Path | None = Field(
        None, description="A model from `train parts`, or a voc-release 4 `.mat` file. Unset: the packaged model."
    )
    threads: int = Field(
        2, ge=1, le=64, description="The most threads that work on a frame, in all libraries together."
    )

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


def options(schema: type[Schema]) -> list[Option]:
    found = []
    for name, field in schema.model_fields.items():
        kind: Any = (typing.get_args(field.annotation) or [field.annotation])[0]
        words = {"gt": "above", "ge": "from", "le": "to"}
        limits = [
            f"{words[key]} {getattr(rule, key)}" for rule in field.metadata for key in words if hasattr(rule, key)
        ]
        allowed = ", ".join(map(str, kind)) if issubclass(kind, Enum) else " ".join(limits)
        found.append(Option(name, kind, field.default, field.description or "", allowed))
    return found
