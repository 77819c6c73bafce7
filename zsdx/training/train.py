"""`zsdx train`: the stages in order, from labelled films to a model folder."""

import hashlib
import json
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path

from zsdx.config import ModelConfig, PatchNetConfig, Recipe
from zsdx.data.datasets import DataFolder, table
from zsdx.data.grammar import Grammar
from zsdx.data.importers import import_data
from zsdx.data.painting import PAINTED_SIGNS
from zsdx.data.targets import withholding
from zsdx.errors import DataError
from zsdx.language.base import find_base
from zsdx.language.encoder import TextEncoder
from zsdx.model.model import Model
from zsdx.model.storage import SHIPPED, load_model, patch_net_names, save_model
from zsdx.progress import tell
from zsdx.signs import SIGNS
from zsdx.training import tuning
from zsdx.training.calibration import calibrate
from zsdx.training.distillation import distil
from zsdx.training.familiarity import fit_familiarity
from zsdx.training.patches import new_patch_net, train_patches
from zsdx.training.run import Run, joined, rank, wait_for_all
from zsdx.training.survey import train_survey
from zsdx.training.training_set import TrainingSet, plan, prepare
from zsdx.training.validation import Validation
from zsdx.training.words import new_text_net, train_words
from zsdx.vision.encoder import ImageEncoder
from zsdx.vision.networks import PatchNet

_STEPS, _BATCH, _GPU_BATCH = 7000, 16, 48
_BEHIND = 0.025


def _claim(folder: Path, data: DataFolder, config: ModelConfig, recipe: Recipe) -> None:
    """Checkpoints resume only the run that wrote them, and no other model is overwritten."""
    listed = [(r.path.name, r.split, sorted(r.labels | r.expert_labels), len(r.boxes)) for r in data.records]
    films = hashlib.sha256(json.dumps(listed).encode()).hexdigest()
    wanted = json.loads(json.dumps(asdict(config) | asdict(recipe) | {"films": films}))
    record = folder / "run.json"
    if record.exists():
        if changed := [k for k, value in json.loads(record.read_text()).items() if wanted.get(k) != value]:
            raise DataError(
                f"{folder.parent} holds a run with other settings ({', '.join(changed)}). "
                "Give a new --out folder."
            )
    elif folder.parent.exists() and any(path != folder for path in folder.parent.iterdir()):
        raise DataError(f"{folder.parent} is not empty. Give a new --out folder.")
    wait_for_all()
    if not rank():
        folder.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(wanted, indent=2))


def _best(validation: Validation, nets: dict[str, PatchNet]) -> list[PatchNet]:
    """Those that are about as good as the best, on the validation films."""
    marks = {name: validation.mean_auroc(validation.maps(net)) for name, net in nets.items()}
    for name, mark in marks.items():
        tell(f"Mean AUROC of {name} on the validation films: {mark:.3f}")
    return [nets[name] for name, mark in marks.items() if mark > max(marks.values()) - _BEHIND]


def _untaught(training_set: TrainingSet) -> frozenset[str]:
    shown = zip(SIGNS, training_set.target.max(axis=0) > 0.3, strict=True)
    return frozenset(sign.name for sign, any_film in shown if not any_film) - PAINTED_SIGNS


