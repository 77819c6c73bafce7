"""From each clause's evidence to a disease's score, its heatmap, and its place in the differential."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from zsdx.language.clause import Clause, Disease
from zsdx.scoring.evidence import DOUBT, Evidence
from zsdx.scoring.maps import to_peak

Found = Sequence[tuple[Clause, Evidence]]

_POSSIBLE = 0.4  # the most that signs which may be present add to the log-odds
_FIRM, _RARE = 0.8, 0.25  # how much a sign that should be absent takes away
_FITTING = 0.35
_DOUBTFUL = 0.4  # the share of its effect on a score that a doubtful clause keeps
_EXPLAINS = 1.0  # the cost, per unit of log-odds, of leaving a plainer sign unexplained
# Calibrated stacking. A sign that was trained as a label is surer of itself than any arrangement of
# signs, and would swallow it. With four labels withheld, more than this cost the seen ones accuracy.
_STACKING = 0.5
_CONTRAST = 2.0  # chosen on the validation films, with four labels withheld
_UNEXPLAINED = 0.15  # "none of these" weighs this much beside a description that fits


@dataclass(frozen=True)
class Match:
    """Per film."""

    score: Tensor
    fit: Tensor
    """The log of its weight in the differential, if its signs were the film's plainest."""
    logits: Tensor | None
    """How plain its signs are. None for a description of absence."""

    def towards(self, other: "Match", share: float | Tensor) -> "Match":
        logits = (
            None if self.logits is None or other.logits is None else self.logits.lerp(other.logits, share)
        )
        return Match(self.score.lerp(other.score, share), self.fit.lerp(other.fit, share), logits)

    def support(self, plainest: Tensor) -> Tensor:
        """The log of its weight in the differential: less, if it leaves a plainer sign unexplained."""
        if self.logits is None:  # an absence explains no sign
            return self.fit + _EXPLAINS * F.logsigmoid(DOUBT - plainest)
        return self.fit + _EXPLAINS * (self.logits - plainest).clamp_max(0)


def _sorted(found: Found) -> tuple[list[list[Evidence]], list[Evidence], list[tuple[bool, Evidence]]]:
    """Required signs (in groups joined by "or"), optional ones, and (firmly?) absent ones."""
    required: list[list[Evidence]] = []
    previous = ""
    for clause, evidence in found:
        if clause.polarity == "present":
            if clause.alternative and previous == "present":
                required[-1].append(evidence)
            else:
                required.append([evidence])
        previous = clause.polarity
    optional = [evidence for clause, evidence in found if clause.polarity == "possible"]
    if optional and not required:
        required, optional = [optional], []
    return (
        required,
        optional,
        [(clause.firm, evidence) for clause, evidence in found if clause.polarity == "absent"],
    )


def _firmest(found: Found) -> str | None:
    """The polarity that a score is built on. Matches that are built on different ones do not compare."""
    polarities = {clause.polarity for clause, _ in found}
    return next((each for each in ("present", "possible", "absent") if each in polarities), None)


def _all_together(found: Found) -> Match:
    required, optional, absent = _sorted(found)
    if not required:  # a description of absence
        clear = torch.stack([F.logsigmoid(-evidence.logits) for _, evidence in absent]).sum(0)
        return Match(clear.exp(), clear, None)
    best = []
    for group in required:
        stacked = torch.stack([torch.stack([e.logits, e.anywhere, e.pattern]) for e in group])
        best.append(stacked.gather(0, stacked[:, :1].argmax(0, keepdim=True).expand(1, 3, -1))[0])
    logits, anywhere, pattern = torch.stack(best).unbind(1)
    zero = torch.zeros_like(logits[0])
    bonus = _POSSIBLE * torch.stack([zero, *(evidence.logits.sigmoid() for evidence in optional)]).amax(0)
    penalty = sum(
        (F.logsigmoid(DOUBT - evidence.logits) * (_FIRM if firm else _RARE) for firm, evidence in absent),
        zero,
    )
    # A textbook lists more signs than one film shows, so they are averaged, not all demanded.
    score = torch.sigmoid(logits.mean(0) + bonus) * penalty.exp()
    # Once the signs are there, more of them says nothing about which disease it is: the pattern does.
    fit = (pattern * anywhere.softmax(0)).sum(0) * torch.sigmoid(anywhere.amax(0) + 2)
    # A place that fits earns less than one that does not costs, or any one-sided film would be "lobar".
    fit = torch.minimum(fit, _FITTING * fit)
    # Halfway to its best sign, or a disease of many signs would lose to each of them alone.
    plain = (anywhere.mean(0) + anywhere.amax(0)) / 2 + bonus
    said = {(c.sign, c.place) for c, _ in found if c.polarity != "absent" and not c.alternative}
    arrangement = len(said) > 1 or any(place.stated() for _, place in said)
    stacked = _STACKING * arrangement * plain.sigmoid()
    return Match(score, F.logsigmoid(plain) + fit + penalty + stacked, plain)


def _best_stage(found: Found) -> Match:
    """A film shows one stage of a disease, so it is matched to the early signs or to the late ones."""
    if all(clause.stage == "any" for clause, _ in found):
        return _all_together(found)
    stages = [[pair for pair in found if pair[0].stage in ("any", stage)] for stage in ("early", "late")]
    matches = [_all_together(stage) for stage in stages if _firmest(stage) == _firmest(found)]
    return matches[0].towards(matches[-1], (matches[-1].score > matches[0].score).float())


def combine(found: Found) -> Match:
    """Between the match without the doubtful clauses and the match with them, and nearer the first."""
    sure = [pair for pair in found if not pair[0].doubtful]
    if _firmest(sure) != (firmest := _firmest(found)):  # the description has nothing else to rest on
        sure = [pair for pair in found if not pair[0].doubtful or pair[0].polarity == firmest]
    match = _best_stage(sure)
    return match if len(sure) == len(found) else match.towards(_best_stage(found), _DOUBTFUL)


def saliency(found: Found) -> Tensor:
    """Where the signs show, with 1 at the strongest patch. For a description of absence, those it denies."""
    required, optional, absent = _sorted(found)
    shown = [evidence for group in required for evidence in group] or [evidence for _, evidence in absent]
    weights = [1] * len(shown) + [_POSSIBLE] * len(optional)
    maps = [
        weight * evidence.logits.sigmoid()[:, None, None] * evidence.attention
        for evidence, weight in zip([*shown, *optional], weights, strict=True)
    ]
    return to_peak(torch.stack(maps).sum(0))


def contrast(disease: Disease, match: Match, usual: Match, abnormal: Tensor) -> Tensor:
    """How far a disease's signs stand out from what they are on the abnormal reference films.

    Every sign rises on a sick film, some more than others. The methods that learn to tell classes
    apart discount that, and it is why they name unseen classes better.
    """
    if match.logits is None or usual.logits is None or abnormal.sum() < 2:
        return torch.zeros_like(match.score)
    among = usual.logits[abnormal]
    unusual = (match.logits - among.mean()) / among.std().clamp_min(0.7)
    # Large lungs stand out beside the sick, and that alone must not make a disease the best fit.
    checked = any(clause.checked and clause.polarity == "present" for clause in disease.clauses)
    return _CONTRAST * unusual.clamp(-1, 1.5 * checked)


def references(abnormal: Tensor, plainest: Tensor) -> tuple[Tensor, Tensor]:
    """The support for a normal film, and for an abnormal one that no description fits."""
    normal = Match(torch.sigmoid(-abnormal), F.logsigmoid(-abnormal), None)
    return normal.support(plainest), F.logsigmoid(abnormal) + torch.tensor(_UNEXPLAINED).log()
