"""A closer look at one disease on some films: its heatmaps, each clause's part, and where it lies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from zsdx.language.clause import Clause, Disease
from zsdx.parallel import one_core
from zsdx.scoring.combine import Found, combine, saliency
from zsdx.scoring.examples import Refined
from zsdx.scoring.maps import FilmMaps, to_peak, total
from zsdx.scoring.reading import Part
from zsdx.scoring.scorer import Scorer
from zsdx.vision.encoder import SeenFilm
from zsdx.vision.framing import Floats

VISIBLE = 0.35
"""From this score up, a heatmap shows plainly and its place is put into words."""
_ZONES = {"upper": (-9, 0.35), "middle": (0.35, 0.63), "lower": (0.63, 9)}
_SIDES = ("right", "left")
_COUNTS, _UNEVEN = 0.1, 1.6


def _one_lung(side: str, zones: list[str]) -> str:
    if len(zones) == len(_ZONES):
        return f"throughout the {side} lung"
    return f"{side} {zones[0]} zone" if len(zones) == 1 else f"{side} {' and '.join(zones)} zones"


def in_words(shares: dict[str, list[float]]) -> str:
    """A place, from each side's share of a map in its upper, middle and lower zone."""
    zones = {
        side: [zone for zone, share in zip(_ZONES, three, strict=True) if share >= _COUNTS]
        for side, three in shares.items()
    }
    named = {side: " and ".join(found) for side, found in zones.items() if found}
    if len(named) == 2 and named["right"] == named["left"]:
        words = "throughout both lungs" if len(zones["left"]) == 3 else f"both {named['left']} zones"
    else:
        words = ", and ".join(_one_lung(side, zones[side]) for side in named)
    less, more = sorted(shares, key=lambda side: sum(shares[side]))
    uneven = len(named) == 2 and sum(shares[more]) > _UNEVEN * sum(shares[less])
    return f"{words}, {more} more than {less}" if uneven else words


@dataclass(frozen=True)
class Explanation:
    """Each method answers for the film `at` that place in `films`."""

    scorer: Scorer
    films: Sequence[SeenFilm]
    maps: FilmMaps
    disease: Disease
    found: Found
    score: Tensor

    def _with_examples(self, shown: Tensor) -> Tensor:
        probe = self.scorer.probe(self.disease)
        return to_peak(max(probe.words, 0.05) * shown + probe.saliency(self.maps)) if probe else shown

    @cached_property
    def _heat(self) -> Tensor:
        """Where the score comes from or, for a description of absence, what contradicts it."""
        if self.disease.is_of_absence:
            return (1 - self.score[:, None, None]) * saliency(self.found)
        return self.score[:, None, None] * self._with_examples(saliency(self.found))

    @one_core()
    def heatmap(self, at: int) -> Floats:
        return self.films[at].on_film(self._heat[at].numpy())

    @cached_property
    def _effects(self) -> list[Tensor | None]:
        effects: list[Tensor | None] = []
        for index, (clause, _) in enumerate(self.found):
            others = [*self.found[:index], *self.found[index + 1 :]]
            # Without its one present sign, a description would turn into a description of absence.
            if others and (clause.polarity == "absent" or any(c.polarity == "present" for c, _ in others)):
                effects.append(self.score - self.scorer.match(self.maps, self.disease, others).score)
            else:
                effects.append(None)
        return effects

    @one_core()
    def parts(self, at: int) -> tuple[Part, ...]:
        used = {}
        for (clause, evidence), effect in zip(self.found, self._effects, strict=True):
            shown = float(evidence.logits[at].sigmoid())
            heat = self.films[at].on_film(shown * evidence.attention[at].numpy())
            used[clause] = Part(clause, shown, None if effect is None else float(effect[at]), heat)
        parts = tuple(used.get(clause, Part(clause)) for clause in self.disease.clauses)
        if not isinstance(self.disease, Refined) or not (probe := self.scorer.probe(self.disease)):
            return parts
        gloss = f"Leaning on: {', '.join(probe.leans_on()) or 'no one sign'}"
        if probe.features is not None:
            gloss += ", and on how they differ from the negatives"
        clause = Clause(f"Examples: {self.disease.counted()}", gloss=gloss)
        return (*parts, Part(clause, effect=float((self.score - combine(self.found).score)[at])))

    @cached_property
    def _shares(self) -> list[list[list[float]] | None]:
        """Each side's share in each zone. None if there is little, or its signs have no zone."""
        regional = [
            (clause, evidence)
            for clause, evidence in self.found
            if clause.polarity != "absent" and self.scorer.vocabulary[clause.sign].regional
        ]
        regional = [pair for pair in regional if pair[0].polarity == "present"] or regional
        if not regional:
            return [None] * len(self.films)
        mass, height = self._with_examples(saliency(regional)) ** 2, self.maps.height
        zones = torch.stack([(height > top) & (height <= bottom) for top, bottom in _ZONES.values()], 1)
        sides = torch.stack([self.maps.side(side) for side in _SIDES], 1)
        shares = torch.einsum("fhw,fshw,fzhw->fsz", mass / total(mass)[:, None, None], sides, zones.float())
        plain = torch.minimum(self.score, combine(regional).score) >= VISIBLE
        return [each if shown else None for each, shown in zip(shares.tolist(), plain.tolist(), strict=True)]

    @one_core()
    def place(self, at: int) -> str:
        shares = self._shares[at]
        return in_words(dict(zip(_SIDES, shares, strict=True))) if shares else ""
