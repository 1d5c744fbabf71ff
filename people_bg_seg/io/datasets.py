"""Labelled data sets: COCO JSON, or an `images/` folder beside a `masks/` folder."""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from people_bg_seg.errors import InputError, naming
from people_bg_seg.imaging.arrays import BoolMask
from people_bg_seg.imaging.image_files import IMAGE_SUFFIXES, read_image, read_mask
from people_bg_seg.io.coco import (
    MODEL_LABELLED,
    PLAIN_NAME,
    find_coco_file,
    image_folders,
    is_crowd,
    is_from_cvat,
    locate,
    whole_number,
)
from people_bg_seg.io.folders import files_below


@dataclass(frozen=True)
class Person:
    box: tuple[float, float, float, float]  # x0, y0, x1, y1
    patch: BoolMask  # the person's mask within `region`; whole masks would take an image's memory for each speck
    region: tuple[slice, slice]
    keypoints: NDArray[np.float64] | None = None  # COCO's 17, as (x, y, visibility)
    crowd: bool = False
    score: float = 1.0  # how sure the model was that labelled this person


@dataclass(frozen=True)
class Scene:
    """An image with its labels."""

    image: NDArray[np.uint8]
    people: list[Person]

    def pixels_of(self, people: list[Person]) -> BoolMask:
        union = np.zeros(self.image.shape[:2], bool)
        for person in people:
            union[person.region] |= person.patch
        return union

    def classes(self) -> tuple[BoolMask, BoolMask]:
        """The person pixels and the background pixels. Crowd regions are neither."""
        person = self.pixels_of([p for p in self.people if not p.crowd])
        crowd = self.pixels_of([p for p in self.people if p.crowd])
        return person & ~crowd, ~person & ~crowd


@dataclass(frozen=True)
class Sample:
    """A scene on disk. Its label file is a mask, unless there are COCO `annotations` from it."""

    path: Path
    label_file: Path
    annotations: list[dict[str, Any]] | None = None
    size: tuple[int, int] | None = None  # (height, width), where the data set states it
    model_labelled: bool = False

    def boxes(self) -> list[tuple[float, float, float, float]]:
        """The people's boxes, without crowds. It also takes COCO annotations that have no outline."""
        if self.annotations is None or not all(annotation.get("bbox") for annotation in self.annotations):
            return [person.box for person in self.load().people if not person.crowd]
        try:
            return [_box(annotation["bbox"]) for annotation in self.annotations if not annotation.get("iscrowd")]
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.path}: malformed box ({error})") from None

    def image(self) -> NDArray[np.uint8]:
        image = read_image(self.path)
        with naming(self.path):
            _check_size(self.size or image.shape[:2], image.shape[:2])
        return image

    def load(self) -> Scene:
        image = self.image()
        shape = image.shape[0], image.shape[1]
        if self.annotations is None:
            mask = read_mask(self.label_file)
            with naming(self.label_file):
                _check_size(mask.shape, shape)
            return Scene(image, _separate(mask))
        with naming(self.path):
            try:
                return Scene(image, [_person(annotation, shape) for annotation in self.annotations])
            except InputError:
                raise
            except Exception as error:  # pycocotools raises bare Exceptions
                raise InputError(f"malformed annotation ({type(error).__name__}: {error})") from None


