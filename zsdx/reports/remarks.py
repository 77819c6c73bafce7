"""What goes with a film's numbers in the table, the CSV and the JSON, so that all three say the same."""

from zsdx.language.clause import Disease
from zsdx.reports import wording
from zsdx.scoring.examples import Refined
from zsdx.scoring.reading import Reading


def notes(reading: Reading) -> list[str]:
    """What stands out about this film."""
    return [*(f"{alert}." for alert in reading.alerts), *wording.unexplained(reading), *reading.notes]


def cautions(disease: Disease) -> list[str]:
    """What a reader must know before trusting any score of this disease."""
    return [caution] if (caution := wording.caution(disease)) else []


def cautions_by_name(reading: Reading) -> dict[str, list[str]]:
    return {name: said for name, disease in reading.diseases.items() if (said := cautions(disease))}


def caution_lines(reading: Reading) -> list[str]:
    """The limits that bear on this film, then each disease's cautions."""
    by_name = cautions_by_name(reading)
    return [*wording.reminders(reading), *(f"{name}: {' '.join(said)}" for name, said in by_name.items())]


def refined(reading: Reading) -> dict[str, Refined]:
    """The diseases whose scores come from examples as well as words, by name."""
    return {name: disease for name, disease in reading.diseases.items() if isinstance(disease, Refined)}


def example_lines(reading: Reading) -> list[str]:
    return [f"{name}: refined by {disease.counted()}." for name, disease in refined(reading).items()]
