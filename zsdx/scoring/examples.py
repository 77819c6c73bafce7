"""A few confirmed films, and what they add to a description.

Confirmed films alone can only say which signs stand out on them. Whatever else they share may be
their hospital's and not their disease's, so the backbone's features count only against negatives.
The constants were chosen on the validation films.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy import optimize, special
from torch import Tensor

from zsdx.language.clause import Disease, Place
from zsdx.scoring.combine import Match
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.maps import FilmMaps, to_peak, total
from zsdx.signs import CHECKED, SIGNS
from zsdx.vision.attention import pool

_WORDS_WORTH = 4  # examples
_PULL, _CHOOSY, _HEAD_START, _LEAST_SPREAD = 3.5, 2.0, 3.0, 0.7
_FEATURES, _RESCALE, _LEVEL = 40**0.5, 0.15, 2.0  # prior standard deviations
# Processors and releases differ by about 0.002 on one film, and two films by 0.02 or more.
_SAME_FILM = 0.004


# The same films meet every refined disease, and each of its edits.
_MEASURED: WeakKeyDictionary[FilmMaps, Tensor] = WeakKeyDictionary()


def _measures(maps: FilmMaps) -> Tensor:
    # A sign that was never checked on real films may be raised by a machine's grain alone.
    checked = maps.signs[:, CHECKED]

    def within(region: Tensor) -> Tensor:
        return pool(checked, (maps.chest * region)[:, None])

    measures = [
        within(torch.ones(1)),
        total(checked * maps.lung[:, None]) / total(maps.lung)[:, None],
        torch.minimum(within(maps.side("left")), within(maps.side("right"))),
        *(within(maps.zone(Place(zone=zone))) for zone in ("upper", "lower")),
        *(within(maps.depth(Place(depth=depth))) for depth in ("peripheral", "central")),
    ]
    return torch.stack(measures, 1)


def profile(maps: FilmMaps, calibration: Calibration) -> Tensor:
    """Each checked sign's log-odds: anywhere, by extent, on the clearer side, and in four regions."""
    if maps not in _MEASURED:
        _MEASURED[maps] = _measures(maps)
    return (_MEASURED[maps] * calibration.scale[CHECKED] + calibration.offset[CHECKED]).flatten(1)


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """One film's embeddings. With its own calibration, its signs mean the same under any model."""

    having: bool
    maps: FilmMaps
    calibration: Calibration
    encoder: str
    """A digest of the patch networks, which alone give its features their meaning."""

    @cached_property
    def profile(self) -> Tensor:
        return profile(self.maps, self.calibration)[0]

    def is_of(self, features: Tensor) -> bool:
        own = self.maps.features[0]
        return own.shape == features.shape and bool((own - features).square().mean().sqrt() < _SAME_FILM)


@dataclass(frozen=True, eq=False)
class Refined(Disease):
    examples: tuple[Example, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, disease: Disease, examples: Sequence[Example]) -> Disease:
        """The disease with these examples as well. Negatives wait for a first confirmed film."""
        every = (*examples_of(disease), *examples)
        if not any(example.having for example in every):
            return disease
        return cls(disease.name, disease.description, disease.clauses, disease.caution, every)

    def counted(self) -> str:
        having = sum(example.having for example in self.examples)
        lacking = len(self.examples) - having
        return f"{having} confirmed film{'s' * (having > 1)}" + f" and {lacking} without it" * bool(lacking)


def examples_of(disease: Disease) -> tuple[Example, ...]:
    return disease.examples if isinstance(disease, Refined) else ()


def score_logits(match: Match) -> Tensor:
    return torch.logit(match.score.double(), 1e-7).float()


@dataclass(frozen=True)
class LinearProbe:
    """A disease's log-odds, from its description's and from a film's profile and features."""

    words: float
    signs: Tensor
    level: float
    features: Tensor | None = None

    def logits(self, described: Tensor, profiles: Tensor, features: Tensor) -> Tensor:
        logits = self.words * described + profiles @ self.signs + self.level
        return logits if self.features is None else logits + features @ self.features

    def apply(self, match: Match, maps: FilmMaps, calibration: Calibration) -> Match:
        before = score_logits(match)
        after = self.logits(before, profile(maps, calibration), maps.features)
        return replace(match, score=after.sigmoid(), fit=match.fit + after - before)

    @property
    def _by_sign(self) -> Tensor:
        return self.signs.view(-1, len(CHECKED)).sum(0).clamp_min(0)

    def leans_on(self) -> list[str]:
        most = self._by_sign.topk(3)
        least = max(float(most.values[0]) / 3, 0.03)
        return [SIGNS[CHECKED[i]].name for w, i in zip(*most, strict=True) if w > least]

    def saliency(self, maps: FilmMaps) -> Tensor:
        """Where the signs that it leans on show, weighted as they count beside the words."""
        heat = torch.einsum("fshw,s->fhw", maps.signs[:, CHECKED].sigmoid(), self._by_sign)
        return to_peak(heat * maps.chest) * self._by_sign.sum()


