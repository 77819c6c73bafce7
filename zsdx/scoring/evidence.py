"""One clause against films: is its sign there, and does it lie as the clause says?"""

from dataclasses import dataclass

import torch
from torch import Tensor

from zsdx.language.clause import Place
from zsdx.scoring.grids import Grids
from zsdx.signs import ABNORMAL, SIGNS
from zsdx.vision.attention import IN_WALL, pool

# "Mainly low and peripheral" still lets this much count from elsewhere.
_STRAY_ZONE, _STRAY_DEPTH = 0.015, 0.2
# In log-odds: on a sick film most signs rise a little, and that is no contradiction.
DOUBT = 1.0


@dataclass(frozen=True)
class Calibration:
    """Per sign, the line that turns pooled evidence into log-odds."""

    scale: Tensor
    offset: Tensor


@dataclass(frozen=True)
class Evidence:
    """Per film."""

    odds: Tensor
    """Log-odds that the sign shows in the clause's place."""
    anywhere: Tensor
    """Log-odds that it shows at all."""
    pattern: Tensor
    """How well its spread fits the place, whatever its amount: above 0 fits, below 0 does not."""
    attention: Tensor
    """Where it shows, with 1 at its strongest patch."""


def _total(values: Tensor) -> Tensor:
    return values.sum(dim=(1, 2)) + 1e-9


def to_peak(maps: Tensor) -> Tensor:
    return maps / maps.amax(dim=(1, 2), keepdim=True).clamp_min(1e-30)


def _pattern(grids: Grids, shown: Tensor, place: Place) -> tuple[Tensor, Tensor]:
    """The fit of a map to the whole place, and to its spread alone."""
    shown = to_peak(shown) ** 2  # the faint halo around a lesion is not its extent
    left = _total(shown * grids.side("left")) / _total(shown)
    lopsided = (2 * left - 1).abs()
    fit = {
        "any": 0 * left,
        "left": 4 * (left - 0.6),
        "right": 4 * (0.4 - left),
        "both": 3 * (0.62 - lopsided),
        "one": 3 * (lopsided - 0.62),
    }[place.side]
    for region in (grids.zone(place), grids.depth(place)):
        # Against the share that it would have if it were spread evenly through the lungs.
        share, even = _total(shown * region) / _total(shown), _total(grids.lung * region) / _total(grids.lung)
        fit = fit + torch.log((share + 0.1) / (even + 0.1))
    extent = torch.log(_total(shown) / _total(grids.lung))
    spread = {
        "any": 0 * extent,
        "focal": -1.5 - extent,
        "multiple": 0.5 * (extent + 1.9),
        "diffuse": extent + 1.0,
    }[place.spread].clamp(-1.5, 0.6)
    return fit + spread, spread


def find(
    grids: Grids, calibration: Calibration, blend: Tensor, place: Place, absent: bool = False
) -> Evidence:
    """The evidence for an embedding, given as its `blend` of the signs' anchors."""
    logits = torch.einsum("fshw,s->fhw", grids.signs, blend)
    area = grids.chest.clamp_min(float(blend @ IN_WALL))
    scale, offset = blend @ calibration.scale, blend @ calibration.offset
    region = grids.zone(place) * grids.depth(place)
    if not absent:
        region = grids.zone(place).clamp_min(_STRAY_ZONE) * grids.depth(place).clamp_min(_STRAY_DEPTH)
    anywhere = scale * pool(logits, area) + offset

    def within(part: Tensor) -> Tensor:
        # A part holds less evidence than the whole, and is not marked down for being a part.
        size = 0 if absent else torch.log(_total(grids.lung * part) / _total(grids.lung))
        return torch.minimum(anywhere, scale * (pool(logits, area * part) - size) + offset)

    shown = torch.sigmoid(logits) * area
    pattern, spread = _pattern(grids, shown, place)
    if place.side in ("left", "right"):
        region = region * grids.side(place.side)
    if place.side == "one" or (place.side == "both" and not absent):
        sides = torch.stack([within(region * grids.side(side)) for side in ("left", "right")])
        less, more = sides.aminmax(dim=0)
        if absent:  # "the other lung is clear"
            odds = less
        elif place.side == "both":
            odds = 0.75 * less + 0.25 * more
        else:  # there on one side, and not plainly there on the other
            odds = torch.logit(more.sigmoid() * torch.sigmoid(DOUBT - less), 1e-6)
    else:
        odds = within(region)
    if not absent:
        odds = odds + 0.5 * spread.clamp_max(0)
    return Evidence(odds, anywhere, pattern, to_peak(shown * region))


def strongest(grids: Grids, calibration: Calibration) -> Tensor:
    """The log-odds of each film's plainest checked sign: what a description ought to explain."""
    odds = calibration.scale * pool(grids.signs, grids.chest[:, None]) + calibration.offset
    return odds[:, [sign.checked and sign.name != ABNORMAL for sign in SIGNS]].amax(1)
