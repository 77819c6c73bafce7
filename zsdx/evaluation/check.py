"""How well a description does on a user's own labelled films."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from functools import cached_property

import numpy as np

from zsdx.errors import DataError
from zsdx.evaluation.measures import auroc_row
from zsdx.evaluation.results import Row, Share
from zsdx.films import Film
from zsdx.language.clause import Disease
from zsdx.model.model import Model
from zsdx.parallel import chunks
from zsdx.scoring.examples import examples_of
from zsdx.vision.encoder import SeenFilm


@dataclass(frozen=True)
class Case:
    file: str
    patient: str
    having: bool
    score: float
    number: int
    """Its place among the films of its kind, as they were given."""


@dataclass(frozen=True)
class Threshold:
    """Films that score this or more are called positive."""

    score: float
    sensitivity: Share
    specificity: Share


@dataclass(frozen=True)
class Check:
    name: str
    model_version: str
    cases: tuple[Case, ...]
    left_out: int
    """Films that are among the disease's examples, or that were given twice."""

    @cached_property
    def auroc(self) -> Row:
        """With its ROC curve, and an interval by bootstrap over patients."""
        patients, having, scores = zip(*((c.patient, c.having, c.score) for c in self.cases), strict=True)
        return auroc_row(self.name, patients, having, np.array(scores), plot=True)[0]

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
        return [
            f"{self.name}: AUROC {row.value:.2f} (95% interval {row.low:.2f} to {row.high:.2f}), "
            f"on {row.count} films.",
            f"At a score of {at.score:g} or more: sensitivity {at.sensitivity}, "
            f"specificity {at.specificity}.",
            "The threshold was chosen on these very films, so expect a little less on new ones.",
            *[f"Left out, as examples or repeats: {self.left_out}."] * bool(self.left_out),
        ]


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
                    patient = film.identity.patient_id or key.hex()
                    cases[key] = Case(film.name, patient, kind, reading.scores[disease.name], number)
    if len({case.having for case in cases.values()}) < 2:
        raise DataError("A check needs films with the disease and without it, other than its examples.")
    return Check(disease.name, model.version, tuple(cases.values()), left_out)
