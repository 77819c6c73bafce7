"""What a model is made of. It is stored as `config.json` beside the weights."""

from dataclasses import dataclass, replace
from typing import Any, Literal

DISCLAIMER = "For research and decision support. Not a cleared medical device."
# In characters.
MAX_NAME, MAX_DESCRIPTION = 80, 5000
# Names the model folder that the app starts with.
MODEL_VARIABLE = "ZSDX_MODEL"
# Of each kind, confirmed and negative, for one disease.
MAX_EXAMPLES = 100


@dataclass(frozen=True)
class PatchNetConfig:
    """One patch network. Several that differ make different mistakes, so their maps are averaged."""

    backbone: str = "convnext_atto.d2_in1k"
    """A timm model, or a transformers model on the hub or in a folder. `@REVISION` pins one on the hub."""
    normalisation: Literal["ranks", "levels"] = "levels"
    """Ranks are the same under any window. Levels keep how dense a shadow is."""
    flip_average: bool = False
    """It also maps the mirror image, and so counts twice."""
    blur: bool = False
    """It blurs its picture by under a pixel, so that compression noise moves a score less."""
    revision: str = ""
    """The hub's commit that the backbone started from. Training records it."""
    architecture: dict[str, Any] | None = None
    """A transformers backbone's configuration. Training records it, so that the model loads offline."""


@dataclass(frozen=True)
class ModelConfig:
    patch_nets: tuple[PatchNetConfig, ...] = (PatchNetConfig(blur=True),)
    size: int = 256
    """The side, in pixels, at which the patch networks see the lungs."""
    survey_backbone: str = "convnext_atto.d2_in1k"
    survey_revision: str = ""

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ModelConfig":
        return replace(cls(**stored), patch_nets=tuple(PatchNetConfig(**net) for net in stored["patch_nets"]))


@dataclass(frozen=True)
class Recipe:
    """How each network is trained."""

    seed: int = 0
    word_steps: int = 2350
    survey_steps: int = 2000
    patch_steps: int | None = None
    """By default 7,000, or fewer to fine-tune on a few films."""
    teachers: tuple[str, ...] = ()
    """Larger backbones. They are trained too, and their mean maps are then taught to each patch network."""
    teacher_steps: int = 2000
    distil_steps: int = 2500
    image_only: bool = False
    """Take the text and survey networks from the shipped model."""
    tune: bool = True
    """With a user's own films, start from the shipped patch network and not from a new backbone."""
    withhold: bool = False
    """Leave four of NIH's labels and RSNA's out, to measure zero-shot reading on them."""
