"""What the page and the PDF both say, written once."""

from zsdx.library import entry_for
from zsdx.scoring.reading import Part, Reading

DISCLAIMER = "For research and decision support. Not a cleared medical device."
NUMBERS = (
    "Score: how strongly the film shows the description, from 0 to 1. It is not the chance of the disease. "
    "Differential: how well the pattern fits, as a share among these rows. "
    "Above normal: the share of normal reference films that score lower."
)
HEAT = (
    "Every heatmap has the same scale, and its brightest point equals the score, so a clear film stays dark."
)
LIMITS = (
    "The model was trained on adults' frontal films from one hospital. It sees only the signs that it was "
    "trained on, and a low score does not exclude a disease."
)
SCORE_COLUMNS = ("Disease", "Score", "Differential", "Above normal")
PART_COLUMNS = ("Clause", "Understood as", "Sign shown", "Effect on score")


def score_rows(reading: Reading) -> list[tuple[str, str, str, str]]:
    """The diseases by score, then the differential's reference rows."""
    rows = [
        (
            name,
            f"{score:.2f}",
            f"{reading.differential[name]:.0%}",
            "" if reading.diseases[name].is_of_absence else f"{reading.above_normal[name]:.0%}",
        )
        for name, score in reading.scores.items()
    ]
    return rows + [
        (name, "", f"{share:.0%}", "")
        for name, share in reading.differential.items()
        if name not in reading.scores
    ]


def part_row(part: Part) -> tuple[str, str, str, str]:
    shown = "" if part.shown is None else f"{part.shown:.2f}"
    effect = "" if part.effect is None else f"{round(part.effect, 2) + 0:+.2f}"
    return part.clause.text, part.clause.understood(), shown, effect


def heat_title(reading: Reading, name: str) -> str:
    against = " (map: signs against)" if reading.diseases[name].is_of_absence else ""
    return f"{name}: {reading.scores[name]:.2f}{against}"


def standing(reading: Reading, name: str) -> str:
    """Whether the disease was trained on, and any caution that goes with it."""
    entry = entry_for(name, reading.diseases[name].description)
    return f"{entry.standing}. {entry.caution}".strip()
