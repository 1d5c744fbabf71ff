import json

import cv2
import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")
import torch

from people_bg_seg import ModelError, Segmenter, Settings
from people_bg_seg.detectors.net.boxes import decode_boxes
from people_bg_seg.detectors.net.model_file import load_network
from people_bg_seg.detectors.net.preprocessing import GREY, as_input
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.models.files import PACKAGED_NET_WEIGHTS, PACKAGED_PARTS
from people_bg_seg.models.runtime import onnxruntime
from people_bg_seg.training.net import fit as fitting
from people_bg_seg.training.net.architecture import PersonNet, normalised
from people_bg_seg.training.net.augment import Augmenter
from people_bg_seg.training.net.batches import box_targets
from people_bg_seg.training.net.checkpoint import load_mean, load_weights, save_weights
from people_bg_seg.training.net.constants import MIN_MASK_IMAGES, START, fit_constants
from people_bg_seg.training.net.depthwise import depthwise
from people_bg_seg.training.net.equalise import equalise
from people_bg_seg.training.net.examples import load_examples
from people_bg_seg.training.net.export import export
from people_bg_seg.training.net.muon import Muon

from support import cli, photograph, street, write_mask_dataset

torch.set_num_threads(1)


def packaged():
    net = PersonNet()
    load_weights(PACKAGED_NET_WEIGHTS, net)
    return net


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (5, 1), (3, 2), (5, 2)])
def test_the_depthwise_gradients_equal_torchs_own(size, stride):
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((2, 19, 7, 10), (19, 1, size, size), (19,))]
    outputs = depthwise(*inputs, stride), torch.nn.functional.conv2d(*inputs, stride, size // 2, groups=19)
    ours, theirs = (torch.autograd.grad((output**2).sum(), inputs) for output in outputs)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-3)


def test_box_targets_decode_to_their_boxes():
    boxes = np.array([[2.2, 3.1, 12.5, 20.4], [20.3, 5.2, 21.4, 7.9]])
    heat, sides, shares = box_targets(boxes, np.zeros((24, 32), bool))
    maps = np.concatenate([np.where(heat > 0.6, 9 * heat, -20)[None], np.log(sides.clip(1e-3))])
    assert np.array(sorted(decode_boxes(maps, maps[:, :0], np.ones(4), 8, START, 0.5)[0].tolist())) == pytest.approx(
        8 * boxes, abs=0.1
    )
    assert shares.sum() == pytest.approx(2)


def test_augmented_boxes_stay_on_their_people(tmp_path):
    augmenter = Augmenter(load_examples([write_mask_dataset(tmp_path, 3)]), np.random.default_rng(0))
    boxed = total = 0
    for picture in (augmenter.picture(256, 288) for _ in range(60)):
        person = picture.pixels[..., 3] > 127
        total += person.sum()
        for x0, y0, x1, y1 in np.rint(picture.boxes).astype(int):
            boxed += person[y0:y1, x0:x1].sum()
            person[y0:y1, x0:x1] = False  # pasted people overlap
    assert boxed / total > 0.95


def test_the_float_export_equals_torch_and_the_packaged_int8_model_is_close():
    net, image = packaged().eval(), photograph()[::2, ::2][:, :192].copy()
    expected = net(normalised(torch.from_numpy(image)[None]))[0].detach().numpy()
    exact, int8 = (
        onnxruntime.InferenceSession(content).run(None, {"image": as_input(image)[None]})[0]
        for content in (export(net, None), load_network().onnx)
    )
    assert np.abs(exact - expected).max() < 1e-2
    assert np.abs(int8 - expected.clip(-11.5, 4.5)).mean() < 0.5


def test_several_checkpoints_are_averaged(tmp_path):
    other, mean = packaged(), PersonNet()
    other.mask.bias.data += 3
    save_weights(tmp_path / "other.safetensors", other)
    load_mean([PACKAGED_NET_WEIGHTS, PACKAGED_NET_WEIGHTS, tmp_path / "other.safetensors"], mean)
    torch.testing.assert_close(mean.mask.bias, packaged().mask.bias + 1, atol=0.01, rtol=0)


