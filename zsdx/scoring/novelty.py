"""Abnormal films that no description explains: the first trace of a disease that nobody has described."""

from collections.abc import Sequence

import torch
from torch import Tensor

from zsdx.scoring.maps import FilmMaps, total
from zsdx.scoring.pattern import one_sided
from zsdx.signs import ABNORMAL, INDEX, SIGNS

# The vaguest signs rise with every other, so they could never be explained.
_SPECIFIC = [
    i
    for i, sign in enumerate(SIGNS)
    if sign.checked and sign.name not in (ABNORMAL, "lung opacity", "infiltrate")
]
# In log-odds. On the validation films, it flags about a tenth of those whose diseases were asked about.
_MARGIN = 0.75


def novelty(logits: Tensor, scores: Sequence[Tensor]) -> Tensor:
    """Above 0 if a film is abnormal, and its plainest sign outdoes every description's score."""
    best = torch.logit(torch.stack([torch.full((len(logits),), 0.5), *scores]).amax(0), 1e-6)
    return torch.minimum(logits[:, _SPECIFIC].amax(1) - best - _MARGIN, logits[:, INDEX[ABNORMAL]])


def plainest_in_words(logits: Tensor, maps: FilmMaps) -> list[str]:
    """What each film shows most, as the start of a description. Films are grouped by it."""
    shadow = maps.signs[:, INDEX["lung opacity"]].sigmoid() ** 2 * maps.chest
    lopsided = one_sided(maps, shadow / total(shadow)[:, None, None]) > 0
    signs = [SIGNS[_SPECIFIC[index]] for index in logits[:, _SPECIFIC].argmax(1).tolist()]
    # The model hardly tells one shadow from another, but it does tell where they lie.
    return [
        f"Opacity in {'one lung' if one else 'both lungs'}"
        if sign.form == "shadow"
        else sign.name.capitalize()
        for sign, one in zip(signs, lopsided.tolist(), strict=True)
    ]
