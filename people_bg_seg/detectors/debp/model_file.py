"""Part models on disk: our versioned `.npz`, and voc-release 4's `.mat`."""

import dataclasses
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.models.files import MAX_ARRAY_BYTES, PACKAGED_PARTS, reading_arrays, reading_model

FORMAT, VERSION = "people_bg_seg part model", 1
_DTYPES = {"anchors": np.int64, "groups": np.bool_}  # every other array is float32


def save_model(file: BinaryIO, parts: PartModel, mask: MaskModel) -> None:
    np.savez_compressed(file, format=FORMAT, version=VERSION, **vars(parts), **vars(mask))


def load_model(path: Path | None = None) -> tuple[PartModel, MaskModel]:
    """Read a model, by default the packaged one. Raises ModelError, naming the file and the cause."""
    with reading_model(path or PACKAGED_PARTS, "part model", MAX_ARRAY_BYTES) as file:
        parts, mask = _import_voc(file) if file.suffix.lower() == ".mat" else _read_npz(file)
        parts.check()
        mask.check(parts)
    return parts, mask


def _read_npz(path: Path) -> tuple[PartModel, MaskModel]:
    with reading_arrays(path, FORMAT, VERSION, "train parts") as arrays:
        parts, mask = (
            {field.name: _value(field, arrays) for field in dataclasses.fields(kind)} for kind in (PartModel, MaskModel)
        )
    return PartModel(**parts), MaskModel(**mask)


def _value(field: "dataclasses.Field[Any]", arrays: Any) -> Any:
    array = arrays[field.name]
    if field.type is int:
        return int(array)
    if field.type == tuple[int, int]:
        return int(array[0]), int(array[1])
    return array.astype(_DTYPES.get(field.name, np.float32))


def _import_voc(path: Path) -> tuple[PartModel, MaskModel]:
    # scipy takes long to import, and only this path needs it.
    from people_bg_seg.detectors.debp.transfer import transfer_mask_model
    from people_bg_seg.detectors.parts.voc import read_voc_model

    parts = read_voc_model(path)
    parts.check()
    return parts, transfer_mask_model(*load_model(), parts)