def test_equalising_changes_the_weights_and_not_the_answer():
    net, image = packaged().eval(), normalised(torch.from_numpy(photograph()[::4, ::4].copy())[None])
    before, weights = net(image), net.get_parameter("backbone.blocks.2.5.pw_proj.bn.weight").clone()
    equalise(net, [image])
    torch.testing.assert_close(net(image), before, rtol=1e-3, atol=1e-3)
    assert not net.get_parameter("backbone.blocks.2.5.pw_proj.bn.weight").equal(weights)


@pytest.mark.parametrize("shape", [(20, 50), (50, 20)])
def test_muon_takes_torchs_steps(shape):
    torch.manual_seed(0)
    ours, theirs = torch.zeros(shape), torch.zeros(shape)
    twin = torch.optim.Muon([theirs], weight_decay=0.05, adjust_lr_fn="match_rms_adamw")
    optimisers = Muon([ours], torch.float32), twin
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.1
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_SAVE_EVERY_S", 0)
    datasets = load_examples([write_mask_dataset(tmp_path, 3)])

    def train(name, report=lambda _: None, seed=0):
        net = packaged()
        fitting.fit(net, datasets, fitting.Schedule(4, 2, 1e-4, seed), torch.device("cpu"), 1, tmp_path / name, report)
        return net.state_dict()

    def interrupt(line):
        if line.startswith("step 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("broken", interrupt)
    with pytest.raises(ModelError, match="other data or options"):
        train("broken", seed=1)
    torch.testing.assert_close(train("broken"), train("whole"))


def test_fine_tuning_learns_the_users_own_labels(tmp_path):
    for path in write_mask_dataset(tmp_path / "set", 12).glob("masks/*"):
        mask = cv2.imread(str(path))
        mask[160:] = 255  # the floor, which the packaged network takes for no person
        cv2.imwrite(str(path), mask)
    options = "--init", "packaged", "--steps", 50, "--batch-size", 4, "--learning-rate", 4e-4, "--threads", 1
    run = cli("train", "net", "set", "--output", "own.onnx", *options, cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["own.onnx", "own.safetensors", "set"]
    assert load_network(tmp_path / "own.onnx").constants.box_intercept != START.box_intercept
    with pytest.raises(ModelError, match="another net_model"):
        Segmenter(Settings(net_model=tmp_path / "own.onnx"))
    before, after = (
        Segmenter(Settings(method="net", net_model=path, threshold=0.5)).process(street(seed=99)[0]).confidence
        for path in (None, tmp_path / "own.onnx")
    )
    floor, wall = np.s_[340:, :200], np.s_[:250, :200]
    assert after[floor].mean() > 4 * before[floor].mean()
    assert after[floor].mean() > 2 * after[wall].mean()


def test_a_crowd_is_painted_out_and_not_taught_as_a_person(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((40, 60, 3), np.uint8))
    people = [
        {"image_id": 1, "category_id": 1, "iscrowd": crowd, "segmentation": [[0, 0, right, 0, right, 40, 0, 40]]}
        for crowd, right in ((0, 20), (1, 40))
    ]
    coco = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "person"}]}
    (tmp_path / "annotations.json").write_text(json.dumps(coco | {"annotations": people}))
    ((example,),) = load_examples([tmp_path])
    assert example.pixels[20, 10::20].tolist() == [[0, 0, 0, 255], [GREY, GREY, GREY, 0], [0, 0, 0, 0]]


def test_the_constants_follow_the_held_out_images(tmp_path):
    samples = read_dataset(write_mask_dataset(tmp_path, MIN_MASK_IMAGES))
    fitted = fit_constants(load_network().onnx, samples)
    assert fitted.coarse_pass_px == 0  # there is no close-up among them
    assert fitted.box_slope + fitted.box_intercept > START.box_slope + START.box_intercept  # every box is right
    assert fit_constants(load_network().onnx, []) == START


def test_a_checkpoint_of_another_kind_is_named():
    with pytest.raises(ModelError, match=r"parts\.npz: not a usable safetensors"):
        load_weights(PACKAGED_PARTS, PersonNet())
