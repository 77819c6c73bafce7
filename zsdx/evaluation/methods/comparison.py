"""Every method beside clause attention, under the generalised protocol."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import torch
from scipy import stats
from torch import Tensor

from zsdx.data.datasets import NAMED, NORMAL, DataFolder, Record
from zsdx.data.seen import seen_films
from zsdx.data.targets import WITHHELD
from zsdx.errors import DataError
from zsdx.evaluation.generalised import ausuc, check_withheld, harmonic_mean, trade_off, wording_of
from zsdx.evaluation.measures import bootstrap, mean_auroc
from zsdx.evaluation.methods import METHODS
from zsdx.evaluation.methods.problem import Method, Problem
from zsdx.evaluation.tables import markdown_table
from zsdx.evaluation.terms import Measure
from zsdx.language.clause import Disease
from zsdx.model.model import Model
from zsdx.parallel import one_core
from zsdx.progress import track

OURS = "Clause attention (ours)"
_CLASSES = [NORMAL, *(label for label in NAMED if label not in WITHHELD), *WITHHELD]
_NEW = np.array([label in WITHHELD for label in _CLASSES[1:]])
_CERTAINTY = {"present": 1.0, "possible": 0.5, "absent": 0.0}
_PLACES = ("both", "one", "upper", "lower", "central", "peripheral")
_MOST_PER_CLASS, _DIMENSIONS = 400, 128
_COLUMNS = ("Method", "Unseen AUROC", "Seen AUROC", "Seen", "Unseen", "Harmonic mean", "AUSUC", "Hubness")


def named(names: Sequence[str]) -> dict[str, Method]:
    spelt = {name.casefold(): name for name in METHODS}
    if unknown := [name for name in names if name.casefold() not in spelt]:
        raise DataError(f"There is no method called {unknown[0]}. There are: {', '.join(METHODS)}.")
    return {spelt[name.casefold()]: METHODS[spelt[name.casefold()]] for name in names} or METHODS


def attributes(model: Model, disease: Disease) -> Tensor:
    """One vector for a description: how surely it has each sign and each place, and whether it is normal."""
    signs, places = torch.zeros(len(model.vocabulary)), torch.zeros(len(_PLACES))
    for clause in disease.clauses:
        if clause.embedding is not None:
            certainty, said = _CERTAINTY[clause.polarity], " ".join(clause.place.stated().values())
            signs = signs.maximum(
                certainty
                * (model.scorer.anchors[: len(model.vocabulary)] @ clause.embedding).round(decimals=2)
            )
            places = places.maximum(certainty * torch.tensor([place in said for place in _PLACES]))
    return torch.cat([signs, places, torch.tensor([float(disease.is_of_absence)])])


def hubness(nearest: np.ndarray, classes: int) -> float:
    """The skew of how often each class comes first. It is high when a few take nearly every film."""
    counts = np.bincount(nearest, minlength=classes)
    return float(stats.skew(counts)) if counts.std() else 0.0


@dataclass(frozen=True)
class _Answers:
    """A method's, on one split, with a column for each of the fourteen labels."""

    records: list[Record]
    scores: np.ndarray
    support: np.ndarray

    def single(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        rows = [i for i, r in enumerate(self.records) if len(r.labels) == 1 and r.labels <= NAMED.keys()]
        truth = np.array([_CLASSES.index(min(self.records[i].labels)) - 1 for i in rows])
        return [self.records[i].patient for i in rows], truth, self.support[rows]


def _accuracies(truth: np.ndarray, support: np.ndarray, bias: float) -> np.ndarray:
    curve, at = trade_off(truth, support + bias * _NEW, _NEW)
    return curve[at]


def _row(name: str, val: _Answers, test: _Answers) -> list[str]:
    _, truth, support = val.single()
    leads = np.quantile(support[:, ~_NEW].max(1) - support[:, _NEW].max(1), np.linspace(0, 1, 41))
    bias = max(leads, key=lambda lead: harmonic_mean(*_accuracies(truth, support, lead)))
    having = np.array([[label in record.labels for record in test.records] for label in _CLASSES[1:]])
    new, old = (mean_auroc(list(having[kind]), list(test.scores.T[kind])) for kind in (_NEW, ~_NEW))
    patients, truth, support = test.single()
    [unseen] = bootstrap(name, Measure.MEAN_AUROC, [record.patient for record in test.records], new)
    [area] = bootstrap(
        name, Measure.AUSUC, patients, lambda i: ausuc(trade_off(truth[i], support[i], _NEW)[0])
    )
    right = _accuracies(truth, support, bias)
    return [
        name,
        f"{unseen.value:.3f} ({unseen.low:.2f} to {unseen.high:.2f})",
        *(f"{value:.3f}" for value in (old(np.arange(len(test.records))), *right, harmonic_mean(*right))),
        f"{area.value:.3f} ({area.low:.3f} to {area.high:.3f})",
        f"{hubness(support.argmax(1), len(_NEW)):.2f}",
    ]


def _training_films(data: DataFolder) -> list[Record]:
    single = [r for r in data.to_fit("train") if len(r.labels) == 1 and not r.expert_labels & set(WITHHELD)]
    kinds = [[r for r in single if label in r.labels] for label in _CLASSES[: -len(WITHHELD)]]
    if not all(kinds):
        raise DataError(
            "The split train needs films with each of NIH's ten seen labels alone, and normal ones."
        )
    return [record for kind in kinds for record in kind[:: math.ceil(len(kind) / _MOST_PER_CLASS)]]


@one_core()
def compare(model: Model, data: DataFolder, words: Mapping[str, str], methods: Mapping[str, Method]) -> str:
    """A Markdown table. `model`, trained without the withheld labels, gives the features."""
    check_withheld(model, words)
    wordings = tomllib.loads((files(__package__) / "seen.toml").read_text("utf-8")) | {
        w: words[w] for w in WITHHELD
    }
    train, *splits = (
        seen_films(model.image, records, any_view=True)
        for records in (_training_films(data), data.split("val"), data.split("test"))
    )
    features = torch.stack([film.features for film in train.values()])
    mean, spread = features.mean(0), features.std(0) + 1e-3
    _, lengths, directions = torch.linalg.svd((features - mean) / spread, full_matrices=False)
    # Half whitened: fully, the faintest directions would count as much as the plainest.
    basis = (directions.T / lengths.sqrt())[:, :_DIMENSIONS] / spread[:, None]
    basis /= ((features - mean) @ basis).std()
    problem = Problem(
        (features - mean) @ basis,
        torch.tensor([_CLASSES.index(min(record.labels)) for record in train]),
        torch.stack([attributes(model, model.describe(label, wordings[label])) for label in _CLASSES]),
    )
    diseases, ours = [model.describe(label, wording_of(label, words)) for label in _CLASSES[1:]], []
    for split in splits:
        read = [
            [(r.scores[d.name], r.differential[d.name]) for d in diseases]
            for r in model.read(split.values(), diseases)
        ]
        ours.append(_Answers(list(split), np.array(read)[..., 0], np.log(np.array(read)[..., 1])))
    rows = [_row(OURS, *ours)]
    for name, method in track(methods.items(), "Comparing methods"):
        torch.manual_seed(0)
        scorer, answers = method(problem), []
        for split in splits:
            scores = (
                scorer((torch.stack([film.features for film in split.values()]) - mean) @ basis)
                .detach()
                .numpy()
            )
            # A film may have several labels or none, so each is ranked by its lead over a normal film.
            answers.append(_Answers(list(split), scores[:, 1:] - scores[:, :1], scores[:, 1:]))
        rows.append(_row(name, *answers))
    return markdown_table(_COLUMNS, rows)
