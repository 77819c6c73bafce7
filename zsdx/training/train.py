"""`zsdx train`: the stages in order, from labelled films to a model folder."""

import hashlib
import json
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from zsdx.config import ModelConfig, PatchNetConfig, Recipe
from zsdx.data import datasets
from zsdx.data.datasets import DataFolder
from zsdx.data.importers import import_data
from zsdx.data.sign_table import DEFAULT_TABLE, SignTable
from zsdx.data.targets import withholding
from zsdx.errors import DataError
from zsdx.language.encoder import TextEncoder
from zsdx.model import storage
from zsdx.model.folder import SHIPPED, patch_net_names
from zsdx.model.model import Model
from zsdx.progress import tell
from zsdx.saving import write_whole, writing
from zsdx.signs import Vocabulary
from zsdx.training import tuning
from zsdx.training.anchors import anchors_for
from zsdx.training.calibration import calibrate
from zsdx.training.detectors import fit_detectors
from zsdx.training.distillation import distil
from zsdx.training.patches import new_patch_net, to_fine_tune, train_patches
from zsdx.training.reader import train_reader
from zsdx.training.run import Run, joined, rank, wait_for_all
from zsdx.training.survey import train_survey
from zsdx.training.training_set import TrainingSet, prepare_films, with_targets
from zsdx.training.validation import Validation
from zsdx.vision.encoder import ImageEncoder
from zsdx.vision.networks import PatchNet
from zsdx.vision.sign_model import SignModel

_STEPS, _BATCH, _GPU_BATCH = 7000, 16, 48
# A teacher is left out if its AUROC is this far behind the best one's.
_BEHIND = 0.025


def _settings(data: DataFolder, config: ModelConfig, recipe: Recipe, table: SignTable) -> dict[str, Any]:
    listed = [(r.path.name, r.split, sorted(r.labels | r.expert_labels), len(r.boxes)) for r in data.records]
    films = hashlib.sha256(json.dumps(listed).encode()).hexdigest()
    signs = [asdict(row) for row in table.mapped]
    return asdict(config) | asdict(recipe) | {"films": films, "signs": signs}


def _claim(folder: Path, settings: dict[str, Any]) -> None:
    """Checkpoints resume only the run that wrote them, and no other model is overwritten."""
    wanted, record = json.loads(json.dumps(settings)), folder / "run.json"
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
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        write_whole(record, json.dumps(wanted, indent=2).encode())


def _best(validation: Validation, nets: dict[str, PatchNet]) -> list[PatchNet]:
    """Those that are about as good as the best, on the validation films."""
    aurocs = {name: validation.mean_auroc(net) for name, net in nets.items()}
    for name, auroc in aurocs.items():
        tell(f"Mean AUROC of {name} on the validation films: {auroc:.3f}")
    return [nets[name] for name, auroc in aurocs.items() if auroc > max(aurocs.values()) - _BEHIND]


def _as_trained(table: SignTable, training_set: TrainingSet) -> Vocabulary:
    """With a mark on each sign that no film showed, real or painted."""
    shown = zip(table.mapped, training_set.target.max(axis=0) > 0.3, strict=True)
    signs = tuple(replace(row.sign, trained=row.painted or bool(any_film)) for row, any_film in shown)
    if untrained := [sign.name for sign in signs if not sign.trained]:
        tell(f"No training film shows these signs, so the model will not see them: {', '.join(untrained)}.")
    return Vocabulary(signs)