def read_dataset(path: Path) -> list[Sample]:
    """List a data set. Images are read later, by `Sample.load`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_file():
        samples = _read_coco(path)
    elif (path / "images").is_dir() and (path / "masks").is_dir() and not (path / PLAIN_NAME).is_file():
        samples = _read_mask_folder(path)
    else:
        samples = _read_coco(find_coco_file(path))
    if not samples:
        raise InputError(f"{path}: the data set has no images")
    return samples


def has_only_boxes(samples: list[Sample]) -> bool:
    annotations = [annotation for sample in samples for annotation in sample.annotations or []]
    return bool(annotations) and not any(annotation.get("segmentation") for annotation in annotations)


def _read_coco(path: Path) -> list[Sample]:
    try:
        coco = json.loads(path.read_bytes())
        wanted = {category["id"] for category in coco["categories"] if category["name"].strip().lower() == "person"}
        unlisted = {a["category_id"] for a in coco["annotations"]} - {c["id"] for c in coco["categories"]}
        from_cvat, folders = is_from_cvat(coco, path), image_folders(path)
        from_label = isinstance(coco.get("info"), dict) and bool(coco["info"].get(MODEL_LABELLED))
        annotations = defaultdict(list)
        for annotation in coco["annotations"]:
            if annotation["category_id"] in wanted:
                crowd = is_crowd(annotation, from_cvat=from_cvat)
                annotations[annotation["image_id"]].append(annotation | {"iscrowd": int(crowd)})
        samples = []
        for image in coco["images"]:
            own = annotations.pop(image["id"], [])
            size = (whole_number(image["height"]), whole_number(image["width"])) if image.get("height") else None
            by_model = from_label or any(annotation.get("mask_source") == "model" for annotation in own)
            samples.append(Sample(locate(folders, image["file_name"]), path, own, size, by_model))
    except KeyError as error:
        raise InputError(f"{path}: not a COCO file (the key {error} is missing)") from None
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: not a COCO file ({error})") from None
    if not wanted:
        raise InputError(f"{path}: no category is named 'person'")
    if unlisted:
        raise InputError(f"{path}: annotations name the category id {unlisted.pop()!r}, which is not listed")
    if annotations:
        raise InputError(f"{path}: annotations name the image id {next(iter(annotations))!r}, which is not listed")
    # Deleting a frame is how a person rejects its labels. In any other data set, a missing image is an error.
    return [sample for sample in samples if not from_label or sample.path.exists()]


def _read_mask_folder(folder: Path) -> list[Sample]:
    masks = defaultdict(list)
    for mask in files_below(folder / "masks", IMAGE_SUFFIXES):
        masks[mask.relative_to(folder / "masks").with_suffix("")].append(mask)
    samples = []
    for image in files_below(folder / "images", IMAGE_SUFFIXES):
        matches = masks[image.relative_to(folder / "images").with_suffix("")]
        if len(matches) != 1:
            raise InputError(f"{image}: needs one mask of the same name in {folder / 'masks'}, found {len(matches)}")
        samples.append(Sample(image, matches[0]))
    return samples


def _check_size(labelled: tuple[int, ...], actual: tuple[int, ...]) -> None:
    if tuple(labelled) != actual:
        raise InputError(f"the labels are {labelled[1]}x{labelled[0]}, but the image is {actual[1]}x{actual[0]}")


def _person(annotation: dict[str, Any], shape: tuple[int, int]) -> Person:
    outline = annotation.get("segmentation")
    if not outline:
        raise InputError(f"annotation {annotation.get('id')} has no segmentation")
    if isinstance(outline, list):
        outline = coco_mask.merge(coco_mask.frPyObjects([list(map(float, polygon)) for polygon in outline], *shape))
    _check_size(tuple(map(whole_number, outline["size"])), shape)
    outline = {"size": list(shape), "counts": outline["counts"]}
    if isinstance(outline["counts"], list):
        outline["counts"] = list(map(whole_number, outline["counts"]))
        # pycocotools would leave the rest as uninitialised memory.
        if sum(outline["counts"]) != shape[0] * shape[1]:
            raise ValueError("its runs do not add up to the image")
        outline = coco_mask.frPyObjects(outline, *shape)
    extent = coco_mask.toBbox(outline)
    keypoints = np.array(annotation.get("keypoints") or [], float).reshape(-1, 3)
    region = _region(*map(int, extent))
    return Person(
        _box(annotation.get("bbox") or extent),
        coco_mask.decode(outline)[region] > 0,
        region,
        keypoints if len(keypoints) == 17 and keypoints.any() else None,
        bool(annotation.get("iscrowd")),
        score if isinstance(score := annotation.get("score"), float) else 1.0,
    )


def _box(corner_and_size: Any) -> tuple[float, float, float, float]:
    x, y, width, height = map(float, corner_and_size)
    if not (width >= 0 and height >= 0 and math.isfinite(x + y + width + height)):
        raise ValueError(f"{[x, y, width, height]} is no box")
    return x, y, x + width, y + height


def _separate(mask: BoolMask) -> list[Person]:
    """A plain mask has no instances, so each connected region stands for a person."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    people = []
    for label, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1):
        region = _region(x, y, width, height)
        people.append(Person((x, y, x + width, y + height), labels[region] == label, region))
    return people


def _region(x: int, y: int, width: int, height: int) -> tuple[slice, slice]:
    return slice(y, y + height), slice(x, x + width)
