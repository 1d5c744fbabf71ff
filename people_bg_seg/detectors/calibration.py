"""Calibration tables, which turn a leak budget into a threshold, and their versioned JSON file."""

import bisect
import functools
import hashlib
import json
import logging
import math
import multiprocessing
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.errors import InputError, ModelError
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.models.files import (
    PACKAGED_CALIBRATION,
    PACKAGED_NET,
    PACKAGED_PARTS,
    RETIRED_CALIBRATION,
    check_format,
    first_problem,
    reading_model,
)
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
    def of(cls, settings: Settings, constants: NetworkConstants | None = None) -> "CalibrationKey":
        """`constants` are those of `settings.net_model`, if it has been read already."""
        method, input_px = settings.method, settings.net_input_px
        if method.uses_net and not input_px:
            from people_bg_seg.detectors.net.model_file import load_network  # the paper's variants need not wait

            input_px = (constants or load_network(settings.net_model).constants).input_px
        return cls(
            method=str(method),
            extension=None if method.uses_net else str(settings.extension),
            net_input_px=input_px if method.uses_net else None,
            part_model=_digest(settings.part_model or PACKAGED_PARTS) if method.uses_parts else None,
            net_model=_digest(settings.net_model or PACKAGED_NET) if method.uses_net else None,
        )


class CalibrationTable(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    subject: CalibrationKey
    images: int = Field(ge=1)  # scenes with people in them; near copies count once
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
            f"a leak budget of {budget:g} needs at least {needed} different scenes with people in them, not {images}; "
            "label other people and places" + (", or raise the budget" if images >= _FEWEST_IMAGES else "")
        )


def calibrated_threshold(
    settings: Settings, constants: NetworkConstants | None = None, own_threshold: float | None = None
) -> float:
    """The threshold for `settings.leak_budget`. A part model's `own_threshold` is offered if no table fits."""
    wanted, tables = CalibrationKey.of(settings, constants), read_tables(settings.calibration or PACKAGED_CALIBRATION)
    name, keys = str(settings.calibration or "the packaged calibration"), [table.subject for table in tables]
    if wanted not in keys and not settings.calibration:  # the user may have kept a copy of a retired network
        tables += read_tables(RETIRED_CALIBRATION)
    elif wanted not in keys and wanted.net_model == _digest(PACKAGED_NET):
        tables += _migrated(tables, wanted, settings.net_input_px or NetworkConstants().input_px)

    def differences(table: CalibrationTable) -> list[str]:
        return [field for field, value in table.subject if value != getattr(wanted, field)]

    nearest = min(tables, key=lambda table: (table.subject.method != wanted.method, len(differences(table))))
    if differing := differences(nearest):
        field = next((field for field in differing if field.endswith(("method", "model"))), differing[0])
        made_for = f"another {field}" if field.endswith("model") else f"{field} {getattr(nearest.subject, field)}"
        hint = ""
        if own_threshold and field == "part_model":
            hint = f" (the model's own, for upright pedestrians alone, is {own_threshold:.3g})"
        raise ModelError(f"{name} was made for {made_for}; run `people-bg-seg calibrate`, or set `threshold`{hint}")
    try:
        threshold = nearest.threshold(settings.leak_budget)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if settings.calibration and wanted not in keys:
        _advise_recalibrating(name)
    return threshold


def _migrated(tables: list[CalibrationTable], wanted: CalibrationKey, old_input_px: int) -> list[CalibrationTable]:
    """The user's tables for a retired network, for the packaged one.

    Each level stands for the retired network's level that leaks as much on our calibration images. A table for
    `old_input_px` becomes one for the size that is wanted, and comes first.
    """
    retired, current = (
        {
            (table.subject.net_model, table.subject.method, table.subject.net_input_px): table
            for table in read_tables(path)
        }
        for path in (RETIRED_CALIBRATION, PACKAGED_CALIBRATION)
    )
    migrated = []
    for table in sorted(tables, key=lambda table: table.subject.net_input_px != old_input_px):
        key = table.subject
        if old := retired.get((key.net_model, key.method, key.net_input_px)):
            input_px = wanted.net_input_px if key.net_input_px == old_input_px else key.net_input_px
            new = current[wanted.net_model, key.method, input_px]
            # Rounded up, so that a migrated threshold never leaks more on our images than the user's own did.
            old_levels = np.searchsorted(old.leak_bounds, new.leak_bounds)
            known = old_levels[old_levels < min(len(old.leak_bounds), len(table.leak_bounds))]
            key = key.model_copy(update={"net_model": wanted.net_model, "net_input_px": input_px})
            migrated.append(
                table.model_copy(update={"subject": key, "leak_bounds": [table.leak_bounds[n] for n in known]})
            )
    return migrated


@functools.cache
def _advise_recalibrating(name: str) -> None:
    """Once for each file, and not again in the workers of a batch."""
    if multiprocessing.parent_process() is None:
        logging.getLogger(__name__).warning(
            "%s was made for the network of an earlier release, and has been carried over by equal leak; "
            "it is better to run `people-bg-seg calibrate` again",
            name,
        )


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
            raise ValueError(first_problem(error)) from None


def tables_as_json(tables: list[CalibrationTable]) -> str:
    rows = ",\n".join(table.model_dump_json() for table in {table.subject: table for table in tables}.values())
    return f'{{"format": "{FORMAT}", "version": {VERSION}, "tables": [\n{rows}\n]}}\n'


def _digest(path: Path) -> str:
    return hashlib.sha256(path.expanduser().read_bytes()).hexdigest()
