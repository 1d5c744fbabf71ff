import numpy as np
import pytest

from people_bg_seg import BowDetector
from people_bg_seg.imaging.boxes import areas, intersections

from support import cli, street, write_mask_dataset

pytest.importorskip("sklearn", reason="needs the train extra")


@pytest.mark.parametrize("options", [[], ["--paper"]])
def test_training_gives_a_model_that_finds_a_new_person(tmp_path, options):
    write_mask_dataset(tmp_path, 20)
    run = cli("train", "bow", tmp_path, "--output", tmp_path / "own.npz", "--threads", 1, *options)
    assert run.returncode == 0, run.stderr
    best = BowDetector(model=tmp_path / "own.npz").best(street([(90, 120, 160)], (320, 240), seed=99)[0])
    box, person = np.array(best.box), np.array([63, 40, 117, 200])
    assert intersections(box, person) > max(0.9 * areas(box), 0.2 * areas(person))


def test_too_few_images_is_one_line_and_leaves_no_file(tmp_path):
    run = cli("train", "bow", write_mask_dataset(tmp_path / "set", 3), "--output", tmp_path / "own.npz")
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)
    assert "needs 10 images with people" in run.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["set"]
