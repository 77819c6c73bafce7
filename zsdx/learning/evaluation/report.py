"""Running the whole evaluation, and writing it out."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from zsdx.errors import DataError
from zsdx.learning.datasets import DataFolder
from zsdx.learning.evaluation import language, seen, unseen
from zsdx.learning.evaluation.cohort import Cohort
from zsdx.learning.evaluation.measures import Row, mean_row
from zsdx.scoring.model import Model

Sections = dict[str, list[Row]]


def read_descriptions(path: Path | None, data: Path) -> dict[str, str]:
    """The benchmark's wordings; none if no file is given or found."""
    candidates = (folder / "descriptions.toml" for folder in (data, data.resolve().parent))
    path = path or next(filter(Path.is_file, candidates), None)
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except ValueError as error:
        raise DataError(f"{path} cannot be read: {error}") from None


def _gate(cohorts: Mapping[str, Cohort]) -> Iterator[Row]:
    for name, cohort in cohorts.items():
        for kind, frontal in (("Frontal films", True), ("Laterals and other body parts", False)):
            part = cohort.where(lambda record, frontal=frontal: record.frontal == frontal)  # type: ignore[misc]
            yield from mean_row(
                f"{kind} in {name}", "share refused", part.patients, [film is None for film in part.seen]
            )


def evaluate(model: Model, data: DataFolder, words: Mapping[str, str], split: str) -> Sections:
    """Rows that the folder has no films for are left out."""
    if not data.split(split):
        raise DataError(f"films.csv in {data.root} has no film in the split {split}.")
    others = ("unseen", "external", "gate-test") if split == "test" else ()
    if (
        others
        and data.split("unseen")
        and (missing := [name for name in unseen.WORDINGS if name not in words])
    ):
        raise DataError(f"Give --descriptions, a TOML file with wordings for: {'; '.join(missing)}.")
    cohorts = {
        name: Cohort.of(model, data.split(name), name) for name in (split, *others) if data.split(name)
    }
    films, new = cohorts[split], cohorts.get("unseen")
    # Alternate reports go with val and with test.
    reports = [
        row
        for row in data.table("openi_reports.csv")
        if int(row["uid"]) % 2 == (split == "val") and row["MeSH"] != "No Indexing"
    ]
    sections = {
        "Seen conditions": [*seen.signs(films), *seen.groups(films, data)],
        "Unseen diseases": list(unseen.diseases(new, data, words)) if new else [],
        "Following the words": [*seen.wordings(films), *language.reports(model, reports)],
        "Place": [*seen.places(films), *(unseen.outlines(new) if new else [])],
        "Refusals": list(_gate(cohorts)),
    }
    return {title: rows for title, rows in sections.items() if rows}


def markdown(sections: Sections) -> str:
    lines = []
    for title, rows in sections.items():
        lines += [
            f"## {title}",
            "",
            "| Row | Measure | Figure | 95% interval | Cases |",
            "|---|---|---|---|---|",
        ]
        lines += [
            f"| {r.name} | {r.measure} | {r.value:.3f} | {r.low:.3f} to {r.high:.3f} | {r.count} |"
            for r in rows
        ]
        lines.append("")
    return "\n".join(lines)


def to_json(model: Model, split: str, sections: Sections) -> str:
    rows = {title: [asdict(row) for row in rows] for title, rows in sections.items()}
    return (
        json.dumps({"format_version": 1, "model": model.version, "split": split, "sections": rows}, indent=1)
        + "\n"
    )
