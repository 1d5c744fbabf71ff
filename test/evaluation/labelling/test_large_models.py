"""Tiny models with random weights show that the parts fit together. They say nothing of the labels' quality."""

import re

import numpy as np
import pytest

from people_bg_seg import ModelError

from varied_scenes import varied_scene

transformers = pytest.importorskip("transformers", reason="needs the label extra")
torch = pytest.importorskip("torch", reason="needs the label extra")

from people_bg_seg.evaluation.labelling.large_models import _TIMM_NAMES, LargeModels  # noqa: E402


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(
        embedding_size=4, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"]
    )
    detr = transformers.DetrConfig(
        backbone_config=backbone,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_ffn_dim=8,
        decoder_ffn_dim=8,
        num_queries=9,
        id2label={0: "dog", 1: "person"},
    )
    transformers.DetrForObjectDetection(detr).save_pretrained(folder / "detr")
    widths = [8, 16, 32, 64]
    trunk = {
        "hidden_size": 8,
        "embed_dim_per_stage": widths,
        "blocks_per_stage": [1] * 4,
        "global_attention_blocks": [],
    }
    sam = transformers.Sam2Config(
        vision_config={
            "backbone_config": trunk | {"model_type": "sam2_hiera_det_model", "image_size": [128, 128]},
            "backbone_channel_list": widths[::-1],
            "backbone_feature_sizes": [[32, 32], [16, 16], [8, 8]],
            "fpn_hidden_size": 32,
        },
        prompt_encoder_config={"hidden_size": 32, "image_size": 128},
        mask_decoder_config={"hidden_size": 32, "mlp_dim": 8},
    )
    transformers.Sam2Model(sam).save_pretrained(folder / "sam")
    return folder


@pytest.mark.parametrize("channels", [slice(None), 0])
def test_models_from_folders_give_a_mask_for_each_box_in_the_images_pixels(folder, channels):
    models, image = LargeModels(str(folder / "detr"), str(folder / "sam")), varied_scene(0)[0][..., channels]
    boxes, scores = models.boxes(image, 0)
    assert (boxes.shape, scores.shape) == ((9, 4), (9,))
    # An untrained DETR puts a box of half the image's size in its middle.
    assert boxes == pytest.approx(np.tile([80, 60, 240, 180], (9, 1)), abs=10)
    assert [(mask.shape, mask.dtype) for mask in models.masks(image, boxes)] == [((240, 320), bool)] * 9
    assert not list(models.masks(image, models.boxes(image, 1)[0]))


@pytest.mark.parametrize(
    ("box_model", "mask_model", "cause"),
    [("detr", "detr", "detr: (not a Sam2Model|cannot load)"), ("absent", "sam", "absent: cannot load")],
)
def test_a_wrong_model_is_one_line_with_its_name(folder, box_model, mask_model, cause):
    with pytest.raises(ModelError, match=rf"^[^\n]*{cause}[^\n]*$"):
        LargeModels(str(folder / box_model), str(folder / mask_model))


@pytest.mark.parametrize(
    ("published", "ours"),
    [
        ("bn1.bias", "embedder.embedder.normalization.bias"),
        ("layer1.0.downsample.0.weight", "encoder.stages.0.layers.0.shortcut.convolution.weight"),
        ("layer4.2.conv3.weight", "encoder.stages.3.layers.2.layer.2.convolution.weight"),
    ],
)
def test_the_published_detrs_weights_get_the_names_of_transformers_resnet(published, ours):
    name = f"backbone.model.{published}"
    for old, new in _TIMM_NAMES.items():
        name = re.sub(old, new, name)
    assert name == f"backbone.model.{ours}"
