"""DETR finds the people, and SAM 2 outlines each. Only this file needs the `label` extra.

The images are prepared here because transformers' own processors need torchvision.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig, Sam2Model

from people_bg_seg.errors import ModelError
from people_bg_seg.imaging.arrays import BoolMask, Boxes, Pixels, Scores

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)  # ImageNet's
_DETR_SHORT_SIDE_PX, _DETR_LONG_SIDE_PX = 640, 1333
_BOXES_AT_ONCE = 8
# DETR's published weights name their ResNet as timm does, and timm needs torchvision. transformers has the same ResNet.
_TIMM_BLOCKS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}
_TIMM_NAMES = {
    r"\.model\.conv1\.": ".model.embedder.embedder.convolution.",
    r"\.model\.bn1\.": ".model.embedder.embedder.normalization.",
    **{
        rf"\.model\.layer{stage + 1}\.(\d+)\.{old}\.": rf".model.encoder.stages.{stage}.layers.\1.{new}."
        for stage in range(4)
        for old, new in {
            "downsample.0": "shortcut.convolution",
            "downsample.1": "shortcut.normalization",
            **{f"conv{n + 1}": f"layer.{n}.convolution" for n in range(3)},
            **{f"bn{n + 1}": f"layer.{n}.normalization" for n in range(3)},
        }.items()
    },
}


class LargeModels:
    def __init__(self, box_model: str, mask_model: str) -> None:
        """Each model is a name on the Hugging Face hub, or a folder. Raises ModelError."""
        self._detr = _load_detr(box_model).to(memory_format=torch.channels_last)
        self._sam = _load(Sam2Model, mask_model)
        people = [index for index, name in self._detr.config.id2label.items() if name.lower() == "person"]
        if not people:
            raise ModelError(f"{box_model}: it has no class named 'person'")
        self._person_class = people[0]

    @torch.inference_mode()
    def boxes(self, image: Pixels, min_score: float) -> tuple[Boxes, Scores]:
        height, width = image.shape[:2]
        zoom = min(_DETR_SHORT_SIDE_PX / min(height, width), _DETR_LONG_SIDE_PX / max(height, width))
        output = self._detr(self._input(image, max(1, round(width * zoom)), max(1, round(height * zoom))))
        scores = output.logits[0].softmax(-1)[:, self._person_class].numpy()
        centres, sizes = np.split(output.pred_boxes[0].numpy(), 2, axis=1)
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1) * [width, height, width, height]
        return boxes[scores >= min_score], scores[scores >= min_score]

    @torch.inference_mode()
    def masks(self, image: Pixels, boxes: Boxes) -> Iterator[BoolMask]:
        """One for each box. Without boxes, the model does not run."""
        if not len(boxes):
            return
        (height, width), side = image.shape[:2], self._sam.config.prompt_encoder_config.image_size
        embeddings = self._sam.get_image_embeddings(self._input(image, side, side))
        prompts = torch.tensor(boxes * side / [width, height, width, height], dtype=torch.float32)
        for some in prompts.split(_BOXES_AT_ONCE):
            output = self._sam(image_embeddings=embeddings, input_boxes=some[None], multimask_output=False)
            for logits in output.pred_masks[0, :, 0].numpy():
                yield cv2.resize(logits, (width, height)) > 0

    def _input(self, image: Pixels, width: int, height: int) -> torch.Tensor:
        rgb = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB)
        resized = np.asarray(Image.fromarray(rgb).resize((width, height), Image.Resampling.BILINEAR), np.float32)
        return torch.from_numpy((resized / 255 - _MEAN) / _DEVIATION)[None].permute(0, 3, 1, 2)


def use_threads(count: int) -> None:
    """This holds for the whole process."""
    torch.set_num_threads(count)


def _load_detr(name: str) -> Any:
    with _loading(name):
        config = DetrConfig.from_pretrained(name)
    if blocks := _TIMM_BLOCKS.get(getattr(config.backbone_config, "backbone", "")):
        config.backbone_config = ResNetConfig.from_dict({"depths": blocks, "out_features": ["stage4"]})
    return _load(DetrForObjectDetection, name, config=config, key_mapping=_TIMM_NAMES)


def _load(kind: Any, name: str, **options: Any) -> Any:
    with _loading(name):
        model, report = kind.from_pretrained(name, use_safetensors=True, output_loading_info=True, **options)
    # transformers fills missing weights with random numbers, and those would label at random.
    if report["missing_keys"]:
        raise ModelError(f"{name}: not a {kind.__name__}; {len(report['missing_keys'])} of its weights are missing")
    return model


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, safetensors and torch each have errors of their own
        cause = str(error).strip().partition("\n")[0][:200]
        raise ModelError(f"{name}: cannot load this model from a folder or the Hugging Face hub ({cause})") from None
