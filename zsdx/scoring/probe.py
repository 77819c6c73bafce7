"""A linear probe on a few example films: what they add to a description.

Confirmed films alone can only say which signs stand out on them. Whatever else they share may be
their hospital's and not their disease's, so the backbone's features count only against negatives.
The constants were chosen on the validation films.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import torch
from scipy import optimize, special
from torch import Tensor

from zsdx.language.mention import Place
from zsdx.scoring.combine import Match
from zsdx.scoring.evidence import Calibration
from zsdx.scoring.examples import Example
from zsdx.scoring.maps import FilmMaps, to_peak, total
from zsdx.signs import Vocabulary
from zsdx.vision.attention import pool

_WORDS_WORTH = 4  # examples
_STRENGTH, _SHARPNESS, _WORDS_PRIOR, _LEAST_SPREAD = 3.5, 2.0, 3.0, 0.7
_FEATURES, _RESCALE, _BIAS = 40**0.5, 0.15, 2.0  # prior standard deviations


# The same films meet every refined disease, and each of its edits.
_MEASURED: WeakKeyDictionary[FilmMaps, Tensor] = WeakKeyDictionary()


def _measures(maps: FilmMaps, vocabulary: Vocabulary) -> Tensor:
    # A sign that was never checked on real films may be raised by a machine's grain alone.
    checked = maps.signs[:, vocabulary.checked]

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


def profile(maps: FilmMaps, calibration: Calibration, vocabulary: Vocabulary) -> Tensor:
    """Each checked sign's log-odds: anywhere, by extent, on the clearer side, and in four regions."""
    if maps not in _MEASURED:
        _MEASURED[maps] = _measures(maps, vocabulary)
    checked = vocabulary.checked
    return (_MEASURED[maps] * calibration.scale[checked] + calibration.offset[checked]).flatten(1)


def score_logits(match: Match) -> Tensor:
    return torch.logit(match.score.double(), 1e-7).float()


@dataclass(frozen=True)
class LinearProbe:
    """A disease's log-odds, from its description's and from a film's profile and features."""

    vocabulary: Vocabulary
    words: float
    signs: Tensor
    bias: float
    features: Tensor | None = None

    def logits(self, described: Tensor, profiles: Tensor, features: Tensor) -> Tensor:
        logits = self.words * described + profiles @ self.signs + self.bias
        return logits if self.features is None else logits + features @ self.features

    def apply(self, match: Match, maps: FilmMaps, calibration: Calibration) -> Match:
        before = score_logits(match)
        after = self.logits(before, profile(maps, calibration, self.vocabulary), maps.features)
        return replace(match, score=after.sigmoid(), fit=match.fit + after - before)

    @property
    def _by_sign(self) -> Tensor:
        return self.signs.view(-1, len(self.vocabulary.checked)).sum(0).clamp_min(0)

    def leans_on(self) -> list[str]:
        most = self._by_sign.topk(min(3, len(self._by_sign)))
        least = max(float(most.values[0]) / 3, 0.03)
        names = [self.vocabulary.names[index] for index in self.vocabulary.checked]
        return [names[index] for weight, index in zip(*most, strict=True) if weight > least]

    def saliency(self, maps: FilmMaps) -> Tensor:
        """Where the signs that it leans on show, weighted as they count beside the words."""
        heat = torch.einsum("fshw,s->fhw", maps.signs[:, self.vocabulary.checked].sigmoid(), self._by_sign)
        return to_peak(heat * maps.chest) * self._by_sign.sum()


def _from_signs(
    vocabulary: Vocabulary, logits: Tensor, profiles: Tensor, having: Tensor, usual: Tensor
) -> LinearProbe:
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
    claims = torch.cat([apart.abs(), of_words]) * count**0.5 * _SHARPNESS
    claims[-1] += np.log(_WORDS_PRIOR * len(apart))
    chosen, standing = claims.softmax(0).split([len(apart), 1])
    trust = count / (count + _WORDS_WORTH)
    # Words that the examples contradict may come to count against a film.
    words = 1 - trust * float((1 - standing) * (1 - of_words.clamp(-0.5, 0)))
    pull = trust * _STRENGTH * chosen * apart
    # What is added is 0 halfway between the examples and what they are set against.
    halfway = (against[:-1] + apart / 2) * spread[:-1] + mean[:-1]
    signs = pull / spread[:-1]
    return LinearProbe(vocabulary, words, signs, -float(signs @ halfway))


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
    probe: LinearProbe, logits: Tensor, features: Tensor, having: Tensor, whitening: Tensor
) -> LinearProbe:
    """Add what the features say, as far as they part the examples better than the words and signs do."""
    basis, centre, middle = _FEATURES * whitening, features.mean(0), float(logits.mean())
    columns = [_RESCALE * (logits - middle), torch.full_like(logits, _BIAS), (features - centre) @ basis]
    x, start, y = torch.column_stack(columns).double().numpy(), logits.numpy(), having.numpy()
    (without, against), (fitted, evidence) = _regress(x[:, :2], start, y), _regress(x, start, y)
    believed = special.expit(evidence - against)
    rescale, bias = (1 - believed) * without + believed * fitted[:2]
    weights, gain = basis @ torch.tensor(believed * fitted[2:]).float(), float(1 + _RESCALE * rescale)
    bias = gain * probe.bias + _BIAS * bias - (gain - 1) * middle - float(centre @ weights)
    return LinearProbe(probe.vocabulary, gain * probe.words, gain * probe.signs, float(bias), weights)


def fit_probe(
    examples: Sequence[Example],
    described: Callable[[FilmMaps, Calibration], Match],
    vocabulary: Vocabulary,
    references: FilmMaps,
    calibration: Calibration,
    encoder: str,
    whitening: Tensor,
) -> LinearProbe:
    """The last five are the scoring model's. `whitening` is the basis that its features are compared in."""
    usual = profile(references, calibration, vocabulary)
    usual_maps = references.signs.mean(0)

    def measure(alike: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """The description's logit and the profile, for examples that one model saw."""
        translated = [each.translated(vocabulary.map_names, usual_maps, calibration) for each in alike]
        maps, own = FilmMaps.joined([each.maps for each in translated]), translated[0].calibration
        mapped = torch.tensor([vocabulary.names[index] in alike[0].map_names for index in vocabulary.checked])
        # A sign that their model did not map neither stands out on them nor is lacking.
        known = mapped.repeat(usual.shape[1] // len(mapped))
        return score_logits(described(maps, own)), profile(maps, own, vocabulary).where(known, usual.mean(0))

    by_model = defaultdict(list)
    for each in examples:
        by_model[each.encoder, each.map_names, each.calibration.offset.numpy().tobytes()].append(each)
    examples = [each for alike in by_model.values() for each in alike]
    logits, profiles = map(torch.cat, zip(*map(measure, by_model.values()), strict=True))
    having = torch.tensor([each.having for each in examples])
    usual_logits = score_logits(described(references, calibration))
    probe = _from_signs(vocabulary, logits, profiles, having, torch.column_stack([usual, usual_logits]))
    same_encoder = torch.tensor([each.encoder == encoder for each in examples])
    if len(having[same_encoder].unique()) < 2 or not whitening.numel():
        return probe
    features = torch.cat([each.maps.features for each in examples if each.encoder == encoder])
    so_far = probe.logits(logits[same_encoder], profiles[same_encoder], features)
    return _against_negatives(probe, so_far, features, having[same_encoder], whitening)
