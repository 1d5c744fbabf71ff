"""Where the packaged models are, and the errors for a model file that cannot be read."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from people_bg_seg.errors import ModelError

_MODELS = Path(__file__).parent
PACKAGED_PARTS = _MODELS / "parts.npz"
PACKAGED_NET = _MODELS / "net.onnx"
PACKAGED_NET_WEIGHTS = _MODELS / "net.safetensors"
PACKAGED_COVER = _MODELS / "cover.onnx"
PACKAGED_BOW = _MODELS / "bow.npz"
PACKAGED_CALIBRATION = _MODELS / "calibration.json"
# The tables of networks that earlier releases packaged, by which users' tables for them are carried over.
RETIRED_CALIBRATION = _MODELS / "retired_calibration.json"
MAX_ARRAY_BYTES = 64 * 2**20


@contextmanager
def reading_model(path: Path, kind: str, max_bytes: int) -> Iterator[Path]:
    """Yield the path to open. Whatever the block raises becomes one line that names the file and the cause."""
    try:
        path = path.expanduser()
        if path.stat().st_size > max_bytes:
            raise ValueError(f"the file is far larger than any {kind}")
        yield path
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # each library has errors of its own for a damaged file
        cause = runtime_cause(error)
        missing = " is missing" if isinstance(error, KeyError) and " " not in cause else ""
        raise ModelError(f"{path}: not a usable {kind}: {cause}{missing}") from None


def runtime_cause(error: Exception) -> str:
    """An error's text on one line, without ONNX Runtime's codes."""
    return re.sub(r"^\[ONNXRuntimeError\] : \d+ : \w+ : ", "", " ".join(str(error).split()))


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".removeprefix(": ")


@contextmanager
def reading_arrays(path: Path, wanted: str, newest: int, command: str) -> Iterator[Any]:
    """As `reading_model`, for the arrays of a `.npz` file that states its format and version."""
    with reading_model(path, wanted.removeprefix("people_bg_seg "), MAX_ARRAY_BYTES) as file:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAY_BYTES:
                raise ValueError("it unpacks to far more than any model")
        with np.load(file, allow_pickle=False) as arrays:
            check_format(str(arrays.get("format")), arrays.get("version"), wanted, newest, command)
            yield arrays


def check_format(found: object, version: object, wanted: str, newest: int, command: str) -> None:
    """Raise ValueError unless a file's stated format and version are ones that this release reads."""
    if found != wanted:
        raise ValueError(f"it was not written by `people-bg-seg {command}`")
    if int(str(version)) > newest:
        raise ValueError(f"its format is version {version}, and this release reads up to {newest}")


def check_arrays(model: object, **shapes: tuple[int, ...]) -> None:
    for name, shape in shapes.items():
        array = getattr(model, name)
        if array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"{name} must be finite and of shape {shape}")
