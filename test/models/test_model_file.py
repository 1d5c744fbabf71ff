import numpy as np
import pytest

from people_bg_seg import ModelError
from people_bg_seg.detectors.debp.model_file import load_model, save_model
from people_bg_seg.models.files import PACKAGED_PARTS


def test_a_model_survives_saving(tmp_path):
    with (tmp_path / "copy.npz").open("wb") as file:
        save_model(file, *load_model())
    for before, after in zip(load_model(), load_model(tmp_path / "copy.npz"), strict=True):
        np.testing.assert_equal(vars(after), vars(before))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "other"}, "not written by"),
        ({"anchors": np.full((2, 8, 2), 900)}, "inside the window"),
        ({"biases": np.array([np.nan, 0])}, "biases must be finite"),
        ({"silhouette": np.zeros(3)}, "silhouette"),
        ({"group_silhouettes": np.zeros((4, 36, 24))}, "silhouette"),
        ({"roots": np.array([print], object)}, "allow_pickle=False"),
    ],
)
def test_a_wrong_model_is_refused_with_its_cause(tmp_path, change, cause):
    with np.load(PACKAGED_PARTS) as arrays:
        np.savez(tmp_path / "bad.npz", **dict(arrays) | change)
    with pytest.raises(ModelError, match=rf"bad\.npz.*{cause}"):
        load_model(tmp_path / "bad.npz")


@pytest.mark.parametrize("name", ["model.npz", "model.mat"])
@pytest.mark.parametrize("length", [None, 0, 5000])
def test_a_missing_or_cut_file_is_named(tmp_path, name, length):
    if length is not None:
        (tmp_path / name).write_bytes(PACKAGED_PARTS.read_bytes()[:length])
    with pytest.raises(ModelError, match=name):
        load_model(tmp_path / name)
