"""Teaching the shipped model a user's own classes, from labelled films.

Each class gets an axis of its own in the shared space, and so a heatmap. The films' labels say nothing
of most signs, so the shipped model stays on as their teacher, and descriptions go on working.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from zsdx.config import MAX_NAME
from zsdx.data import augment
from zsdx.data.datasets import DataFolder, Record
from zsdx.data.seen import seen_films
from zsdx.errors import DataError
from zsdx.evaluation.measures import auroc_row
from zsdx.model.model import Model
from zsdx.progress import tell
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.maps import FilmMaps
from zsdx.signs import ABNORMAL, Vocabulary
from zsdx.training.calibration import platt_scaling, references
from zsdx.training.distillation import map_distance
from zsdx.training.loop import fit
from zsdx.training.patches import is_hidden_matrix, sign_maps
from zsdx.training.run import Run
from zsdx.training.training_set import Sample, TrainingFilm, TrainingSet
from zsdx.vision.attention import pool
from zsdx.vision.framing import standardise
from zsdx.vision.networks import PatchNet
from zsdx.vision.sign_model import SignModel

_BATCH, _LEAST_FILMS, _MOST_CLASSES = 16, 5, 50


@dataclass(frozen=True)
class Classes:
    """What the labels of a user's films mean."""

    vocabulary: Vocabulary
    """The shipped model's signs, and the labels that get an axis."""
    signs: dict[str, tuple[str, bool]]
    """Those that name one sign: which, and whether it is there."""

    @classmethod
    def of(cls, model: Model, data: DataFolder) -> "Classes":
        names, signs = [], {}
        for label in sorted({label for record in data.split("train") for label in record.labels}):
            used = [clause for clause in model.explain(label.replace("_", " ")[:MAX_NAME]) if clause.used]
            there = [label in record.labels for record in data.split("train")]
            absent = bool(used) and all(clause.polarity == "absent" for clause in used)
            # A "negative" lacks one disease, and may well have another.
            if len(used) == 1 and "negative" not in label.casefold():
                signs[label] = used[0].sign, not absent
            if not absent and min(sum(there), len(there) - sum(there)) < _LEAST_FILMS:
                tell(f"{label} is not learned: it needs {_LEAST_FILMS} training films with it and without.")
            elif not absent:
                names.append(label)
        if not 0 < len(names) <= _MOST_CLASSES:
            raise DataError(f"There are {len(names)} classes to learn. There must be 1 to {_MOST_CLASSES}.")
        return cls(replace(model.vocabulary, classes=tuple(names)), signs)

    def is_normal(self, record: Record) -> bool:
        return {self.signs.get(label) for label in record.labels} == {(ABNORMAL, False)}

    def targets(self, record: Record) -> np.ndarray:
        """For each sign and then each class: 1, 0, or NaN where the labels do not say."""
        vocabulary = self.vocabulary
        target = np.full(len(vocabulary), np.nan, np.float32)
        target[vocabulary.checked] = 0 if self.is_normal(record) else np.nan
        for sign, there in filter(None, map(self.signs.get, record.labels)):
            target[vocabulary.index(sign)] = there
            if there:
                target[vocabulary.index(ABNORMAL)] = 1
        return np.append(target, [name in record.labels for name in vocabulary.classes]).astype(np.float32)


def _add_anchors(model: Model, net: PatchNet, classes: Classes, seed: int) -> tuple[Tensor, Calibration]:
    """New anchors, at right angles to the rest. Each class starts as its sign, or as any abnormality."""
    anchors, calibration = model.scorer.anchors, model.scorer.calibration
    vocabulary = classes.vocabulary
    drawn = torch.randn(
        len(vocabulary.classes), anchors.shape[1], generator=torch.Generator().manual_seed(seed)
    )
    new = torch.linalg.qr(torch.cat([anchors, drawn]).T).Q.T[len(anchors) :].half().float()
    like = [vocabulary.index(classes.signs.get(name, (ABNORMAL,))[0]) for name in vocabulary.classes]
    with torch.no_grad():
        for values in (net.project.weight, net.project.bias):
            values += (new.T @ (anchors[like] - new)).to(values.device) @ values
    scale, offset = (torch.cat([values, values[like]]) for values in vars(calibration).values())
    return torch.cat([anchors, new]), Calibration(scale, offset)


def _training_set(films: list[TrainingFilm], classes: Classes) -> TrainingSet:
    vocabulary = classes.vocabulary
    target = np.stack([classes.targets(film.record) for film in films])
    of_signs, of_classes = np.hsplit(target, [len(vocabulary)])
    # A class's map is what is asked for. A normal film's many absent signs must not drown it.
    sign_weight = np.select([of_signs == 1, of_signs == 0], [0.15, 0.03])
    class_weight = np.full_like(of_classes, len(vocabulary.classes) ** -0.5)
    _, combination, counts = np.unique(of_classes, axis=0, return_inverse=True, return_counts=True)
    return TrainingSet(
        vocabulary,
        films,
        target=np.nan_to_num(target),
        weight=np.hstack([sign_weight, class_weight]).astype(np.float32),
        sampling_weight=counts[combination] ** -0.5,
        full=np.ones(len(films), bool),
        clear=np.array([classes.is_normal(film.record) for film in films]),
    )


