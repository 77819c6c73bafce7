"""`zsdx train`: the stages in order, from a data folder to a model folder."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path

import torch

from zsdx.config import ModelConfig, Recipe
from zsdx.errors import DataError
from zsdx.language.base import find_base
from zsdx.language.encoder import TextEncoder
from zsdx.learning.calibration import calibrate
from zsdx.learning.datasets import DataFolder
from zsdx.learning.grammar import Grammar
from zsdx.learning.loop import Run
from zsdx.learning.patches import train_patches
from zsdx.learning.survey import train_survey
from zsdx.learning.words import new_text_net, train_words
from zsdx.scoring.storage import best_device, save_model
from zsdx.vision.encoder import ImageEncoder
from zsdx.vision.networks import PatchNet


def _claim(folder: Path, data: DataFolder, config: ModelConfig, recipe: Recipe) -> None:
    """Checkpoints resume only the run that wrote them, and no other model is overwritten."""
    films = hashlib.sha256((data.root / "films.csv").read_bytes()).hexdigest()
    plan, record = asdict(config) | asdict(recipe) | {"films": films}, folder / "run.json"
    if record.exists():
        if changed := [
            key for key, value in json.loads(record.read_text()).items() if plan.get(key) != value
        ]:
            raise DataError(
                f"{folder.parent} holds a run with other settings ({', '.join(changed)}). "
                "Give a new --out folder."
            )
    elif folder.parent.exists() and any(path != folder for path in folder.parent.iterdir()):
        raise DataError(f"{folder.parent} is not empty. Give a new --out folder.")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(plan, indent=2))


def train(data: DataFolder, out: Path, config: ModelConfig, recipe: Recipe, compile: bool = False) -> None:
    """Train a model into `out`, or carry on from the checkpoints there."""
    splits = ("anatomy", "gate-train", "train", "val")
    if missing := [
        record.path for split in splits for record in data.to_fit(split) if not record.path.is_file()
    ]:
        raise DataError(f"{len(missing)} of the films in films.csv are missing, such as {missing[0]}.")
    words = new_text_net(find_base(config.text_encoder), recipe.seed)
    anchors = words.anchors.clone()
    torch.manual_seed(recipe.seed)
    try:
        patches = PatchNet(config.backbone, anchors.shape[1], pretrained=True)
    except (RuntimeError, OSError, TypeError) as error:
        raise DataError(f"The backbone {config.backbone} cannot be loaded: {error}") from error
    run = Run(out / "checkpoints", recipe.seed, best_device(), compile)
    _claim(run.folder, data, config, recipe)
    train_words(run, words, recipe.word_steps)
    survey = train_survey(run, data, config.survey_backbone, recipe.survey_steps)
    train_patches(run, data, survey, anchors, patches, config.size, recipe.patch_steps)
    image = ImageEncoder(survey, patches, config.size)
    save_model(out, config, TextEncoder(words, Grammar().lexicon()), image, *calibrate(data, image, anchors))
