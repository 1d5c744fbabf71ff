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


def write_coco(folder, annotations, encoding="utf-8", name="labels.json", images=".", **changes):
    for place in (folder / name).parent, folder / images:
        place.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / images / "é.png"), MASK)
    coco = {
        "images": [{"id": 4, "file_name": "é.png", "height": 8, "width": 10}],
        "categories": [{"id": 1, "name": "dog"}, {"id": 7, "name": "Person"}],
        "annotations": [{"image_id": 4, "category_id": 7} | annotation for annotation in annotations],
    }
    (folder / name).write_text(json.dumps(coco | changes, ensure_ascii=False), encoding=encoding)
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
    ("fields", "layout"),
    [
        ({"attributes": {"occluded": False}}, {}),
        ({}, {"licenses": [{"name": "", "id": 0, "url": ""}], "name": "annotations.json", "images": "images/default"}),
        ({}, {"name": "annotations/instances_default.json", "images": "images/default"}),
    ],
)
def test_cvats_masks_are_people_unless_an_attribute_says_crowd(tmp_path, fields, layout):
    mask = {"segmentation": OUTLINES["plain RLE"], "iscrowd": 1}
    (sample,) = read_dataset(write_coco(tmp_path, [mask | fields, mask | {"attributes": {"crowd": True}}], **layout))
    assert [person.crowd for person in sample.load().people] == [False, True]
    assert sample.boxes() == [(3, 2, 5, 6)]


@pytest.mark.parametrize("images", ["val2017", "images/val2017", "images"])
@pytest.mark.parametrize("given", [".", "annotations", "annotations/instances_val2017.json"])
def test_cocos_own_folders_are_read_and_their_crowds_stay_crowds(tmp_path, images, given):
    crowd = {"segmentation": OUTLINES["plain RLE"], "iscrowd": 1}
    write_coco(tmp_path, [crowd], name="annotations/instances_val2017.json", images=images)
    for other in ["captions_val2017", "person_keypoints_val2017"] + ["instances_train2017"] * (images != "images"):
        (tmp_path / f"annotations/{other}.json").write_text("{}")
    (sample,) = read_dataset(tmp_path / given)
    assert [person.crowd for person in sample.load().people] == [True]


def test_cvats_export_beside_the_original_labels_is_not_ignored(tmp_path):
    for name in "annotations.json", "annotations/instances_default.json":
        write_coco(tmp_path, [], name=name, images="images")
    with pytest.raises(InputError, match=r"name one of annotations\.json, annotations/instances_default\.json"):
        read_dataset(tmp_path)
    assert read_dataset(tmp_path / "annotations/instances_default.json")[0].path == tmp_path / "images/é.png"


def test_two_splits_are_never_mixed(tmp_path):
    for split in "train", "val":
        write_coco(tmp_path, [], name=f"annotations/instances_{split}.json", images=split)
    with pytest.raises(InputError, match=r"name one of annotations/instances_train\.json, annotations/instances_val"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    "outline",
    [
        [list(map(str, OUTLINES["polygon"][0]))],
        {"size": ["8", "10"], "counts": ["26", "4", "4", "4", "42"]},
        OUTLINES["compressed RLE"] | {"size": ["8", 10.0]},
    ],
)
def test_numbers_may_be_written_as_text(tmp_path, outline):
    write_coco(tmp_path, [{"segmentation": outline, "iscrowd": "0", "bbox": ["3", "2", "2", "4"]}])
    text = (tmp_path / "labels.json").read_text(encoding="utf-8")
    text = text.replace('"height": 8, "width": 10', '"height": "8", "width": "10.0"')
    (tmp_path / "labels.json").write_text(text, encoding="utf-8")
    assert np.array_equal(read_dataset(tmp_path)[0].load().classes()[0], MASK)


def test_a_missing_image_is_an_error_outside_a_set_from_label(tmp_path):
    write_coco(tmp_path, [{"segmentation": OUTLINES["polygon"], "mask_source": "model"}])
    (tmp_path / "é.png").unlink()
    (sample,) = read_dataset(tmp_path)
    assert sample.model_labelled
    with pytest.raises(InputError, match=r"é\.png: No such file"):
        sample.load()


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
