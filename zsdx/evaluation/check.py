"""How well a description does on a user's own labelled films."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import ROUND_DOWN, Context, Decimal
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from zsdx.errors import DataError
from zsdx.evaluation.measures import auroc_row
from zsdx.evaluation.results import Row, Share
from zsdx.films import Film
from zsdx.films.film import Identity
from zsdx.language.clause import Disease
from zsdx.language.corrections import corrections_of
from zsdx.model.model import Model
from zsdx.parallel import chunks
from zsdx.reports import wording
from zsdx.scoring.examples import examples_of
from zsdx.vision.encoder import SeenFilm

_FEW_PATIENTS = 10
_Z = 1.96


def _score_interval(auroc: float, having: int, lacking: int) -> tuple[float, float]:
    """A 95% interval from the counts alone, as Wilson's is for a share: each AUROC that could give this one.

    The variance is Hanley and McNeil's, with the mean count in place of each group's, to make it symmetric.
    """
    others = (having + lacking) / 2 - 1

    def excess(true: float) -> float:
        pairs = 1 + others * ((1 - true) / (2 - true) + true / (1 + true))
        return abs(true - auroc) - _Z * math.sqrt(true * (1 - true) * pairs / (having * lacking))

    inside = min(max(auroc, 1e-9), 1 - 1e-9)  # at 0 and 1 themselves there is no variance
    return brentq(excess, 0, inside), brentq(excess, inside, 1)


@dataclass(frozen=True)
class Case:
    file: str
    patient: str
    having: bool
    score: float
    number: int
    """Its place among the films of its kind, as they were given."""
    identity: Identity = field(default=Identity(), repr=False)


@dataclass(frozen=True)
class Threshold:
    """Films that score this or more are called positive."""

    score: float
    sensitivity: Share
    specificity: Share


@dataclass(frozen=True)
class Check:
    disease: Disease
    model_version: str
    cases: tuple[Case, ...]
    left_out: int
    """Films that are among the disease's examples, or that were given twice."""

    @property
    def name(self) -> str:
        return self.disease.name

    def patients(self, having: bool) -> int:
        return len({case.patient for case in self.cases if case.having == having})

    @cached_property
    def auroc(self) -> Row:
        """With its ROC curve. The interval is a bootstrap over patients, widened to what their number allows.

        A bootstrap alone cannot draw a mistake that it has not seen, so a few well-sorted films look certain.
        """
        patients, having, scores = zip(*((c.patient, c.having, c.score) for c in self.cases), strict=True)
        [row] = auroc_row(self.name, patients, having, np.array(scores), plot=True)
        low, high = _score_interval(row.value, self.patients(True), self.patients(False))
        return replace(row, low=min(row.low, low), high=max(row.high, high))

    def worst(self, having: bool, count: int = 5) -> list[Case]:
        """The lowest scores among the films with the disease, or the highest among those without."""
        kind = (case for case in self.cases if case.having == having)
        return sorted(kind, key=lambda case: case.score, reverse=not having)[:count]

    def threshold(self, sensitivity: float) -> Threshold:
        """The highest threshold, to three figures, that finds at least this share of the disease."""
        if not 0 < sensitivity <= 1:
            raise DataError("Give a sensitivity above 0 and up to 1, such as 0.9.")
        having, lacking = (np.sort([c.score for c in self.cases if c.having == it]) for it in (True, False))
        last = Decimal(having[-max(1, math.ceil(round(sensitivity * len(having), 9)))])
        score = float(Context(prec=3, rounding=ROUND_DOWN).plus(last))
        found, cleared = int((having >= score).sum()), int((lacking < score).sum())
        return Threshold(score, Share(found, len(having)), Share(cleared, len(lacking)))

    def summary(self, sensitivity: float) -> list[str]:
        row, at = self.auroc, self.threshold(sensitivity)
        said = [
            f"{self.name}: AUROC {row.value:.2f} (95% interval {row.low:.2f} to {row.high:.2f}), "
            f"on {row.count} films.",
            f"At a score of {at.score:g} or more: sensitivity {at.sensitivity}, "
            f"specificity {at.specificity}.",
            "The threshold was chosen on these very films, so expect a little less on new ones.",
        ]
        if min(self.patients(True), self.patients(False)) < _FEW_PATIENTS:
            said.append(
                f"Too few patients to rely on: {self.patients(True)} with the disease and "
                f"{self.patients(False)} without. Twenty of each give a first idea."
            )
        if self.left_out:
            said.append(f"Left out, as examples or repeats: {self.left_out}.")
        if examples := wording.refined_by(self.disease):
            said.append(f"The scores are of the description as refined by {examples}.")
        if corrections := corrections_of(self.disease.description):
            said.append(f"Corrections to how the description was read: {len(corrections)}.")
        return [*said, f"Description: {self.disease.description}"]


def check(
    model: Model, disease: Disease, having: Iterable[Film | SeenFilm], lacking: Iterable[Film | SeenFilm]
) -> Check:
    """Score films with a disease and films without it. Its own examples would flatter it."""
    examples, left_out = examples_of(disease), 0
    cases: dict[bytes, Case] = {}
    for kind, films in ((True, having), (False, lacking)):
        for some in chunks(enumerate(model.seeing(films)), 64):
            readings = model.read([seen for _, seen in some], [disease])
            for (number, seen), reading in zip(some, readings, strict=True):
                film, key = seen.film, hashlib.sha256(seen.film.pixels.tobytes()).digest()
                if key in cases and cases[key].having != kind:
                    raise DataError(f"{film.name} is given both with the disease and without it.")
                if key in cases or any(example.is_of(seen.features) for example in examples):
                    left_out += 1
                else:
                    patient, score = film.identity.patient_id or key.hex(), reading.scores[disease.name]
                    cases[key] = Case(film.name, patient, kind, score, number, film.identity)
    if len({case.having for case in cases.values()}) < 2:
        raise DataError("A check needs films with the disease and without it, other than its examples.")
    return Check(disease, model.version, tuple(cases.values()), left_out)