def _learn_signs(run: Run, data: DataFolder, config: ModelConfig, recipe: Recipe) -> Model:
    """From films with NIH's labels, which between them name most of the signs."""
    splits = ("train", "val") if recipe.image_only else ("anatomy", "gate-train", "train", "val")
    if missing := [r.path for split in splits for r in data.to_fit(split) if not r.path.is_file()]:
        raise DataError(f"{len(missing)} of the films in films.csv are missing, such as {missing[0]}.")
    shipped = load_model(SHIPPED, None, run.device) if recipe.image_only else None
    words = shipped.text.net if shipped else new_text_net(find_base(config.text_encoder), recipe.seed)
    anchors = words.anchors.cpu().clone()
    start = (
        [deepcopy(net).requires_grad_() for net in shipped.image.patch_nets]
        if shipped and recipe.tune
        else []
    )
    listed = list(enumerate((*config.patch_nets, *map(PatchNetConfig, recipe.teachers))))[len(start) :]
    nets = start + [new_patch_net(net_config, anchors, recipe.seed + number) for number, net_config in listed]
    patch_nets = dict(zip(patch_net_names(config), nets, strict=False))
    teachers = {f"teacher-{number}": net for number, net in enumerate(nets[len(patch_nets) :], 1)}
    _claim(run.folder, data, config, recipe)
    if shipped:
        survey, lexicon = shipped.image.survey, shipped.text.lexicon
    else:
        train_words(run, words, recipe.word_steps)
        survey = train_survey(run, data, config.survey_backbone, recipe.survey_steps)
        lexicon = Grammar().lexicon()
    # Teachers see more pixels than the network that has to be quick.
    larger = round(config.size * 1.25 / 32) * 32
    training_set = plan(prepare(data.to_fit("train", "train-small"), survey, larger))
    for name, net in patch_nets.items():
        train_patches(
            run, name, training_set, anchors, net, config.size, recipe.patch_steps or _STEPS, _BATCH
        )
    for name, net in teachers.items():
        train_patches(run, name, training_set, anchors, net, larger, recipe.teacher_steps, _GPU_BATCH)
    if teachers:
        validation = Validation(prepare(data.to_fit("val"), survey, larger), larger, anchors)
        taught_by = _best(validation, deepcopy(patch_nets) | teachers)
        for name, net in patch_nets.items():
            stage, sizes = f"{name}-distilled", (config.size, larger)
            distil(run, stage, training_set, anchors, net, taught_by, sizes, recipe.distil_steps, _GPU_BATCH)
    familiarity = fit_familiarity(data, training_set, survey)
    image = ImageEncoder(survey, [*patch_nets.values()], config.size, anchors, familiarity)
    return Model(config, TextEncoder(words, lexicon, _untaught(training_set)), image, calibrate(data, image))


def _learn_classes(run: Run, data: DataFolder, config: ModelConfig, recipe: Recipe) -> Model:
    if recipe.teachers or recipe.withhold or len(config.patch_nets) > 1 or config.size != ModelConfig.size:
        raise DataError("--teacher, --withhold, --size and a second --backbone need films with NIH's labels.")
    shipped, [net_config] = load_model(SHIPPED, None, run.device), config.patch_nets
    classes = tuning.Classes.of(shipped, data)
    net = None if recipe.tune else new_patch_net(net_config, shipped.scorer.anchors, recipe.seed)
    _claim(run.folder, data, config, recipe)
    films = prepare(data.split("train"), shipped.image.survey, config.size, screened=True)
    # About six passes over the films, unless the backbone has yet to learn the signs.
    steps = recipe.patch_steps or (_STEPS if net else min(max(6 * len(films) // _BATCH, 300), _STEPS))
    return tuning.tune(run, shipped, data, classes, films, net_config, net, steps)


def _is_whole_recipe(path: Path, recipe: Recipe) -> bool:
    """Whether it is laid out as the shipped model's films are, and so is trained from the start."""
    rows = table(path / "films.csv", ("file", "patient", "split", "labels"), strict=False)
    outlined = any(row["split"].casefold() == "anatomy" for row in rows)
    return bool(rows) and (outlined or recipe.image_only or recipe.withhold)


def train(path: Path, out: Path, config: ModelConfig, recipe: Recipe, compile: bool = False) -> None:
    """Train a model into `out`, or carry on from the checkpoints there."""
    if _is_whole_recipe(path, recipe):
        data, learn, recipe = DataFolder.read(path), _learn_signs, replace(recipe, tune=False)
    else:
        data = import_data(path)
        learn = _learn_signs if data.records[0].source == "nih" else _learn_classes
        recipe = replace(recipe, image_only=True, tune=recipe.tune and not recipe.withhold)
    with joined() as device:
        run = Run(out / "checkpoints", recipe.seed, device, compile)
        model = learn(run, data.changed(withholding) if recipe.withhold else data, config, recipe)
        if not rank():
            save_model(out, model)
        wait_for_all()
