"""Calibration tables, which turn a leak budget into a threshold, and their versioned JSON file."""

import bisect
import hashlib
import json
import math
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from people_bg_seg.errors import InputError, ModelError
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.models.files import PACKAGED_CALIBRATION, PACKAGED_NET, PACKAGED_PARTS, check_format, reading_model
from people_bg_seg.settings import Settings

FORMAT, VERSION = "people_bg_seg calibration", 1
_MAX_BYTES = 16 * 2**20
_FEWEST_IMAGES = 10
_UNSEEN_LEAK = 0.25


class CalibrationKey(BaseModel):
    """All that sets the scale of the confidence. What a method does not use is None."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    method: str
    extension: str | None
    net_input_px: int | None
    part_model: str | None  # the file's SHA-256
    net_model: str | None

    @classmethod
    def of(cls, settings: Settings) -> "CalibrationKey":
        method = settings.method
        return cls(
            method=str(method),
            extension=None if method.uses_net else str(settings.extension),
            net_input_px=settings.net_input_px if method.uses_net else None,
            part_model=_digest(settings.part_model or PACKAGED_PARTS) if method.uses_parts else None,
            net_model=_digest(settings.net_model or PACKAGED_NET) if method.uses_net else None,
        )


class CalibrationTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    subject: CalibrationKey
    images: int = Field(ge=1)  # with people in them
    # For each confidence level as the threshold, from the lowest: the 95th percentile of the pooled leak.
    leak_bounds: list[Annotated[float, Field(ge=0, le=1)]] = Field(min_length=1, max_length=len(CONFIDENCE_OF_LEVEL))

    @field_validator("leak_bounds")
    @classmethod
    def _rising(cls, bounds: list[float]) -> list[float]:
        if bounds[0] or bounds != sorted(bounds):
            raise ValueError("must rise from 0")
        return bounds

    def threshold(self, budget: float) -> float:
        """The highest threshold within the budget."""
        check_support(self.images, budget)
        return float(CONFIDENCE_OF_LEVEL[bisect.bisect_right(self.leak_bounds, budget) - 1])


def check_support(images: int, budget: float) -> None:
    """The bootstrap knows only the images that it has. One more, leaking a quarter, must not break the budget."""
    if images < (needed := max(_FEWEST_IMAGES, math.ceil(_UNSEEN_LEAK / budget))):
        raise InputError(
            f"a leak budget of {budget:g} needs at least {needed} images with people in them, not {images}; "
            "label more images" + (", or raise the budget" if images >= _FEWEST_IMAGES else "")
        )


def calibrated_threshold(settings: Settings, own_threshold: float | None = None) -> float:
    """The threshold for `settings.leak_budget`. A part model's `own_threshold` is offered if no table fits."""
    path, wanted = settings.calibration or PACKAGED_CALIBRATION, CalibrationKey.of(settings)
    tables = read_tables(path)
    name = str(path) if settings.calibration else "the packaged calibration"

    def differences(table: CalibrationTable) -> list[str]:
        return [field for field, value in table.subject if value != getattr(wanted, field)]

    nearest = min(tables, key=lambda table: (table.subject.method != wanted.method, len(differences(table))))
    if differing := differences(nearest):
        field = differing[0]
        made_for = f"another {field}" if field.endswith("model") else f"{field} {getattr(nearest.subject, field)}"
        hint = ""
        if own_threshold and field == "part_model":
            hint = f" (the model's own, for upright pedestrians alone, is {own_threshold:.3g})"
        raise ModelError(f"{name} was made for {made_for}; run `people-bg-seg calibrate`, or set `threshold`{hint}")
    try:
        return nearest.threshold(settings.leak_budget)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read_tables(path: Path) -> list[CalibrationTable]:
    with reading_model(path, "calibration", _MAX_BYTES) as real_path:
        content = json.loads(real_path.read_bytes())
        content = content if isinstance(content, dict) else {}
        check_format(content.get("format"), content.get("version"), FORMAT, VERSION, "calibrate")
        if not content.get("tables"):
            raise ValueError("it holds no table")
        try:
            return [CalibrationTable.model_validate(table) for table in content["tables"]]
        except ValidationError as error:
            problem = error.errors()[0]
            raise ValueError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


def tables_as_json(tables: list[CalibrationTable]) -> str:
    rows = ",\n".join(table.model_dump_json() for table in tables)
    return f'{{"format": "{FORMAT}", "version": {VERSION}, "tables": [\n{rows}\n]}}\n'


def _digest(path: Path) -> str:
    return hashlib.sha256(path.expanduser().read_bytes()).hexdigest()