def _learn_signs(run: Run, data: DataFolder, config: ModelConfig, recipe: Recipe, table: SignTable) -> Model:
    """From films with NIH's labels, which between them name most of the signs."""
    splits = ("train", "val") if recipe.image_only else ("anatomy", "gate-train", "train", "val")
    if missing := [r.path for split in splits for r in data.to_fit(split) if not r.path.is_file()]:
        raise DataError(f"{len(missing)} of the films in films.csv are missing, such as {missing[0]}.")
    shipped = Model.load(SHIPPED, run.device)
    anchors = anchors_for(table.vocabulary, shipped)
    new = anchors[[name not in shipped.vocabulary for name in table.vocabulary.names]]
    start = [to_fine_tune(net, new) for net in shipped.image.sign_model.nets] if recipe.tune else []
    listed = list(enumerate((*config.patch_nets, *map(PatchNetConfig, recipe.teachers))))[len(start) :]
    nets = start + [new_patch_net(net_config, anchors, recipe.seed + number) for number, net_config in listed]
    patch_nets = dict(zip(patch_net_names(len(config.patch_nets)), nets, strict=False))
    teachers = {f"teacher-{number}": net for number, net in enumerate(nets[len(patch_nets) :], 1)}
    _claim(run.folder, _settings(data, config, recipe, table))
    if recipe.image_only:
        survey, reader = shipped.image.survey, shipped.text.reader
    else:
        reader = train_reader(run, recipe.word_steps)
        survey = train_survey(run, data, config.survey_backbone, recipe.survey_steps)
    # Teachers see more pixels than the network that has to be quick.
    larger = round(config.size * 1.25 / 32) * 32
    training_set = with_targets(table, prepare_films(data.to_fit("train", "train-small"), survey, larger))
    vocabulary, steps = _as_trained(table, training_set), recipe.patch_steps or _STEPS
    for name, net in patch_nets.items():
        train_patches(run, name, table, training_set, anchors, net, config.size, steps, _BATCH)
    for name, net in teachers.items():
        train_patches(run, name, table, training_set, anchors, net, larger, recipe.teacher_steps, _GPU_BATCH)
    if teachers:
        validation = Validation(table, prepare_films(data.to_fit("val"), survey, larger), larger, anchors)
        taught_by = _best(validation, deepcopy(patch_nets) | teachers)
        for name, net in patch_nets.items():
            stage, sizes = f"{name}-distilled", (config.size, larger)
            distil(run, stage, training_set, anchors, net, taught_by, sizes, recipe.distil_steps, _GPU_BATCH)
    sign_model = SignModel([*patch_nets.values()], config.size, anchors)
    image = ImageEncoder(survey, fit_detectors(data, training_set, survey), sign_model)
    scorer = replace(calibrate(table, data, image), vocabulary=vocabulary)
    config = replace(
        config, patch_nets=tuple(net.config for net in sign_model.nets), survey_revision=survey.revision
    )
    return Model(config, TextEncoder(reader, vocabulary, anchors), image, scorer)


def _learn_classes(
    run: Run, data: DataFolder, config: ModelConfig, recipe: Recipe, table: SignTable
) -> Model:
    if recipe.teachers or recipe.withhold or len(config.patch_nets) > 1 or config.size != ModelConfig.size:
        raise DataError("--teacher, --withhold, --size and a second --backbone need films with NIH's labels.")
    shipped, [net_config] = Model.load(SHIPPED, run.device), config.patch_nets
    classes = tuning.Classes.of(shipped, data)
    net = None if recipe.tune else new_patch_net(net_config, shipped.scorer.anchors, recipe.seed)
    _claim(run.folder, _settings(data, config, recipe, table))
    films = prepare_films(data.split("train"), shipped.image.survey, config.size, screened=True)
    # About six passes over the films, unless the backbone has yet to learn the signs.
    steps = recipe.patch_steps or (_STEPS if net else min(max(6 * len(films) // _BATCH, 300), _STEPS))
    return tuning.tune(run, shipped, data, classes, films, net, steps)


def _is_whole_recipe(path: Path, recipe: Recipe) -> bool:
    """Whether it is laid out as the shipped model's films are, and so is trained from the start."""
    rows = datasets.table(path / "films.csv", ("file", "patient", "split", "labels"), strict=False)
    outlined = any(row["split"].casefold() == "anatomy" for row in rows)
    return bool(rows) and (outlined or recipe.image_only or recipe.withhold)


def train(
    path: Path,
    out: Path,
    config: ModelConfig,
    recipe: Recipe,
    compile: bool = False,
    signs: Path | None = None,
) -> None:
    """Train a model into `out`, or carry on from the checkpoints there. `signs` is another table of signs."""
    table = SignTable.read(signs or DEFAULT_TABLE)
    if _is_whole_recipe(path, recipe):
        data, learn, recipe = DataFolder.read(path), _learn_signs, replace(recipe, tune=False)
    else:
        data = import_data(path)
        learn = _learn_signs if data.records[0].source == "nih" else _learn_classes
        recipe = replace(recipe, image_only=True, tune=recipe.tune and not recipe.withhold)
    if signs and learn is _learn_classes:
        raise DataError(
            "--signs needs films with NIH's labels. To add a class of your own, label films with it."
        )
    with joined() as device:
        run = Run(out / "checkpoints", recipe.seed, device, compile)
        model = learn(run, data.changed(withholding) if recipe.withhold else data, config, recipe, table)
        if not rank():
            storage.save(out, model.components)
        wait_for_all()


def retrain_reader(start: Path | None, out: Path, steps: int, seed: int) -> None:
    """Write the model in `start`, or the shipped one, to `out`, with a text reader that is trained anew."""
    with joined() as device:
        model, run = Model.load(start or SHIPPED, device), Run(out / "checkpoints", seed, device)
        _claim(run.folder, {"model": model.version, "word_steps": steps, "seed": seed})
        model.text.reader = train_reader(run, steps)
        if not rank():
            storage.save(out, model.components)
        wait_for_all()
