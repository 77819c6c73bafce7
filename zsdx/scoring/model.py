"""The model: the one path from films and descriptions to readings."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from zsdx.errors import DescriptionError
from zsdx.films import Film
from zsdx.language.clause import Clause, Disease, Place
from zsdx.language.encoder import TextEncoder
from zsdx.scoring.combine import Found, combine, references
from zsdx.scoring.evidence import Calibration, Evidence, find, strongest
from zsdx.scoring.grids import Grids
from zsdx.scoring.reading import NONE_OF_THESE, NORMAL, Heatmaps, Part, Reading
from zsdx.signs import ABNORMAL, INDEX
from zsdx.vision.encoder import ImageEncoder, SeenFilm

MAX_NAME = 80


def _ranked(values: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(values.items(), key=lambda item: -item[1]))


def _unique(name: str, taken: Iterable[str]) -> str:
    return _unique(f"{name} (reference)", taken) if name in taken else name


def _parts(disease: Disease, found: Found, score: Tensor) -> list[tuple[Part, ...]]:
    """For each film, every clause's part in the score."""
    columns = {}
    for index, (clause, evidence) in enumerate(found):
        others = [*found[:index], *found[index + 1 :]]
        # Without its one present sign, a description would turn into a description of absence.
        comparable = others and (
            clause.polarity == "absent" or any(c.polarity == "present" for c, _ in others)
        )
        effects = (score - combine(others).score).tolist() if comparable else [None] * len(score)
        columns[clause] = [
            Part(clause, *pair) for pair in zip(evidence.odds.sigmoid().tolist(), effects, strict=True)
        ]
    return list(
        zip(*(columns.get(clause, [Part(clause)] * len(score)) for clause in disease.clauses), strict=True)
    )


@dataclass(eq=False, repr=False)
class Model:
    text: TextEncoder
    image: ImageEncoder
    calibration: Calibration
    normal_films: Grids
    version: str
    """A digest of the weights, for reports."""
    library: Mapping[str, str] = field(default_factory=dict)
    """The descriptions, by name, that a new one may be likened to."""
    _normal_scores: WeakKeyDictionary[Disease, Tensor] = field(default_factory=WeakKeyDictionary, init=False)

    @property
    def anchors(self) -> Tensor:
        return self.text.net.anchors.cpu()

    def explain(self, description: str) -> tuple[Clause, ...]:
        """How each clause of a description is understood, whether or not any can be used."""
        return self.text.clauses(description, self.library)

    def describe(self, name: str, description: str) -> Disease:
        """A disease from its description. Raises `DescriptionError` if a film can show none of it."""
        if not 0 < len(name.strip()) <= MAX_NAME:
            raise DescriptionError(f"Give the disease a name of up to {MAX_NAME} characters.")
        clauses = self.explain(description)
        if not any(clause.used for clause in clauses):
            reasons = " ".join(dict.fromkeys(clause.reason for clause in clauses)) or "It is empty."
            raise DescriptionError(f"Nothing in the description of {name} can be scored. {reasons}")
        return Disease(name, description, clauses)

    def see(self, film: Film, any_view: bool = False) -> SeenFilm:
        """Run the image encoder. Raises `ViewError` unless it is a frontal chest, or `any_view`."""
        return self.image.see(film, any_view)

    def _found(self, grids: Grids, disease: Disease) -> list[tuple[Clause, Evidence]]:
        return [
            (
                clause,
                find(
                    grids,
                    self.calibration,
                    self.anchors @ clause.embedding,
                    clause.place,
                    clause.polarity == "absent",
                ),
            )
            for clause in disease.clauses
            if clause.embedding is not None
        ]

    def _usual(self, disease: Disease) -> Tensor:
        """The normal reference films' scores, kept for as long as the caller keeps the disease."""
        if disease not in self._normal_scores:
            self._normal_scores[disease] = combine(self._found(self.normal_films, disease)).score
        return self._normal_scores[disease]

    def _references(self, grids: Grids, diseases: Sequence[Disease]) -> dict[str, Tensor]:
        abnormal = find(grids, self.calibration, self.anchors @ self.anchors[INDEX[ABNORMAL]], Place())
        normal, unexplained = references(abnormal)
        names = [disease.name for disease in diseases]
        rows = {_unique(NONE_OF_THESE, names): unexplained}
        # A description that says "no abnormality" is the normal row already.
        if not any(d.is_of_absence and any(c.sign == ABNORMAL for c in d.clauses) for d in diseases):
            rows[_unique(NORMAL, names)] = normal
        return rows

    @torch.inference_mode()
    def read(self, films: Iterable[Film | SeenFilm], diseases: Iterable[Disease]) -> list[Reading]:
        """One reading per film. Pass the results of `see` to ask again without the image encoder."""
        diseases = list(diseases)
        by_name = {disease.name: disease for disease in diseases}
        if len(by_name) < len(diseases):
            raise DescriptionError("Two diseases have the same name. Rename one.")
        seen = [film if isinstance(film, SeenFilm) else self.see(film) for film in films]
        if not seen:
            return []
        grids = Grids.of(seen, self.anchors)
        found = {name: self._found(grids, disease) for name, disease in by_name.items()}
        verdicts = {name: combine(found[name]) for name in by_name}
        parts = {
            name: _parts(by_name[name], found[name], verdict.score) for name, verdict in verdicts.items()
        }
        usual = {name: self._usual(disease) for name, disease in by_name.items()}
        plainest = strongest(grids, self.calibration)
        support = {name: verdict.support(plainest) for name, verdict in verdicts.items()}
        support |= self._references(grids, diseases)
        shares = torch.stack(list(support.values()), 1).double().softmax(1).tolist()
        return [
            Reading(
                film=film.film,
                notes=film.notes,
                diseases=by_name,
                scores=_ranked({name: float(verdict.score[i]) for name, verdict in verdicts.items()}),
                differential=_ranked(dict(zip(support, shares[i], strict=True))),
                above_normal={
                    name: float((usual[name] < verdict.score[i]).double().mean())
                    for name, verdict in verdicts.items()
                },
                model_version=self.version,
                parts={name: rows[i] for name, rows in parts.items()},
                heatmaps=Heatmaps(
                    film, {name: verdict.heat[i].numpy() for name, verdict in verdicts.items()}
                ),
            )
            for i, film in enumerate(seen)
        ]
