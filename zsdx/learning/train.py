"""`zsdx train`: the stages in order, from a data folder to a model folder."""

import hashlib
import json
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path

from zsdx.config import Member, ModelConfig, Recipe
from zsdx.errors import DataError
from zsdx.language.base import find_base
from zsdx.language.encoder import TextEncoder
from zsdx.learning.calibration import calibrate
from zsdx.learning.course import Course, plan, prepare
from zsdx.learning.datasets import DataFolder
from zsdx.learning.distillation import distil
from zsdx.learning.familiarity import fit_familiarity
from zsdx.learning.grammar import Grammar
from zsdx.learning.marking import Exam
from zsdx.learning.painting import PAINTED_SIGNS
from zsdx.learning.patches import new_patch_net, train_patches
from zsdx.learning.run import Run
from zsdx.learning.survey import train_survey
from zsdx.learning.targets import withholding
from zsdx.learning.words import new_text_net, train_words
from zsdx.progress import tell
from zsdx.scoring.storage import SHIPPED, best_device, load_model, member_names, save_model
from zsdx.signs import SIGNS
from zsdx.vision.encoder import ImageEncoder
from zsdx.vision.networks import PatchNet

_BATCH, _GPU_BATCH = 16, 48
_BEHIND = 0.025


def _claim(folder: Path, data: DataFolder, config: ModelConfig, recipe: Recipe) -> None:
    """Checkpoints resume only the run that wrote them, and no other model is overwritten."""
    films = hashlib.sha256((data.root / "films.csv").read_bytes()).hexdigest()
    wanted = json.loads(json.dumps(asdict(config) | asdict(recipe) | {"films": films}))
    record = folder / "run.json"
    if record.exists():
        if changed := [
            key for key, value in json.loads(record.read_text()).items() if wanted.get(key) != value
        ]:
            raise DataError(
                f"{folder.parent} holds a run with other settings ({', '.join(changed)}). "
                "Give a new --out folder."
            )
    elif folder.parent.exists() and any(path != folder for path in folder.parent.iterdir()):
        raise DataError(f"{folder.parent} is not empty. Give a new --out folder.")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(wanted, indent=2))


def _best(exam: Exam, nets: dict[str, PatchNet]) -> list[PatchNet]:
    """Those that are about as good as the best, on the validation films."""
    marks = {name: exam.mark(exam.maps(net)) for name, net in nets.items()}
    for name, mark in marks.items():
        tell(f"Mean AUROC of {name} on the validation films: {mark:.3f}")
    return [nets[name] for name, mark in marks.items() if mark > max(marks.values()) - _BEHIND]


def _untaught(course: Course) -> frozenset[str]:
    shown = zip(SIGNS, course.target.max(axis=0) > 0.3, strict=True)
    return frozenset(sign.name for sign, any_film in shown if not any_film) - PAINTED_SIGNS


def train(data: DataFolder, out: Path, config: ModelConfig, recipe: Recipe, compile: bool = False) -> None:
    """Train a model into `out`, or carry on from the checkpoints there."""
    data = data.changed(withholding) if recipe.withhold else data
    splits = ("train", "val") if recipe.image_only else ("anatomy", "gate-train", "train", "val")
    if missing := [
        record.path for split in splits for record in data.to_fit(split) if not record.path.is_file()
    ]:
        raise DataError(f"{len(missing)} of the films in films.csv are missing, such as {missing[0]}.")
    run = Run(out / "checkpoints", recipe.seed, best_device(), compile)
    shipped = load_model(SHIPPED, None, run.device) if recipe.image_only else None
    words = shipped.text.net if shipped else new_text_net(find_base(config.text_encoder), recipe.seed)
    anchors = words.anchors.cpu().clone()
    nets = [
        new_patch_net(member, anchors, recipe.seed + number)
        for number, member in enumerate((*config.members, *map(Member, recipe.teachers)))
    ]
    members = dict(zip(member_names(config), nets, strict=False))
    teachers = {f"teacher-{number}": net for number, net in enumerate(nets[len(members) :], 1)}
    _claim(run.folder, data, config, recipe)
    if shipped:
        survey, lexicon = shipped.image.survey, shipped.text.lexicon
    else:
        train_words(run, words, recipe.word_steps)
        survey, lexicon = (
            train_survey(run, data, config.survey_backbone, recipe.survey_steps),
            Grammar().lexicon(),
        )
    course = plan(prepare(data.to_fit("train", "train-small"), survey))
    for name, net in members.items():
        train_patches(run, name, course, anchors, net, config.size, recipe.patch_steps, _BATCH)
    for name, net in teachers.items():
        train_patches(run, name, course, anchors, net, config.size, recipe.teacher_steps, _GPU_BATCH)
    if teachers:
        exam = Exam(prepare(data.to_fit("val"), survey), config.size, anchors)
        taught_by = _best(exam, deepcopy(members) | teachers)
        for name, net in members.items():
            stage = f"{name}-distilled"
            distil(run, stage, course, anchors, net, taught_by, config.size, recipe.distil_steps, _GPU_BATCH)
    image = ImageEncoder(survey, [*members.values()], config.size, fit_familiarity(data, course, survey))
    save_model(
        out, config, TextEncoder(words, lexicon, _untaught(course)), image, calibrate(data, image, anchors)
    )