def _boxed(sample: Sample, film: TrainingFilm, names: Sequence[str]) -> np.ndarray:
    """Where each class lies, or NaN if nobody drew it."""
    grid = len(sample.anatomy.lung)
    where = np.full((len(names), grid, grid), np.nan, np.float32)
    for label in film.boxes.keys() & set(names):
        where[names.index(label)] = augment.warp(film.boxes[label], sample.how, grid, film.surveyed) / 255
    return where


def _fine_tune(
    run: Run, model: Model, teacher: PatchNet, training_set: TrainingSet, steps: int, backbone_rate: float
) -> None:
    [net], size, signs = model.image.sign_model.nets, model.config.size, len(model.vocabulary)
    anchors = model.scorer.anchors.to(run.device)
    scale, offset = (values.to(run.device) for values in vars(model.scorer.calibration).values())

    def draw(random: Generator, _: float) -> list[Tensor]:
        # A painted film is no longer its label's, so its targets get no weight.
        rows = [
            (
                standardise(each.square),
                standardise(augment.degrade(random, augment.random_contrast(random, each.square))),
                each.area,
                training_set.target[each.index],
                training_set.weight[each.index] * (each.canvas is None),
                _boxed(each, training_set.films[each.index], model.vocabulary.classes),
            )
            for each in training_set.draw(random, _BATCH, size, 1)
        ]
        return [torch.from_numpy(np.stack(part)) for part in zip(*rows, strict=True)]

    def loss(drawn: list[Tensor]) -> Tensor:
        clean, augmented, area, target, weight, boxes = (
            part.to(run.device, non_blocking=True) for part in drawn
        )
        with torch.no_grad():
            wanted = sign_maps(teacher, clean, anchors[:signs])
        maps = sign_maps(net, augmented, anchors)
        pooled = torch.cat([pool(maps[:, :signs], area), pool(maps[:, signs:], area[:, :1])], 1)
        labelled = F.binary_cross_entropy_with_logits(
            pooled * scale + offset, target, weight, reduction="sum"
        )
        placed = F.binary_cross_entropy_with_logits(
            maps[:, signs:], boxes.nan_to_num(), boxes.isfinite().float()
        )
        distilled = map_distance(maps[:, :signs], wanted, area, torch.ones_like(scale[:signs]))
        return labelled / _BATCH + placed + distilled

    def rate(name: str) -> float:
        return backbone_rate if "backbone" in name else 6e-4

    fit(run, "patches", net, draw, loss, steps, rate, is_hidden_matrix)


def _calibrated(model: Model, data: DataFolder, classes: Classes) -> Model:
    """The signs keep their teacher's scale. Each class is put at even odds. The references are new."""
    seen, signs = seen_films(model.image, data.split("val"), any_view=False), len(model.vocabulary)
    maps, calibration = FilmMaps.of(list(seen.values())), deepcopy(model.scorer.calibration)
    for index, name in enumerate(model.vocabulary.classes, signs):
        having = np.array([name in record.labels for record in seen])
        if min(having.sum(), (~having).sum()) >= _LEAST_FILMS:
            weight = np.where(having, 0.5 / having.sum(), 0.5 / (~having).sum())
            fitted = platt_scaling(pool(maps.signs[:, index], maps.chest).numpy(), having, weight)
            calibration.scale[index], calibration.offset[index] = fitted
    normal = np.array([classes.is_normal(record) for record in seen])
    if not normal.any():
        abnormal = model.scorer.sign_logits(maps)[:, model.vocabulary.index(ABNORMAL)].numpy()
        normal = abnormal <= np.quantile(abnormal, 0.25)
    kept = references([*compress(seen.values(), normal)], [*compress(seen.values(), ~normal)])
    return replace(model, scorer=replace(model.scorer, calibration=calibration, **kept))


def _report(model: Model, data: DataFolder) -> None:
    split = "test" if data.split("test") else "val"
    seen = seen_films(model.image, data.split(split), any_view=False)
    readings = model.read(seen.values(), model.trained)
    for name, disease in zip(model.vocabulary.classes, model.trained, strict=True):
        scores = np.array([reading.scores[disease.name] for reading in readings])
        for row in auroc_row(name, [r.patient for r in seen], [name in r.labels for r in seen], scores):
            tell("{}: {} {} ({}) on {} films".format(*row.cells()) + f" of the {split} split")


def tune(
    run: Run,
    shipped: Model,
    data: DataFolder,
    classes: Classes,
    films: list[TrainingFilm],
    net: PatchNet | None,
    steps: int,
) -> Model:
    """`net` is a new backbone to start from, in place of the shipped one."""
    teacher = shipped.image.sign_model.nets[0]
    student = (net or deepcopy(teacher)).requires_grad_()
    anchors, calibration = _add_anchors(shipped, student, classes, run.seed)
    model = replace(
        shipped,
        config=replace(shipped.config, patch_nets=(student.config,)),
        image=replace(shipped.image, sign_model=SignModel([student], shipped.config.size, anchors)),
        scorer=replace(
            shipped.scorer, vocabulary=classes.vocabulary, anchors=anchors, calibration=calibration
        ),
    )
    _fine_tune(run, model, teacher, _training_set(films, classes), steps, 3e-4 if net else 1e-4)
    model = _calibrated(model, data, classes)
    _report(model, data)
    return model
