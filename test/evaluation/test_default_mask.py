"""What the documentation promises of the packaged models on photographs that they were not fitted to."""

import cv2
import numpy as np
import pytest

from people_bg_seg import Settings
from people_bg_seg.evaluation.evaluate import Evaluation
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.messages.encodings import decode_raw

from support import message, shared


def test_everyday_photographs_keep_the_leak_budget_and_most_of_their_background():
    evaluation = Evaluation(Settings(threads=1))
    for sample in read_dataset(shared("people/test")):
        evaluation.add(sample, sample.load())
    leak, kept = evaluation.operating_point()
    assert leak <= Settings().leak_budget
    assert kept >= 0.82
    assert sum(frame.missed for frame in evaluation.frames) <= 0.01 * sum(frame.people for frame in evaluation.frames)


def as_yuyv(image):
    return message(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_YUYV), "yuyv")


def as_nv21(image):
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_YV12)
    luma, colours = planes[: len(image)], planes[len(image) :].reshape(2, -1)
    return message(luma, "nv21", data=luma.tobytes() + colours.T.tobytes())


def as_bayer(image):
    ys, xs = np.indices(image.shape[:2])
    return message(image[ys, xs, 2 - ys % 2 - xs % 2], "bayer_rggb8")


@pytest.fixture(scope="module")
def originals(segmenter):
    images = [cv2.resize(sample.image(), (640, 480)) for sample in read_dataset(shared("people/test"))[::12]]
    return [(image, segmenter.process(image)) for image in images]


@pytest.mark.parametrize(("encoded", "promised"), [(as_yuyv, 0.98), (as_nv21, 0.98), (as_bayer, 0.97)])
def test_a_lossy_encoding_changes_few_pixels_and_clears_no_sure_person(segmenter, originals, encoded, promised):
    agreements = []
    for image, original in originals:
        result = segmenter.process(decode_raw(encoded(image)))
        seen = (original.unknown | result.unknown) == 0
        agreements.append((result.background == original.background)[seen])
        assert not result.background[seen & (original.confidence >= 0.5)].any()
    assert np.concatenate(agreements).mean() >= promised
