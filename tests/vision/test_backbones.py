import pytest
import torch
from transformers import AutoModel, ViTConfig

from zsdx.errors import DataError
from zsdx.vision import backbones

DINO = "facebook/dinov2-small"


def test_a_transformers_backbone_gives_that_models_own_features():
    backbone, pictures = backbones.pretrained(DINO, drop_path=0), torch.randn(1, 1, 56, 56)
    with torch.no_grad():
        tokens = AutoModel.from_pretrained(DINO)(pictures.repeat(1, 3, 1, 1)).last_hidden_state
        maps = backbone.net(pictures)
    assert [tuple(each.shape) for each in maps] == [(1, 384, 4, 4)] * 3
    torch.testing.assert_close(maps[-1].flatten(2).mT, tokens[:, 1:])
    assert (backbone.patch_size, len(backbone.revision)) == (14, 40)


def test_a_revision_is_recorded_and_can_be_pinned():
    revision = backbones.pretrained("resnet18.a1_in1k", drop_path=0).revision
    assert len(revision) == 40
    assert backbones.pretrained(f"resnet18.a1_in1k@{revision}", drop_path=0).revision == revision


def test_a_backbone_that_cannot_serve_says_why(tmp_path):
    with pytest.raises(DataError, match="timm has no pretrained model of that name"):
        backbones.pretrained("resnet19", drop_path=0)
    ViTConfig().save_pretrained(tmp_path)
    with pytest.raises(DataError, match="no feature maps of a vit model"):
        backbones.pretrained(str(tmp_path), drop_path=0)
