"""Part models on disk: our versioned `.npz`, and voc-release 4's `.mat`."""

import dataclasses
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from people_bg_seg.debp.model import MaskModel
from people_bg_seg.errors import ModelError
from people_bg_seg.parts.model import PartModel

PACKAGED_MODEL = Path(__file__).parent / "models" / "parts.npz"
FORMAT, VERSION = "people_bg_seg part model", 1
_MAX_BYTES = 64 * 2**20
_DTYPES = {"anchors": np.int64, "groups": np.bool_}  # every other array is float32


def save_model(file: BinaryIO, parts: PartModel, mask: MaskModel) -> None:
    np.savez_compressed(file, format=FORMAT, version=VERSION, **vars(parts), **vars(mask))


def load_model(path: Path | None = None) -> tuple[PartModel, MaskModel]:
    """Read a model, by default the packaged one. Raises ModelError, naming the file and the cause."""
    path = (path or PACKAGED_MODEL).expanduser()
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError("the file is far larger than any part model")
        parts, mask = _import_voc(path) if path.suffix.lower() == ".mat" else _read_npz(path)
        parts.check()
        mask.check(parts)
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # zipfile, numpy and scipy each have their own errors for a damaged file
        raise ModelError(f"{path}: not a usable part model: {error}") from None
    return parts, mask


def _read_npz(path: Path) -> tuple[PartModel, MaskModel]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
            raise ValueError("it unpacks to far more than any part model")
    with np.load(path, allow_pickle=False) as arrays:
        if "format" not in arrays or str(arrays["format"]) != FORMAT:
            raise ValueError("it was not written by `people-bg-seg train parts`")
        if arrays["version"] > VERSION:
            raise ValueError(f"its format is version {arrays['version']}, and this release reads up to {VERSION}")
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
    from people_bg_seg.debp.transfer import transfer_mask_model
    from people_bg_seg.parts.voc import read_voc_model

    parts = read_voc_model(path)
    parts.check()
    return parts, transfer_mask_model(*load_model(), parts)
