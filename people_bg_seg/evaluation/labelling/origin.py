"""Where a frame came from, stored inside its PNG: labelling tools drop a COCO file's extra fields, but copy images."""

import contextlib
from pathlib import Path

import cv2
from PIL import Image, PngImagePlugin
from pydantic import BaseModel, ConfigDict

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.io.outputs import atomic_output

_KEY = "people_bg_seg origin 1"


class Origin(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    recording: str  # the same for all frames of one input file
    seconds: float  # from its start


def write_frame(path: Path, image: Pixels, origin: Origin) -> None:
    note = PngImagePlugin.PngInfo()
    note.add_text(_KEY, origin.model_dump_json())
    pixels = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    with atomic_output(path) as partial:
        Image.fromarray(pixels).save(partial, "PNG", pnginfo=note, compress_level=3)


def read_origin(path: Path) -> Origin | None:
    """None for an image that `label` did not write."""
    with contextlib.suppress(OSError, ValueError, KeyError), Image.open(path, formats=["PNG"]) as image:
        return Origin.model_validate_json(image.info[_KEY])
    return None
