"""Whether a sign is laid out as a clause says, however much or little of it there is.

Each word is given the log-odds that it is true of a map. The curves for one lung or both, for depth
and for a shadow's focus are rounded from logistic fits to radiologists' boxes on the validation
films. The rest were set by reasoning.
"""

import torch
from torch import Tensor

from zsdx.language.mention import Place
from zsdx.scoring.maps import FilmMaps, to_peak, total

# The heights, from the apex (0) to the base (1), between which the middle of a map should lie.
_MIDDLES = {
    "upper": (-9, 0.47),
    "middle": (0.35, 0.65),
    "lower": (0.62, 9),
    "upper and middle": (-9, 0.58),
    "middle and lower": (0.48, 9),
}
# The reach of one focus, as a share of the frame.
_LOBE, _LUMP = 0.22, 0.12
# A textbook gives the usual film, so this share of films go against each of its words.
_EXCEPTIONS = 0.1


def _in_one_focus(mass: Tensor, reach: float) -> Tensor:
    steps = torch.arange(mass.shape[1]) / mass.shape[1]
    near = torch.exp(-(((steps[:, None] - steps) / reach) ** 4))
    return (near @ mass @ near).amax(dim=(1, 2))


def one_sided(maps: FilmMaps, mass: Tensor) -> Tensor:
    """Above 0 for a map, which sums to 1, that lies in one lung and not in both."""
    return (2 * total(mass * maps.side("left")) - 1).abs() - 0.65


def place_logits(maps: FilmMaps, shown: Tensor, place: Place, lump: bool) -> dict[str, Tensor]:
    """For each part of the place that is stated, the log-odds that it is true of each film's map."""
    shown = to_peak(shown) ** 2  # the faint halo around a lesion is not its extent
    mass, logits = shown / total(shown)[:, None, None], {}
    if place.side in ("left", "right"):
        logits["side"] = 8 * (total(mass * maps.side(place.side)) - 0.5)
        # The other lung has no say in where this one's shadow lies.
        mass = mass * maps.side(place.side)
        mass = mass / total(mass)[:, None, None]
    elif place.side != "any":
        logits["side"] = (4.6 if place.side == "one" else -4.6) * one_sided(maps, mass)
    if place.zone != "any":
        (top, bottom), middle = _MIDDLES[place.zone], total(mass * maps.height)
        logits["zone"] = 15 * torch.minimum(middle - top, bottom - middle)
    if place.depth != "any":
        logits["depth"] = 9.5 * (total(mass * maps.depth(place)) - 0.5)
    if place.spread == "diffuse":
        logits["spread"] = 2 * (torch.log(total(shown) / total(maps.lung)) + 1.3)
    elif place.spread != "any":
        focus = _in_one_focus(mass, _LUMP if lump else _LOBE)
        logits["spread"] = (9.5 if place.spread == "focal" else -9.5) * (focus - 0.75)
    return logits


def log_likelihood_ratio(logits: Tensor) -> Tensor:
    """The log of how much likelier the film is if the word is the disease's than if it said nothing."""
    return torch.log(2 * (_EXCEPTIONS + (1 - 2 * _EXCEPTIONS) * logits.sigmoid()))
