"""What a model is made of. It is stored as `config.json` beside the weights."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelConfig:
    backbone: str = "convnext_atto.d2_in1k"
    """The timm model under the patch network."""
    size: int = 320
    """The side, in pixels, at which the patch network sees the lungs."""
    survey_backbone: str = "convnext_atto.d2_in1k"
    text_encoder: str = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Recipe:
    """How long each network is trained. The defaults made the shipped weights."""

    seed: int = 0
    word_steps: int = 2400
    survey_steps: int = 2000
    patch_steps: int = 12500
