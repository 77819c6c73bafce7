"""What goes with the numbers in the table, the CSV and the JSON, so that all three say the same."""

from collections.abc import Collection, Iterable
from typing import Any

from zsdx.language.clause import Disease
from zsdx.reports import wording
from zsdx.scoring.examples import examples_of
from zsdx.scoring.reading import Reading


def notes(reading: Reading) -> list[str]:
    """What stands out about this film."""
    return [*(f"{alert}." for alert in reading.alerts), *wording.unexplained(reading), *reading.notes]


def caution_lines(diseases: Iterable[Disease]) -> list[str]:
    return [
        f"{disease.name}: {' '.join(said)}" for disease in diseases if (said := wording.cautions(disease))
    ]


def limits(reading: Reading) -> list[str]:
    """Those that bear on this film, then each disease's cautions."""
    return [*wording.reminders(reading), *caution_lines(reading.diseases.values())]


def _example_counts(disease: Disease) -> dict[str, int]:
    having = [example.having for example in examples_of(disease)]
    return {"confirmed": having.count(True), "negatives": having.count(False)}


def to_json(diseases: Collection[Disease], adaptation: str) -> dict[str, Any]:
    """A disease with no examples, or no cautions, is not listed there."""
    return {
        "adaptation": adaptation or None,
        "examples": {each.name: _example_counts(each) for each in diseases if examples_of(each)},
        "cautions": {each.name: said for each in diseases if (said := wording.cautions(each))},
    }
