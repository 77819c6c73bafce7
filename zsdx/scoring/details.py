"""A closer look at one disease on one film: its heatmap, each clause's part, and where it lies."""

from dataclasses import dataclass

import torch

from zsdx.language.clause import Disease
from zsdx.scoring.combine import Found, combine, heat
from zsdx.scoring.grids import Grids
from zsdx.scoring.reading import Part
from zsdx.signs import INDEX, SIGNS
from zsdx.vision.encoder import SeenFilm
from zsdx.vision.framing import Floats

VISIBLE = 0.35
"""From this score up, a heatmap shows plainly and its place is put into words."""
_ZONES = {"upper": (-9, 0.35), "middle": (0.35, 0.63), "lower": (0.63, 9)}
_COUNTS, _UNEVEN = 0.1, 1.6


@dataclass(frozen=True)
class Look:
    seen: SeenFilm
    grids: Grids
    disease: Disease
    found: Found


def heatmap(look: Look) -> Floats:
    return look.seen.on_film(heat(look.found)[0].numpy())


def parts(look: Look) -> tuple[Part, ...]:
    score, used = combine(look.found).score, {}
    for index, (clause, evidence) in enumerate(look.found):
        others = [*look.found[:index], *look.found[index + 1 :]]
        # Without its one present sign, a description would turn into a description of absence.
        comparable = others and (
            clause.polarity == "absent" or any(c.polarity == "present" for c, _ in others)
        )
        shown = float(evidence.odds.sigmoid())
        effect = float(score - combine(others).score) if comparable else None
        used[clause] = Part(clause, shown, effect, look.seen.on_film(shown * evidence.attention[0].numpy()))
    return tuple(used.get(clause, Part(clause)) for clause in look.disease.clauses)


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
        words = ", and ".join(
            f"throughout the {side} lung"
            if len(zones[side]) == 3
            else f"{side} {listed} zone{'s' * (len(zones[side]) > 1)}"
            for side, listed in named.items()
        )
    less, more = sorted(shares, key=lambda side: sum(shares[side]))
    uneven = len(named) == 2 and sum(shares[more]) > _UNEVEN * sum(shares[less])
    return f"{words}, {more} more than {less}" if uneven else words


def place(look: Look) -> str:
    """Where the evidence lies. Empty if there is little, or its signs, like the heart, have no zone."""
    regional = [
        (clause, evidence)
        for clause, evidence in look.found
        if clause.polarity != "absent" and SIGNS[INDEX[clause.sign]].regional
    ]
    regional = [pair for pair in regional if pair[0].polarity == "present"] or regional
    if not regional or combine(look.found).score < VISIBLE or (glow := heat(regional)).max() < VISIBLE:
        return ""
    mass, height = glow**2 / (glow**2).sum(), look.grids.height
    zones = torch.stack([(height > top) & (height <= bottom) for top, bottom in _ZONES.values()])
    return in_words(
        {side: (mass * zones * look.grids.side(side)).sum((1, 2, 3)).tolist() for side in ("right", "left")}
    )
