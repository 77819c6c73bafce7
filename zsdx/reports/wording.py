"""What the page, the PDF and the DICOM report all say, written once."""

from collections.abc import Sequence
from dataclasses import dataclass

from zsdx.language.clause import Disease
from zsdx.library import shipped_as
from zsdx.scoring.classes import TrainedClass
from zsdx.scoring.examples import Refined, unrefined
from zsdx.scoring.reading import NORMAL, Part, Reading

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
# From this score up, a disease is said to show.
SHOWN = 0.5


@dataclass(frozen=True)
class Opinion:
    """What the clinician makes of one film."""

    impression: str = ""
    agrees: bool | None = None

    @property
    def verdict(self) -> str:
        if self.agrees is None:
            return "Agreement with the model not stated" if self.impression.strip() else "Not reviewed"
        return "Agrees with the model" if self.agrees else "Disagrees with the model"


def best_fit(reading: Reading) -> str:
    return next(iter(reading.differential))


def refined_by(disease: Disease) -> str:
    """Such as "3 confirmed films". Empty for a disease that has no examples."""
    return disease.counted() if isinstance(disease, Refined) else ""


def gaps(disease: Disease) -> list[str]:
    """Where its score does not follow its words: signs that cannot be seen, and words that may be misread."""
    said = []
    if disease.unseen:
        said.append(f"The score leaves out what the model cannot assess: {', '.join(disease.unseen)}.")
    if disease.doubtful:
        readings = (f'"{clause.text}" as {clause.meaning().lower()}' for clause in disease.doubtful)
        said.append(f"Doubtful, so check it: the model read {', and '.join(readings)}.")
    return said


def _finding(reading: Reading, name: str) -> str:
    disease = reading.diseases[name]
    remarks = [f"score {reading.scores[name]:.2f}"]
    if refined_by(disease):
        remarks.append("refined by examples")
    if disease.unseen:
        remarks.append(f"cannot assess {' or '.join(disease.unseen)}")
    if disease.doubtful:
        remarks.append("doubtful wording")
    return ", ".join(filter(None, [f"{name} ({', '.join(remarks)})", reading.places[name]]))


def findings(reading: Reading) -> list[str]:
    """The reading in a few sentences: the best fit, then whatever else shows."""
    best = best_fit(reading)
    if best in reading.scores:
        first = f"Best fit: {_finding(reading, best)}."
    elif best.startswith(NORMAL):
        first = "Best fit: a normal film."
    else:
        first = "The film looks abnormal, but none of these descriptions fits it."
    others = [
        _finding(reading, name)
        for name, score in reading.scores.items()
        if score >= SHOWN and name != best and not reading.diseases[name].is_of_absence
    ]
    more = f"; and {len(others) - 3} more" if len(others) > 3 else ""
    return [first, f"Also shown: {'; '.join(others[:3])}{more}."] if others else [first]


def unexplained(reading: Reading) -> list[str]:
    return [f"No description explains: {reading.unexplained.lower()}."] if reading.unexplained else []


def adaptation(reading: Reading) -> list[str]:
    return [f"The model was {reading.adaptation}."] if reading.adaptation else []


def refinements(reading: Reading) -> list[str]:
    return [
        f"{name} was refined by {examples}."
        for name, disease in reading.diseases.items()
        if (examples := refined_by(disease))
    ]


def provenance(reading: Reading) -> list[str]:
    """What made the scores, besides the words."""
    return [f"Scored by model {reading.model_version}.", *refinements(reading)]


def is_seen(description: str) -> bool:
    shipped = shipped_as(description)
    return bool(shipped and shipped.seen)


def _asks_about_the_heart(disease: Disease) -> bool:
    return any(clause.sign == "enlarged heart" for clause in disease.clauses)


def reminders(reading: Reading) -> list[str]:
    """The limits that bear on this very film."""
    said, view, best = unexplained(reading), reading.film.view, best_fit(reading)
    if view != "PA" and any(
        part.clause.sign == "enlarged heart" and (part.shown or 0) >= SHOWN
        for name, disease in reading.diseases.items()
        if _asks_about_the_heart(disease)
        for part in reading.parts[name]
    ):
        said.append(f"{'This is' if view == 'AP' else 'This may be'} an AP film, which enlarges the heart.")
    clear = reading.diseases[best].is_of_absence if best in reading.diseases else best.startswith(NORMAL)
    new = [n for n, d in reading.diseases.items() if not (is_seen(d.description) or d.is_of_absence)]
    if clear and new:
        said.append(
            f"A clear film does not exclude {' or '.join(filter(None, [', '.join(new[:-1]), new[-1]]))}."
        )
    return said + adaptation(reading)


def caveats(reading: Reading) -> list[str]:
    """What stands beside the scores on a page: each description's gaps, then the film's reminders."""
    lines = [f"{name}: {' '.join(said)}" for name, each in reading.diseases.items() if (said := gaps(each))]
    return [*lines, *reminders(reading)]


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


def score_table(reading: Reading) -> tuple[Sequence[str], Sequence[Sequence[str]]]:
    """The scores' columns and rows, with one more column if examples refined any of them."""
    examples = {name: refined_by(disease) for name, disease in reading.diseases.items()}
    if not any(examples.values()):
        return SCORE_COLUMNS, score_rows(reading)
    return (*SCORE_COLUMNS, "Refined by"), [(*row, examples.get(row[0], "")) for row in score_rows(reading)]


def part_row(part: Part) -> tuple[str, str, str, str]:
    shown = "" if part.shown is None else f"{part.shown:.2f}"
    effect = "" if part.effect is None else f"{round(part.effect, 2) + 0:+.2f}"
    return part.clause.text, part.clause.understood(), shown, effect


def part_title(part: Part) -> str:
    against = " (against)" if part.clause.polarity == "absent" else ""
    return f"{part.clause.sign.capitalize()}: {part.shown:.2f}{against}"


def heat_title(reading: Reading, name: str) -> str:
    against = " (map: signs against)" if reading.diseases[name].is_of_absence else ""
    return f"{name}: {reading.scores[name]:.2f}{against}"


def leading(reading: Reading) -> str:
    """The disease whose heatmap is shown first: the best fit among those that describe a sign."""
    named = [name for name in reading.differential if name in reading.diseases]
    return min(named, key=lambda name: reading.diseases[name].is_of_absence)


def kind(description: str) -> str:
    return "Seen in training" if is_seen(description) else "Described only"


def caution(disease: Disease) -> str:
    shipped = shipped_as(disease.description)
    return disease.caution or (shipped.caution if shipped else "")


def cautions(disease: Disease) -> list[str]:
    """What a reader must know before trusting any score of this disease."""
    return [*gaps(disease), *filter(None, [caution(disease)])]


def standing(disease: Disease) -> str:
    """Whether the disease was trained on, and any caution that goes with it."""
    if isinstance(unrefined(disease), TrainedClass):
        return "Trained on your own films."
    said = kind(disease.description)
    if isinstance(disease, Refined):
        said = f"{said.removesuffix(' only')}, and refined by {disease.counted()}"
    return " ".join([f"{said}.", *cautions(disease)])
