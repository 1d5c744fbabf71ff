"""The folder that `label` fills, in steps that a rerun picks up."""

import itertools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from pycocotools import mask as coco_mask
from pydantic import BaseModel, ValidationError

from people_bg_seg.errors import InputError
from people_bg_seg.evaluation.labelling.origin import Origin, write_frame
from people_bg_seg.evaluation.labelling.picking import FramePlace, frames_of
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Pixels, Scores
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.io.coco import MODEL_LABELLED, PLAIN_NAME
from people_bg_seg.io.outputs import atomic_output, refuse_to_overwrite, remove
from people_bg_seg.io.sources import OnError, Source

MIN_SCORE = 0.5  # the allowance in `calibrate` was measured with this
_PERSON_ID = 1
_MAX_STEM_BYTES = 150


class Labeller(Protocol):
    def boxes(self, image: Pixels, min_score: float) -> tuple[Boxes, Scores]: ...

    def masks(self, image: Pixels, boxes: Boxes) -> Iterator[BoolMask]: ...


class LabelRequest(BaseModel):
    """All that decides the result."""

    inputs: list[str]  # a digest of each one's content
    topic: str | None
    frames: int
    box_model: str
    mask_model: str


class _Progress(BaseModel):
    version: Literal[1] = 1
    request: LabelRequest
    names: list[str]
    problems: list[str] = []
    extracted: bool = False


class LabelledSet:
    def __init__(self, folder: Path) -> None:
        self.images, self.coco_file, self.page = folder / "images", folder / PLAIN_NAME, folder / "check.html"
        self._state = folder / ".progress"
        self._progress: _Progress | None
        try:
            self._progress = _Progress.model_validate_json((self._state / "progress.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            self._progress = None

    def without_own_frames(self, sources: Sequence[Source]) -> list[Source]:
        """The output may lie inside an input folder."""
        own = {path.resolve() for path in self._planned()}
        return [source for source in sources if source.path.resolve() not in own]

    def can_resume(self, request: LabelRequest, inputs: Sequence[Path], *, overwrite: bool) -> bool:
        """False if the frames are yet to be picked. Raises InputError if that would replace anything unasked."""
        same = self._progress is not None and self._progress.request == request and not overwrite
        if self._progress and not same and not overwrite:
            raise InputError(
                f"{self.images.parent}: made from other inputs or options; choose another output, or pass --overwrite"
            )
        refuse_to_overwrite([self.images, self.coco_file, self.page], inputs, overwrite=overwrite or same)
        return same and self._progress is not None and self._progress.extracted

    @property
    def problems(self) -> list[str]:
        """What could not be read when the frames were picked."""
        return self._progress.problems if self._progress else []

    def extract(
        self,
        request: LabelRequest,
        sources: Sequence[Source],
        places: Sequence[FramePlace],
        problems: Sequence[str],
        on_error: OnError,
        advance: Callable[[], None],
    ) -> None:
        """Start afresh, with these frames."""
        for path in self.coco_file, self.page, *self._planned(), self._state:
            remove(path)
        names = dict(zip(places, _frame_names(sources, places), strict=True))
        self._save(progress := _Progress(request=request, names=list(names.values()), problems=list(problems)))
        for index, group in itertools.groupby(places, lambda place: place.source):
            wanted = {place.frame: place for place in group}
            for number, seconds, image in frames_of(sources[index], request.topic, on_error):
                if place := wanted.pop(number, None):
                    origin = Origin(recording=request.inputs[index][:16], seconds=round(seconds, 3))
                    write_frame(self.images / names[place], image, origin)
                    advance()
                if not wanted:
                    break
        self._save(progress.model_copy(update={"extracted": True}))

    def frames(self) -> list[Path]:
        """Those that nobody has deleted."""
        return [path for path in self._planned() if path.exists()]

    def unlabelled(self) -> list[Path]:
        return [] if self.coco_file.exists() else [path for path in self.frames() if not self._labels_of(path).exists()]

    def label(self, frame: Path, labeller: Labeller) -> None:
        image = read_image(frame)
        boxes, scores = labeller.boxes(image, MIN_SCORE)
        masks = labeller.masks(image, boxes)
        people = [_annotation(mask, float(score)) for mask, score in zip(masks, scores, strict=True) if mask.any()]
        _write_json(self._labels_of(frame), {"height": image.shape[0], "width": image.shape[1], "people": people})

    def finish(self) -> None:
        """Write the COCO file, unless it is there: a person may have corrected it."""
        if self.coco_file.exists() or not self._progress:
            return
        images: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        for number, frame in enumerate(self.frames(), 1):
            labels = json.loads(self._labels_of(frame).read_bytes())
            images.append({"id": number, "file_name": frame.name, "width": labels["width"], "height": labels["height"]})
            for person in labels["people"]:
                annotations.append({"id": len(annotations) + 1, "image_id": number} | person)
        request = self._progress.request
        description = f"model-labelled: boxes by {request.box_model}, masks by {request.mask_model}"
        coco = {
            "info": {"description": description, MODEL_LABELLED: True},
            "licenses": [],
            "categories": [{"id": _PERSON_ID, "name": "person", "supercategory": ""}],
            "images": images,
            "annotations": annotations,
        }
        _write_json(self.coco_file, coco)

    def _planned(self) -> list[Path]:
        return [self.images / Path(name).name for name in self._progress.names] if self._progress else []

    def _labels_of(self, frame: Path) -> Path:
        return self._state / "labels" / f"{frame.stem}.json"

    def _save(self, progress: _Progress) -> None:
        _write_json(self._state / "progress.json", progress.model_dump())
        self._progress = progress


def _frame_names(sources: Sequence[Source], places: Sequence[FramePlace]) -> Iterator[str]:
    """Flat and plain, so that they pass unchanged through CVAT, a URL and a shell."""
    taken = set()
    for place in places:
        source = sources[place.source]
        stem = re.sub(r"[^\w.-]+", "_", str(source.name.with_suffix("")))
        stem = stem.encode()[-_MAX_STEM_BYTES:].decode(errors="ignore").lstrip(".-") or "frame"
        if place.frame or source.is_video or source.is_bag:
            stem += f"_{place.frame:06d}"
        choices = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        stem = next(choice for choice in choices if choice.casefold() not in taken)
        taken.add(stem.casefold())
        yield f"{stem}.png"


def _annotation(mask: BoolMask, score: float) -> dict[str, Any]:
    runs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return {
        "category_id": _PERSON_ID,
        "iscrowd": 0,
        "bbox": coco_mask.toBbox(runs).tolist(),
        "area": int(coco_mask.area(runs)),
        "segmentation": {"size": runs["size"], "counts": runs["counts"].decode()},
        "score": round(score, 3),
        "mask_source": "model",
    }


def _write_json(path: Path, content: dict[str, Any]) -> None:
    with atomic_output(path) as partial:
        partial.write_text(json.dumps(content))
