import numpy as np

from people_bg_seg.imaging.boxes import suppress


def test_a_box_that_a_better_one_covers_is_dropped():
    boxes = np.array([[10, 10, 20, 40], [0, 0, 40, 100], [30, 0, 70, 100]], float)
    kept, scores = suppress(boxes, np.array([0.5, 1.0, 0.2]))
    assert np.allclose(kept, boxes[1:])
    assert scores.tolist() == [1.0, 0.2]


def test_equal_neighbours_place_the_box_between_them():
    kept, _ = suppress(np.array([[0, 0, 40, 100], [4, 0, 44, 100]], float), np.ones(2))
    assert kept.tolist() == [[2, 0, 42, 100]]
