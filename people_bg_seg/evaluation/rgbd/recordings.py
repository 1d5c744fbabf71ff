"""Folders of consecutive frames, with depth and masks or with true tracks."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from people_bg_seg.errors import InputError, naming
from people_bg_seg.imaging.arrays import Boxes, Doubles, Floats
from people_bg_seg.imaging.checks import checked_intrinsics, checked_pose
from people_bg_seg.imaging.image_files import IMAGE_SUFFIXES, decode_16_bits
from people_bg_seg.io.datasets import Sample, read_dataset
from people_bg_seg.io.folders import files_below
from people_bg_seg.messages.depth import in_metres

INTRINSICS_NAME, TRUTH_NAME = "intrinsics.txt", "truth.json"


def is_rgbd(folder: Path) -> bool:
    return (folder / "depth").is_dir() and (folder / INTRINSICS_NAME).is_file()


def rgbd_folders(path: Path) -> list[Path]:
    """The folder itself, or else those directly in it."""
    if is_rgbd(path):
        return [path]
    return sorted(filter(is_rgbd, path.iterdir())) if path.is_dir() and not (path / "images").is_dir() else []


class RgbdRecording:
    """`images/`, `masks/`, aligned 16-bit `depth/`, and the camera matrix as three rows of text."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.samples = folder, read_dataset(folder)
        with naming(folder / INTRINSICS_NAME):
            text = (folder / INTRINSICS_NAME).read_text(encoding="utf-8-sig", errors="replace")
            self.intrinsics = checked_intrinsics(text.replace(",", " ").split())
        found = files_below(folder / "depth", {".png"})
        self._depths = {path.relative_to(folder / "depth").with_suffix(""): path for path in found}
        self.files = {folder / INTRINSICS_NAME, *found, *(p for s in self.samples for p in (s.path, s.label_file))}

    def depth(self, sample: Sample, scale: float | None) -> Floats:
        images = self.folder / "images"
        name = sample.path.relative_to(images) if sample.path.is_relative_to(images) else Path(sample.path.name)
        if not (path := self._depths.get(name.with_suffix(""))):
            raise InputError(f"{sample.path}: needs a PNG of the same name in {self.folder / 'depth'}")
        with naming(path), path.open("rb") as file:
            return in_metres(decode_16_bits(file), scale)


@dataclass(frozen=True)
class TruePeople:
    """Those in one frame."""

    ids: list[int]
    boxes: Boxes
    places: Doubles  # (N, 2), on the floor


class TrackRecording:
    """`images/` from a fixed camera, and `truth.json`."""

    def __init__(self, folder: Path) -> None:
        self.images = files_below(folder / "images", IMAGE_SUFFIXES)
        self.files = {folder / TRUTH_NAME, *self.images}
        with naming(folder / TRUTH_NAME):
            try:
                truth = json.loads((folder / TRUTH_NAME).read_bytes())
                self.hz, intrinsics, pose = float(truth["hz"]), truth["intrinsics"], truth["pose"]
                self.frames = [_true_people(people) for people in truth["frames"]]
            except KeyError as error:
                raise InputError(f"the key {error} is missing") from None
            except (ValueError, TypeError) as error:
                raise InputError(f"not a file of true tracks ({error})") from None
            self.intrinsics, self.pose = checked_intrinsics(intrinsics), checked_pose(pose, "pose", has_floor=True)
            if not 0 < self.hz < np.inf:
                raise InputError("hz must be the frames in a second")
            if len(self.frames) != len(self.images) or not self.images:
                raise InputError(f"it has {len(self.frames)} frames, and images/ has {len(self.images)}")


def _true_people(people: list[dict[str, int]]) -> TruePeople:
    boxes = np.array([person["bbox"] for person in people], float).reshape(len(people), 4)
    boxes[:, 2:] += boxes[:, :2]
    places = np.array([person["xy"] for person in people], float).reshape(len(people), 2)
    return TruePeople([int(person["id"]) for person in people], boxes, places)
