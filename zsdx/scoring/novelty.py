"""Abnormal films that no description explains: the first trace of a disease that nobody has described."""

from collections.abc import Sequence

import torch
from torch import Tensor

from zsdx.scoring.maps import FilmMaps, total
from zsdx.scoring.pattern import one_sided
from zsdx.signs import ABNORMAL, Vocabulary

# In log-odds. On the validation films, it flags about a tenth of those whose diseases were asked about.
_MARGIN = 0.75


def _specific(vocabulary: Vocabulary) -> list[int]:
    """Vague signs rise with every other, so they could never be explained."""
    return [index for index in vocabulary.checked if not vocabulary.signs[index].vague]


def novelty(logits: Tensor, scores: Sequence[Tensor], vocabulary: Vocabulary) -> Tensor:
    """Above 0 if a film is abnormal, and its plainest sign outdoes every description's score."""
    best = torch.logit(torch.stack([torch.full((len(logits),), 0.5), *scores]).amax(0), 1e-6)
    plainest = logits[:, _specific(vocabulary)].amax(1)
    return torch.minimum(plainest - best - _MARGIN, logits[:, vocabulary.index(ABNORMAL)])


def plainest_in_words(logits: Tensor, maps: FilmMaps, vocabulary: Vocabulary) -> list[str]:
    """What each film shows most, as the start of a description. Films are grouped by it."""
    shadow = maps.signs[:, vocabulary.index(vocabulary.opacity)].sigmoid() ** 2 * maps.chest
    lopsided = one_sided(maps, shadow / total(shadow)[:, None, None]) > 0
    specific = _specific(vocabulary)
    signs = [vocabulary.signs[specific[index]] for index in logits[:, specific].argmax(1).tolist()]
    # The model hardly tells one shadow from another, but it does tell where they lie.
    return [
        f"Opacity in {'one lung' if one else 'both lungs'}"
        if sign.form == "shadow"
        else sign.name.capitalize()
        for sign, one in zip(signs, lopsided.tolist(), strict=True)
    ]
