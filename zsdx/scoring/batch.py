"""Many films against many diseases. Each disease meets a batch once, however often it is read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from zsdx.errors import DescriptionError
from zsdx.language.clause import Clause, Disease
from zsdx.scoring import details
from zsdx.scoring.combine import Found, Verdict, combine, references
from zsdx.scoring.evidence import Calibration, Evidence, find, sign_odds, strongest
from zsdx.scoring.grids import Grids
from zsdx.scoring.reading import NONE_OF_THESE, NORMAL, Lazy, Reading
from zsdx.signs import ABNORMAL, INDEX
from zsdx.vision.encoder import SeenFilm

# Looked for on every film, whatever was asked: the sign, its size, and the score that raises it.
ALERTS = {
    "Possible pneumothorax": ("pneumothorax", "any", 0.6),
    "Possible large pleural effusion": ("pleural effusion", "large", 0.5),
}


@dataclass(frozen=True, eq=False)
class Scorer:
    """What a model needs, beyond its two encoders, to turn embeddings into numbers."""

    anchors: Tensor
    calibration: Calibration
    references: Grids
    """Films from the validation split, which a score is set beside."""
    normal: Tensor
    """Which of them are normal."""
    version: str = ""
    """A digest of the weights, once they are stored."""
    _usual: WeakKeyDictionary[Disease, Tensor] = field(default_factory=WeakKeyDictionary, init=False)

    def evidence(self, grids: Grids, clause: Clause) -> Evidence:
        assert clause.embedding is not None
        return find(grids, self.calibration, self.anchors @ clause.embedding, clause)

    def found(self, grids: Grids, disease: Disease) -> Found:
        return [(clause, self.evidence(grids, clause)) for clause in disease.clauses if clause.used]

    def sign(self, grids: Grids, name: str, size: str = "any") -> Evidence:
        return self.evidence(grids, Clause(name, size=size, embedding=self.anchors[INDEX[name]]))

    def on_references(self, disease: Disease) -> Tensor:
        """The reference films' scores, kept for as long as the caller keeps the disease."""
        if disease not in self._usual:
            self._usual[disease] = combine(self.found(self.references, disease)).score
        return self._usual[disease]


def _ranked(values: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(values.items(), key=lambda item: -item[1]))


def _unique(name: str, taken: Iterable[str]) -> str:
    return _unique(f"{name} (reference)", taken) if name in taken else name


@dataclass(frozen=True)
class _Answer:
    """One disease on every film of a batch."""

    verdict: Verdict
    scores: list[float]
    above_normal: list[float]


class Batch:
    def __init__(self, scorer: Scorer, films: Sequence[SeenFilm]) -> None:
        self.scorer = scorer
        self.films = tuple(films)
        self._grids = Grids.of(films)
        signs = sign_odds(self._grids, scorer.calibration)
        self._plainest = strongest(signs)
        self.abnormal: list[float] = signs[:, INDEX[ABNORMAL]].tolist()
        self._references = references(signs[:, INDEX[ABNORMAL]], self._plainest)
        self._alerts = {
            alert: (scorer.sign(self._grids, sign, size).odds.sigmoid() > least).tolist()
            for alert, (sign, size, least) in ALERTS.items()
        }
        self._answers: WeakKeyDictionary[Disease, _Answer] = WeakKeyDictionary()

    def _answer(self, disease: Disease) -> _Answer:
        if disease not in self._answers:
            verdict = combine(self.scorer.found(self._grids, disease))
            usual = self.scorer.on_references(disease)[self.scorer.normal]
            above = (usual < verdict.score[:, None]).double().mean(1)
            self._answers[disease] = _Answer(verdict, verdict.score.tolist(), above.tolist())
        return self._answers[disease]

    def _support(self, diseases: Mapping[str, Disease]) -> dict[str, Tensor]:
        support = {
            name: self._answer(disease).verdict.support(self._plainest) for name, disease in diseases.items()
        }
        normal, support[_unique(NONE_OF_THESE, diseases)] = self._references
        # A description that says "no abnormality" is the normal row already.
        if not any(d.is_of_absence and any(c.sign == ABNORMAL for c in d.clauses) for d in diseases.values()):
            support[_unique(NORMAL, diseases)] = normal
        return support

    def read(self, diseases: Iterable[Disease]) -> list[Reading]:
        listed = list(diseases)
        by_name = {disease.name: disease for disease in listed}
        if len(by_name) < len(listed):
            raise DescriptionError("Two diseases have the same name. Rename one.")
        answers = {name: self._answer(disease) for name, disease in by_name.items()}
        support = self._support(by_name)
        shares = torch.stack(list(support.values()), 1).double().softmax(1).tolist()
        readings = []
        for i, film in enumerate(self.films):
            # Few of these are ever looked at, so each is worked out when it is.
            looks = Lazy(by_name, partial(self._look, i, by_name))
            readings.append(
                Reading(
                    film=film.film,
                    notes=film.notes,
                    alerts=tuple(alert for alert, raised in self._alerts.items() if raised[i]),
                    diseases=by_name,
                    scores=_ranked({name: answer.scores[i] for name, answer in answers.items()}),
                    differential=_ranked(dict(zip(support, shares[i], strict=True))),
                    above_normal={name: answer.above_normal[i] for name, answer in answers.items()},
                    model_version=self.scorer.version,
                    parts=looks.then(details.parts),
                    heatmaps=looks.then(details.heatmap),
                    places=looks.then(details.place),
                )
            )
        return readings

    def _look(self, index: int, diseases: Mapping[str, Disease], name: str) -> details.Look:
        grids, disease = self._grids.film(index), diseases[name]
        return details.Look(self.films[index], grids, disease, self.scorer.found(grids, disease))
