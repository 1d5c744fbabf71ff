"""COCO files as COCO itself and labelling tools write them: where their parts lie, and what their fields mean."""

import re
from pathlib import Path
from typing import Any

from people_bg_seg.errors import InputError

MODEL_LABELLED = "model_labelled"  # the key in `info` by which `label` marks its data sets
PLAIN_NAME = "annotations.json"
_CVAT_SUBSET = "default"
_CVAT_LICENCES = [{"name": "", "id": 0, "url": ""}]
_CROWD_ATTRIBUTES = "crowd", "iscrowd", "is_crowd"


def find_coco_file(folder: Path) -> Path:
    """The one COCO file in the folder or its `annotations/`. Of several, the instances whose images are there."""
    if (folder / PLAIN_NAME).is_file():
        # Where CVAT's export was unpacked beside it, taking either unasked might ignore a person's corrections.
        exports = (place / f"instances_{_CVAT_SUBSET}.json" for place in (folder, folder / "annotations"))
        found = [folder / PLAIN_NAME, *filter(Path.is_file, exports)]
    elif len(found := _json_files(folder)) != 1:
        found = _json_files(folder / "annotations") or found
        found = [path for path in found if path.name.lower().startswith("instances")] or found
        found = [path for path in found if any(place.is_dir() for place in _subset_folders(path))] or found
    if not found:
        raise InputError(f"{folder}: expected one COCO JSON file, or an images/ folder beside a masks/ folder")
    if len(found) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in found[:5]) + (", ..." if len(found) > 5 else "")
        raise InputError(f"{folder}: expected one COCO JSON file, but found {len(found)}; name one of {names}")
    return found[0]


def image_folders(coco_file: Path) -> list[Path]:
    """The existing folders that a `file_name` may be relative to, in the order in which to try them."""
    folder, root = coco_file.parent, _root(coco_file)
    places = [folder / "images", folder, *_subset_folders(coco_file)]
    places += [root / "images", root, root / "images" / _CVAT_SUBSET]
    return [place for place in dict.fromkeys(places) if place.is_dir()]


def locate(folders: list[Path], file_name: str) -> Path:
    places = [folder / file_name.replace("\\", "/") for folder in folders]
    return next((path for path in places if path.exists()), places[0])


def is_from_cvat(coco: dict[str, Any], coco_file: Path) -> bool:
    return (
        coco.get("licenses") == _CVAT_LICENCES
        or any("occluded" in _attributes(annotation) for annotation in coco["annotations"])
        or _subset(coco_file) == _CVAT_SUBSET
    )


def is_crowd(annotation: dict[str, Any], *, from_cvat: bool) -> bool:
    """CVAT sets `iscrowd` on every mask, to say that it is no polygon. There, only an attribute marks a crowd."""
    flags = (
        [_attributes(annotation).get(name) for name in _CROWD_ATTRIBUTES] if from_cvat else [annotation.get("iscrowd")]
    )
    return any(str(flag).strip().lower() in ("1", "1.0", "true") for flag in flags)


def whole_number(value: Any) -> int:
    """Tools write 480 as 480.0 or "480" too."""
    number = float(value)
    if not number.is_integer():
        raise ValueError(f"{value!r} is not a whole number")
    return int(number)


def _attributes(annotation: dict[str, Any]) -> dict[str, Any]:
    attributes = annotation.get("attributes")
    return attributes if isinstance(attributes, dict) else {}


def _json_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.[jJ][sS][oO][nN]") if not path.name.startswith("."))


def _root(coco_file: Path) -> Path:
    folder = coco_file.absolute().parent
    return folder.parent if folder.name.lower() == "annotations" else coco_file.parent


def _subset(coco_file: Path) -> str:
    return re.sub(r"^(instances|person_keypoints)_", "", coco_file.stem, flags=re.IGNORECASE)


def _subset_folders(coco_file: Path) -> list[Path]:
    """For `annotations/instances_val2017.json`: `images/val2017/` and `val2017/`."""
    return [_root(coco_file) / "images" / _subset(coco_file), _root(coco_file) / _subset(coco_file)]