def _from_signs(logits: Tensor, profiles: Tensor, having: Tensor, usual: Tensor) -> LinearProbe:
    """Lean on the measures that set the examples apart most, and less on words that do not.

    `usual` has the reference films' profiles, with the description's log-odds as a last column.
    """
    mean, spread = usual.mean(0), usual.std(0).nan_to_num().clamp_min(_LEAST_SPREAD)
    unusual = (torch.column_stack([profiles, logits]) - mean) / spread
    count, negatives = int(having.sum()), int((~having).sum())
    # The reference films count as two negatives.
    against = unusual[~having].sum(0) / (negatives + 2)
    apart, of_words = (unusual[having].mean(0) - against).split([profiles.shape[1], 1])
    # That a sign is lacking may only mean that this hospital's patients are less ill.
    apart = torch.where(apart < 0, apart * negatives / (negatives + 2), apart)
    # The words compete with the measures, and start as likelier than all of them together.
    claims = torch.cat([apart.abs(), of_words]) * count**0.5 * _CHOOSY
    claims[-1] += np.log(_HEAD_START * len(apart))
    chosen, standing = claims.softmax(0).split([len(apart), 1])
    trust = count / (count + _WORDS_WORTH)
    # Words that the examples contradict may come to count against a film.
    words = 1 - trust * float((1 - standing) * (1 - of_words.clamp(-0.5, 0)))
    pull = trust * _PULL * chosen * apart
    # What is added is 0 halfway between the examples and what they are set against.
    halfway = (against[:-1] + apart / 2) * spread[:-1] + mean[:-1]
    signs = pull / spread[:-1]
    return LinearProbe(words, signs, -float(signs @ halfway))


def _regress(x: np.ndarray, start: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Logistic weights under a standard normal prior, and the log of the evidence for these columns."""
    counts = min(y.sum(), (~y).sum()) / np.where(y, y.sum(), (~y).sum())

    def cost(w: np.ndarray) -> tuple[float, np.ndarray]:
        z = start + x @ w
        return counts @ (np.logaddexp(0, z) - y * z) + w @ w / 2, x.T @ (counts * (special.expit(z) - y)) + w

    best = optimize.minimize(cost, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B")
    chance = special.expit(start + x @ best.x)
    curvature = np.eye(len(y)) + (counts * chance * (1 - chance))[:, None] * (x @ x.T)
    return best.x, -best.fun - np.linalg.slogdet(curvature)[1] / 2


def _against_negatives(
    probe: LinearProbe, logits: Tensor, features: Tensor, having: Tensor, whitened: Tensor
) -> LinearProbe:
    """Add what the features say, as far as they part the examples better than the words and signs do."""
    basis, centre, middle = _FEATURES * whitened, features.mean(0), float(logits.mean())
    columns = [_RESCALE * (logits - middle), torch.full_like(logits, _LEVEL), (features - centre) @ basis]
    x, start, y = torch.column_stack(columns).double().numpy(), logits.numpy(), having.numpy()
    (without, against), (fitted, evidence) = _regress(x[:, :2], start, y), _regress(x, start, y)
    believed = special.expit(evidence - against)
    rescale, level = (1 - believed) * without + believed * fitted[:2]
    weights, gain = basis @ torch.tensor(believed * fitted[2:]).float(), float(1 + _RESCALE * rescale)
    level = gain * probe.level + _LEVEL * level - (gain - 1) * middle - float(centre @ weights)
    return LinearProbe(gain * probe.words, gain * probe.signs, float(level), weights)


def fit_probe(
    examples: Sequence[Example],
    described: Callable[[FilmMaps, Calibration], Match],
    references: FilmMaps,
    calibration: Calibration,
    encoder: str,
    whitened: Tensor,
) -> LinearProbe:
    """`whitened` is the basis that this `encoder`'s features are compared in."""
    by_model = defaultdict(list)
    for each in examples:
        by_model[each.encoder, each.calibration.offset.numpy().tobytes()].append(each)
    examples = [each for alike in by_model.values() for each in alike]
    logits = torch.cat(
        [
            score_logits(described(FilmMaps.joined([each.maps for each in alike]), alike[0].calibration))
            for alike in by_model.values()
        ]
    )
    profiles = torch.stack([each.profile for each in examples])
    having = torch.tensor([each.having for each in examples])
    usual = [profile(references, calibration), score_logits(described(references, calibration))]
    probe = _from_signs(logits, profiles, having, torch.column_stack(usual))
    own = torch.tensor([each.encoder == encoder for each in examples])
    if len(having[own].unique()) < 2 or not whitened.numel():
        return probe
    features = torch.cat([each.maps.features for each in examples if each.encoder == encoder])
    so_far = probe.logits(logits[own], profiles[own], features)
    return _against_negatives(probe, so_far, features, having[own], whitened)
