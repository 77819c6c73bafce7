"""The shipped model's saved evaluation."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

from zsdx.evaluation.results import Results
from zsdx.evaluation.terms import Section


def _read(name: str) -> Results:
    return Results.from_json((files("zsdx") / "weights" / name).read_text("utf-8"))


@cache
def shipped() -> Results:
    """The generalised protocol has a file of its own, since its model is not shipped and cannot be rerun."""
    results, withheld = _read("evaluation.json"), _read("evaluation-withheld.json")
    sections = results.sections | {Section.GENERALISED: withheld.sections[Section.GENERALISED]}
    return replace(results, sections=sections, withheld_model=withheld.withheld_model)


def of_words(description: str) -> str:
    """The shipped model's AUROC with these very words."""
    for row in shipped().sections[Section.BUILT_IN]:
        if row.words and row.words == description:
            return f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f}), {row.reference}"
    return "Not measured"
