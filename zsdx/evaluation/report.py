"""Running the whole evaluation."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

from zsdx.data.datasets import DataFolder
from zsdx.errors import DataError
from zsdx.evaluation import generalised, language, library, local, places, seen, unseen
from zsdx.evaluation.accuracy import GENERALISED, Results, Row
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.measures import mean_row
from zsdx.model.model import Model


def read_descriptions(path: Path | None, data: Path) -> dict[str, str]:
    """The benchmark's wordings; none if no file is given or found."""
    candidates = (folder / "descriptions.toml" for folder in (data, data.resolve().parent))
    path = path or next(filter(Path.is_file, candidates), None)
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except ValueError as error:
        raise DataError(f"{path} cannot be read: {error}") from None


def _told(title: str, films: Cohort, notice: str) -> Iterator[Row]:
    told = [bool(film and notice in " ".join(film.notes)) for film in films.seen]
    yield from mean_row(title, "share", films.patients, told)


def _gate(cohorts: Mapping[str, Cohort]) -> Iterator[Row]:
    for name, cohort in cohorts.items():
        for kind, frontal in (("Frontal films", True), ("Laterals and other body parts", False)):
            part = cohort.where(lambda record, frontal=frontal: record.frontal == frontal)  # type: ignore[misc]
            yield from mean_row(
                f"{kind} in {name}", "share refused", part.patients, [film is None for film in part.seen]
            )
            if frontal:
                for notice in ("a child's film", "unlike the training films", "mirrored"):
                    yield from _told(f"- said to be {notice}", part, notice)
                yield from _told("- said to be mirrored, when they are", part.mirrored(), "mirrored")


def evaluate(
    model: Model, data: DataFolder, words: Mapping[str, str], split: str, withheld: Model | None = None
) -> Results:
    """Rows that the folder has no films for are left out."""
    if not data.split(split):
        raise DataError(f"films.csv in {data.root} has no film in the split {split}.")
    if withheld:
        generalised.check_withheld(withheld, words)
    others = ("unseen", "external", "gate-test") if split == "test" else ()
    needed = unseen.WORDINGS if others and data.split("unseen") else ()
    if missing := [name for name in needed if name not in words]:
        raise DataError(f"Give --descriptions, a TOML file with wordings for: {'; '.join(missing)}.")
    cohorts = {
        name: Cohort.of(model, data.split(name), name) for name in (split, *others) if data.split(name)
    }
    films, new = cohorts[split], cohorts.get("unseen")
    # Alternate reports go with val and with test.
    reports = [
        row
        for row in data.table("openi_reports.csv", "uid", "MeSH", "findings", "impression")
        if int(row["uid"]) % 2 == (split == "val") and row["MeSH"] != "No Indexing"
    ]
    external = cohorts.get("external")
    sections = {
        "Unseen diseases": list(unseen.diseases(new, data, words)) if new else [],
        "Seen conditions": list(seen.signs(films)),
        "Groups": [
            *seen.groups(films, data),
            *seen.drains(films),
            *(seen.children(external) if external else []),
        ],
        "Following the words": [*seen.wordings(films), *language.reports(model, reports)],
        "Place": [*places.peaks(films), *places.words(films), *(places.outlines(new) if new else [])],
        "Built-in diseases": [
            *library.diseases(films, new),
            *(library.best_fits(new) if new else []),
            *library.alerts(films),
        ],
        "A few examples": list(local.few_shots(films, new, external, words)),
        "Adapting to a site": list(local.sites(new, external, words)),
        "Undescribed diseases": list(local.open_set(films, new)),
        GENERALISED: list(
            generalised.rows(Cohort.of(withheld, data.split(split), split), words) if withheld else []
        ),
        "Refusals and notices": list(_gate(cohorts)),
    }
    return Results(model.version, split, {title: rows for title, rows in sections.items() if rows})
