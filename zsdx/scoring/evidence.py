"""One clause against films: is its sign there, and does it lie as the clause says?"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from zsdx.language.clause import Clause
from zsdx.scoring import pattern
from zsdx.scoring.maps import FilmMaps, to_peak, total
from zsdx.signs import ABNORMAL, Vocabulary
from zsdx.vision.attention import in_wall, pool

# "Mainly low and peripheral" still lets this much count from elsewhere.
_STRAY_ZONE, _STRAY_DEPTH = 0.015, 0.2
# In log-odds: on a sick film most signs rise a little, and that is no contradiction.
DOUBT = 1.0
_SIDES = ("left", "right")
_MISPLACED = 0.4  # how much a sign loses for lying mostly elsewhere, or in another spread
# A sign is large if it covers this share of one side above this height.
_LARGE, _BASE = 0.15, 0.72
# Pooling dilutes a lesion's own log-odds by about this much.
_ONE_LESION = 2.0


@dataclass(frozen=True)
class Calibration:
    """Per sign, the line that turns pooled evidence into log-odds."""

    scale: Tensor
    offset: Tensor


@dataclass(frozen=True)
class Evidence:
    """Per film."""

    logits: Tensor
    """Log-odds that the sign shows in the clause's place."""
    anywhere: Tensor
    """Log-odds that it shows at all."""
    pattern: Tensor
    """How well its spread fits the place, whatever its amount: above 0 fits, below 0 does not."""
    attention: Tensor
    """Where it shows, with 1 at its strongest patch."""


def _large(maps: FilmMaps, logits: Tensor) -> Tensor:
    """The log-odds that a sign is large: that it covers much of one lung, above the base."""
    above = maps.chest * torch.sigmoid((_BASE - maps.height) * 22)
    covered = [total(logits.sigmoid() * above * (s := maps.side(side))) / total(above * s) for side in _SIDES]
    return 4 * torch.log(torch.maximum(*covered) / _LARGE + 1e-6)


def find(
    maps: FilmMaps, calibration: Calibration, vocabulary: Vocabulary, blend: Tensor, clause: Clause
) -> Evidence:
    """The evidence for a clause, whose embedding is this `blend` of the signs' anchors."""
    # A class that the user trained has no part along the signs, and so is sought like any abnormality.
    of_signs = blend[: len(vocabulary)].round(decimals=2)
    place, absent, sign = clause.place, clause.polarity == "absent", vocabulary.signs[int(of_signs.argmax())]
    patches = torch.einsum("fshw,s->fhw", maps.signs, blend)
    area = maps.chest.clamp_min(float(of_signs @ in_wall(vocabulary)))
    scale, offset = blend @ calibration.scale, blend @ calibration.offset
    anywhere = scale * pool(patches, area) + offset
    zone, depth = maps.zone(place), maps.depth(place)
    region = zone * depth if absent else zone.clamp_min(_STRAY_ZONE) * depth.clamp_min(_STRAY_DEPTH)
    widespread = sign.form == "shadow" and not absent and (place.side == "both" or place.spread == "diffuse")

    def within(side: Tensor) -> Tensor:
        if widespread:  # one hot patch is not enough: more of the lung counts for more
            lung = maps.lung * side
            return scale * total(patches * lung) / total(lung) + offset
        # A part holds less evidence than the whole, and is not marked down for being a part.
        size = 0 if absent else torch.log(total(maps.lung * region * side) / total(maps.lung))
        return torch.minimum(anywhere, scale * (pool(patches, area * region * side) - size) + offset)

    side = maps.side(place.side) if place.side in _SIDES else torch.ones(1)
    if place.side == "one" or (place.side == "both" and not absent):
        less, more = torch.stack([within(maps.side(each)) for each in _SIDES]).aminmax(dim=0)
        if absent:  # "the other lung is clear"
            logits = less
        elif place.side == "both":
            logits = 0.75 * less + 0.25 * more
        else:  # there on one side, and not plainly there on the other
            logits = torch.logit(more.sigmoid() * torch.sigmoid(DOUBT - less), 1e-6)
    else:
        logits = within(side)
    shown = torch.sigmoid(patches) * area
    of_place = pattern.place_logits(maps, shown, place, sign.form == "lump")
    if not absent:
        # "Patchy" is said of one patch as well as of many, but "multiple masses" is a count.
        counted = place.spread != "multiple" or sign.form == "lump"
        for word in filter(of_place.__contains__, ("zone", "spread") if counted else ("zone",)):
            logits = logits + _MISPLACED * F.logsigmoid(of_place[word] + DOUBT)
    if clause.size != "any":
        large = (
            _large(maps, scale * (patches - _ONE_LESION) + offset + torch.log(side))
            if sign.regional
            else anywhere - 1.5
        )
        of_place["size"] = large if clause.size == "large" else -large
        # A film with more than "a small effusion" still shows one.
        logits = torch.minimum(logits, large) if clause.size == "large" else logits
    fit = sum(map(pattern.log_likelihood_ratio, of_place.values()), torch.zeros_like(logits))
    return Evidence(logits, anywhere, fit, to_peak(shown * region * side))


def sign_logits(maps: FilmMaps, calibration: Calibration, vocabulary: Vocabulary) -> Tensor:
    """The log-odds of every sign, anywhere on each film."""
    areas = torch.maximum(maps.chest[:, None], in_wall(vocabulary)[:, None, None])
    signs = slice(len(vocabulary))
    return calibration.scale[signs] * pool(maps.signs[:, signs], areas) + calibration.offset[signs]


def strongest(logits: Tensor, vocabulary: Vocabulary) -> Tensor:
    """Of those, each film's plainest checked sign: what a description ought to explain."""
    return logits[:, [sign.checked and sign.name != ABNORMAL for sign in vocabulary]].amax(1)
