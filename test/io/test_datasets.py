import json

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask

from people_bg_seg import InputError
from people_bg_seg.io.datasets import read_dataset

from support import write_mask_dataset

MASK = np.zeros((8, 10), np.uint8, order="F")
MASK[2:6, 3:5] = 1
OUTLINES = {
    "polygon": [[3, 2, 5, 2, 5, 6, 3, 6]],
    "plain RLE": {"size": [8, 10], "counts": [26, 4, 4, 4, 42]},
    "compressed RLE": {"size": [8, 10], "counts": coco_mask.encode(MASK)["counts"].decode()},
}


def write_coco(folder, annotations, encoding="utf-8"):
    cv2.imwrite(str(folder / "é.png"), MASK)
    coco = {
        "images": [{"id": 4, "file_name": "é.png", "height": 8, "width": 10}],
        "categories": [{"id": 1, "name": "dog"}, {"id": 7, "name": "Person"}],
        "annotations": [{"image_id": 4, "category_id": 7} | annotation for annotation in annotations],
    }
    (folder / "labels.json").write_text(json.dumps(coco, ensure_ascii=False), encoding=encoding)
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("form", OUTLINES)
def test_every_coco_form_gives_the_mask(tmp_path, form, encoding):
    dog = {"category_id": 1, "segmentation": [[0, 0, 9, 0, 9, 7]]}
    (sample,) = read_dataset(write_coco(tmp_path, [{"segmentation": OUTLINES[form]}, dog], encoding))
    scene = sample.load()
    (person,) = scene.people
    assert np.array_equal(scene.classes()[0], MASK)
    assert person.box == (3, 2, 5, 6)


def test_crowds_count_for_neither_class(tmp_path):
    (sample,) = read_dataset(write_coco(tmp_path, [{"segmentation": OUTLINES["plain RLE"], "iscrowd": 1}]))
    person, background = sample.load().classes()
    assert not person.any()
    assert np.array_equal(background, MASK == 0)


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"bbox": [1, 1, 2, 2]}, "no segmentation"),
        ({"segmentation": {"size": [4, 4], "counts": [16]}}, "labels are 4x4"),
        ({"segmentation": {"size": [8, 10], "counts": [26, 400]}}, "malformed"),
        ({"segmentation": {"size": [8, 10], "counts": [26, 4]}}, "malformed"),
        ({"segmentation": OUTLINES["polygon"], "image_id": 5}, "image id 5.*not listed"),
        ({"segmentation": OUTLINES["polygon"], "category_id": "7"}, "category id '7'.*not listed"),
    ],
)
def test_a_bad_annotation_is_named(tmp_path, annotation, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(write_coco(tmp_path, [annotation]))[0].load()


def test_a_missing_or_misshapen_mask_is_named(tmp_path):
    write_mask_dataset(tmp_path, 2)
    cv2.imwrite(str(tmp_path / "masks/0.png"), MASK)
    with pytest.raises(InputError, match=r"0\.png: the labels are 10x8"):
        read_dataset(tmp_path)[0].load()
    (tmp_path / "masks/1.png").unlink()
    with pytest.raises(InputError, match=r"1\.png: needs one mask"):
        read_dataset(tmp_path)
