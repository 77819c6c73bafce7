"""Many films against many diseases. Each disease meets a batch once, however often it is read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from zsdx.errors import DescriptionError
from zsdx.language.clause import Disease
from zsdx.parallel import one_core
from zsdx.scoring.combine import Found, Match, contrast, references
from zsdx.scoring.evidence import strongest
from zsdx.scoring.explanation import Explanation
from zsdx.scoring.novelty import novelty, plainest_in_words
from zsdx.scoring.reading import NONE_OF_THESE, NORMAL, Lazy, Reading
from zsdx.scoring.scorer import Scorer
from zsdx.signs import ABNORMAL
from zsdx.vision.encoder import SeenFilm

# Heatmaps and places are worked out for this many films at once, which costs little more than one.
_BLOCK = 64


def _ranked(values: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(values.items(), key=lambda item: -item[1]))


def _unique(name: str, taken: Iterable[str]) -> str:
    return _unique(f"{name} (reference)", taken) if name in taken else name


@dataclass(frozen=True)
class _Answer:
    """One disease on every film of a batch."""

    match: Match
    scores: list[float]
    above_normal: list[float]
    contrast: Tensor
    found: Found | None
    """Kept if the batch is one block."""


class Batch:
    # The cores are seeing the next films meanwhile, and torch's idle threads would spin on them.
    @one_core()
    def __init__(self, scorer: Scorer, films: Sequence[SeenFilm]) -> None:
        self.scorer = scorer
        self.films = tuple(films)
        self._maps = scorer.maps(films)
        vocabulary = scorer.vocabulary
        self._signs = scorer.sign_logits(self._maps)
        self._plainest = strongest(self._signs, vocabulary)
        self._shown = plainest_in_words(self._signs, self._maps, vocabulary)
        abnormal = self._signs[:, vocabulary.index(ABNORMAL)]
        self.abnormal: list[float] = abnormal.tolist()
        self._references = references(abnormal, self._plainest)
        self._alerts = {
            alert.text: (
                scorer.sign(self._maps, sign, alert.size).logits.sigmoid() > alert.threshold
            ).tolist()
            for sign, alert in vocabulary.alerts.items()
        }
        self._answers: WeakKeyDictionary[Disease, _Answer] = WeakKeyDictionary()

    def _answer(self, disease: Disease) -> _Answer:
        if disease not in self._answers:
            found = self.scorer.found(self._maps, disease)
            match = self.scorer.match(self._maps, disease, found)
            usual, normal = self.scorer.on_references(disease), self.scorer.normal
            above = (usual.score[normal] < match.score[:, None]).double().mean(1)
            kept = found if len(self.films) <= _BLOCK else None
            self._answers[disease] = _Answer(
                match,
                match.score.tolist(),
                above.tolist(),
                contrast(disease, match, usual, ~normal),
                kept,
            )
        return self._answers[disease]

    def _support(self, diseases: Mapping[str, Disease]) -> dict[str, Tensor]:
        support = {
            name: self._answer(disease).match.support(self._plainest) for name, disease in diseases.items()
        }
        if shown := [name for name, disease in diseases.items() if not disease.is_of_absence]:
            # Contrast decides between the diseases, and leaves the best one's lead over a normal film.
            before = torch.stack([support[name] for name in shown])
            contrasts = torch.stack([self._answer(diseases[name]).contrast for name in shown])
            after = before + contrasts
            support |= zip(shown, after - after.amax(0) + before.amax(0), strict=True)
        normal, support[_unique(NONE_OF_THESE, diseases)] = self._references
        # A description that says "no abnormality" is the normal row already.
        if not any(d.is_of_absence and any(c.sign == ABNORMAL for c in d.clauses) for d in diseases.values()):
            support[_unique(NORMAL, diseases)] = normal
        return support

    def scores(self, disease: Disease) -> list[float]:
        return self._answer(disease).scores

    def novelty(self, diseases: Iterable[Disease]) -> list[float]:
        """For each film, how far it is from being explained by these. Above 0, it is flagged."""
        scores = [self._answer(disease).match.score for disease in diseases if not disease.is_of_absence]
        return novelty(self._signs, scores, self.scorer.vocabulary).tolist()

    @one_core()
    def _explain(self, start: int, diseases: Mapping[str, Disease], name: str) -> Explanation:
        block, disease = slice(start, start + _BLOCK), diseases[name]
        maps, answer = self._maps.some(block), self._answer(disease)
        found = answer.found or self.scorer.found(maps, disease)
        return Explanation(self.scorer, self.films[block], maps, disease, found, answer.match.score[block])

    @one_core()
    def read(self, diseases: Iterable[Disease]) -> list[Reading]:
        listed = list(diseases)
        by_name = {disease.name: disease for disease in listed}
        if len(by_name) < len(listed):
            raise DescriptionError("Two diseases have the same name. Rename one.")
        answers = {name: self._answer(disease) for name, disease in by_name.items()}
        support, novel = self._support(by_name), self.novelty(listed)
        shares = torch.stack(list(support.values()), 1).double().softmax(1).tolist()
        readings = []
        for i, film in enumerate(self.films):
            if not (at := i % _BLOCK):  # few are ever looked at, so each is worked out when it is
                explanations = Lazy(by_name, partial(self._explain, i, by_name))
            differential = _ranked(dict(zip(support, shares[i], strict=True)))
            unexplained = novel[i] > 0 or next(iter(differential)) == _unique(NONE_OF_THESE, by_name)
            readings.append(
                Reading(
                    film=film.film,
                    notes=film.notes,
                    alerts=tuple(alert for alert, raised in self._alerts.items() if raised[i]),
                    diseases=by_name,
                    scores=_ranked({name: answer.scores[i] for name, answer in answers.items()}),
                    differential=differential,
                    above_normal={name: answer.above_normal[i] for name, answer in answers.items()},
                    unexplained=self._shown[i] if unexplained else "",
                    model_version=self.scorer.version,
                    adaptation=self.scorer.adaptation,
                    parts=explanations.then(partial(Explanation.parts, at=at)),
                    heatmaps=explanations.then(partial(Explanation.heatmap, at=at)),
                    places=explanations.then(partial(Explanation.place, at=at)),
                )
            )
        return readings
