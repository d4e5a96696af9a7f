"""napari-convpaint through its own API: DINOv2-small under its default CatBoost.

It gets the weights that pixlabel uses, from the Hugging Face hub, in place of its variant with registers.
"""

from collections.abc import Callable

import numpy as np
import timm
import torch
from huggingface_hub import hf_hub_download
from napari_convpaint import ConvpaintModel
from napari_convpaint.feature_extractors import Dinov2Features
from safetensors.torch import load_file
from script import Sampled, main

RENAMED = {
    "embeddings.cls_token": "cls_token",
    "embeddings.position_embeddings": "pos_embed",
    "embeddings.patch_embeddings.projection": "patch_embed.proj",
    "encoder.layer": "blocks",
    "attention.output.dense": "attn.proj",
    "attention.attention.query": "attn.qkv",
    "layer_scale1.lambda1": "ls1.gamma",
    "layer_scale2.lambda1": "ls2.gamma",
    "layernorm": "norm",
}


class Backbone(torch.nn.Module):
    def __init__(self, _name: str) -> None:
        super().__init__()
        stored, weights = load_file(hf_hub_download("facebook/dinov2-small", "model.safetensors")), {}
        for name, tensor in stored.items():
            if ".query." in name:
                tensor = torch.cat(
                    [stored[name.replace("query", part)] for part in ("query", "key", "value")]
                )
            for old, new in RENAMED.items():
                name = name.replace(old, new)
            weights[name] = tensor
        self.network = timm.create_model("vit_small_patch14_dinov2", dynamic_img_size=True).eval()
        self.network.load_state_dict({name: weights[name] for name in self.network.state_dict()})

    def forward_features(self, pixels: torch.Tensor) -> dict[str, torch.Tensor]:
        return {"x_norm_patchtokens": self.network.forward_features(pixels)[:, 1:]}


Dinov2Features.create_model = staticmethod(Backbone)


def train(sampled: Sampled, model: str) -> None:
    convpaint = ConvpaintModel(fe_name="dinov2_small-reg", channel_mode="rgb")
    features, targets = [], []
    for image, at, labels in sampled:  # one at a time: `train` would hold every image's features in memory
        features.append(convpaint.get_feature_image(image.transpose(2, 0, 1))[:, *at].T)
        targets.append(labels + 1)
    convpaint._clf_train(np.concatenate(features), np.concatenate(targets))
    convpaint.save(model, create_yml=False)


def load(model: str) -> Callable:
    convpaint = ConvpaintModel(model_path=model)
    return lambda image: convpaint.segment(image.transpose(2, 0, 1)) - 1


main(train, load, pixels=500)
