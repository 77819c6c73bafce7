"""An evaluation as tables and sentences, for the app, the terminal and the manual."""

from collections.abc import Callable, Iterable, Sequence

from zsdx.evaluation.results import Results, Row, Share, warnings
from zsdx.evaluation.terms import INTRODUCTIONS, Section
from zsdx.reports.wording import SHOWN

COLUMNS = ("Row", "Measure", "Figure", "95% interval", "Cases")
DETECTIONS = "Found and falsely flagged"
DETECTION_COLUMNS = (
    "Disease or alert",
    "Found",
    "Falsely flagged: normal films",
    "Falsely flagged: other diseases",
    "Measured on",
)
DETECTION_RULE = (
    f"A disease counts as flagged from a score of {SHOWN}, though it can be the best fit at less. "
    "Normal counts when it is the best fit, so its false flags are missed disease. "
    "Brackets count films, and a refused film counts as missed. A dash means that there were no such films."
)
TERM_COLUMNS = ("Measure", "Meaning")


def per_hundred(share: Share) -> str:
    """A narrow table breaks it only before the bracket."""
    rate = f"{100 * share.value:.0f} in 100".replace(" ", "\N{NO-BREAK SPACE}")
    return f"{rate} ({share.count}/{share.of})"


def detection_rows(results: Results, spell: Callable[[Share], str] = str) -> list[tuple[str, ...]]:
    return [
        (
            each.name if each.description else f"Alert: {each.name}",
            *(spell(share) if share else "–" for share in (each.found, each.on_normal, each.on_others)),
            each.where,
        )
        for each in results.validated
    ]


def unvalidated(results: Results) -> str:
    names = ", ".join([*results.unvalidated, "and your own diseases"])
    return f"Unvalidated, for lack of labelled films: {names}."


def introduction(results: Results, title: str) -> str:
    if title == Section.GENERALISED:
        return f"{INTRODUCTIONS[title]} These rows are of that second model: {results.withheld_model}."
    return INTRODUCTIONS[title]


def term_rows(rows: Iterable[Row]) -> list[tuple[str, str]]:
    """What each of these rows' measures means."""
    return [
        (measure, f"{measure.meaning} {measure.better.value}." if measure.better else measure.meaning)
        for measure in dict.fromkeys(row.measure for row in rows)
    ]


def markdown_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *rows))


def markdown(results: Results) -> str:
    blocks = [f"These figures are of model `{results.model}`."]
    if results.validated:
        table = markdown_table(DETECTION_COLUMNS, detection_rows(results))
        blocks += [f"## {DETECTIONS}", DETECTION_RULE, table, unvalidated(results)]
    for title, rows in results.sections.items():
        table = markdown_table(COLUMNS, (row.cells() for row in rows))
        blocks += [f"## {title}", introduction(results, title), table, *warnings(rows)]
    every_row = (row for rows in results.sections.values() for row in rows)
    blocks += ["## Measures", markdown_table(TERM_COLUMNS, term_rows(every_row))]
    return "\n\n".join(blocks)
