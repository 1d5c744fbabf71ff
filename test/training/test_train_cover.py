import cv2
import numpy as np
import pytest

from people_bg_seg import InputError, Segmenter, Settings
from people_bg_seg.models.files import PACKAGED_COVER
from people_bg_seg.models.runtime import onnxruntime
from people_bg_seg.visibility.cover_network import INPUT, MAP_SHAPE

from support import cli, photograph

torch = pytest.importorskip("torch", reason="needs the train extra")

from people_bg_seg.training.cover.architecture import CoverNet  # noqa: E402
from people_bg_seg.training.cover.examples import NO_CAUSE, paint_examples  # noqa: E402
from people_bg_seg.training.cover.export import restored  # noqa: E402
from people_bg_seg.training.cover.fit import fit  # noqa: E402
from people_bg_seg.training.cover.obstructions import HIDDEN  # noqa: E402
from people_bg_seg.training.cover.recipe import CoverRecipe, calibrated_thresholds, train_cover  # noqa: E402


@pytest.fixture
def photos(tmp_path):
    (folder := tmp_path / "my photos").mkdir()
    for number in range(6):
        cv2.imwrite(str(folder / f"{number}.JPG"), photograph()[20 * number :, 30 * number :])
    return folder


def test_the_command_writes_a_network_that_the_segmenter_takes(photos, tmp_path):
    output = tmp_path / "own.onnx"
    run = cli("train", "cover", photos, "--output", output, "--init", "packaged", "--steps", 2, "--threads", 1)
    assert run.returncode == 0, run.stderr
    image = photograph()
    image[:, :250] = 20
    result = Segmenter(Settings(method="net", cover_model=output)).process(image)
    assert result.unknown[:, :200].mean() > 200 > 50 > result.unknown[:, 320:].mean()


def test_painting_is_repeatable_and_a_new_network_learns_from_it(photos):
    examples, again = (paint_examples(sorted(photos.iterdir()), 64, seed=3) for _ in range(2))
    assert np.array_equal(examples.features, again.features)
    assert not examples.hidden[examples.causes == NO_CAUSE].any()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    fit(net := CoverNet(), examples, 20, lambda _: None)
    logits = net.train()(torch.from_numpy(examples.features))[0].detach().numpy()  # its running means still lag
    assert logits[examples.hidden >= HIDDEN].mean() > logits[examples.hidden == 0].mean() + 0.5


def test_a_restored_network_gives_the_outputs_of_its_file(photos):
    features = paint_examples(sorted(photos.iterdir()), 8, seed=0).features
    logits, _ = restored(PACKAGED_COVER, torch.from_numpy(features))(torch.from_numpy(features))
    expected, _ = onnxruntime.InferenceSession(PACKAGED_COVER).run(None, {INPUT: features[:1]})
    assert logits[:1].detach().numpy() == pytest.approx(expected, abs=0.01)


def test_the_threshold_rises_just_above_the_false_alarms():
    logits = np.full((10, *MAP_SHAPE), -8, np.float32)
    logits[0, :10] = 2.1
    thresholds, share = calibrated_thresholds(logits)
    assert (thresholds.sure_logit, share) == (2.25, 0)


def test_a_folder_without_photographs_is_named(tmp_path):
    with pytest.raises(InputError, match=f"{tmp_path.name}: expected a folder with photographs"):
        train_cover(CoverRecipe([tmp_path], None, None, 1, 1, 0), print)
