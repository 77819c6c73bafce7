"""Running the whole evaluation."""

import tomllib
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

from zsdx.data.datasets import DataFolder
from zsdx.errors import DataError
from zsdx.evaluation import generalised, language, library, local, notices, places, seen, unseen
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.results import Results, Row
from zsdx.evaluation.terms import Section
from zsdx.model.model import Model
from zsdx.parallel import one_core

_MOST_REPORTS = 600  # enough for an interval of about a point either way


def read_descriptions(path: Path | None, data: Path) -> dict[str, str]:
    """The benchmark's wordings; none if no file is given or found."""
    candidates = (folder / "descriptions.toml" for folder in (data, data.resolve().parent))
    path = path or next(filter(Path.is_file, candidates), None)
    try:
        return tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except ValueError as error:
        raise DataError(f"{path} cannot be read: {error}") from None


@one_core()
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
    sections: dict[str, Iterable[Row]] = {
        Section.BUILT_IN: chain(library.diseases(films, new), library.best_fits(new) if new else []),
        Section.UNSEEN: unseen.diseases(new, data, words) if new else [],
        Section.SEEN: seen.signs(films),
        Section.GROUPS: chain(
            seen.groups(films, data), seen.drains(films), seen.children(external) if external else []
        ),
        Section.WORDS: chain(
            language.clauses(model, "model-written descriptions", language.marked_descriptions(split)),
            language.clauses(
                model, "journals' captions", language.captions(data.root / "captions.jsonl") if others else []
            ),
            language.reports(model, reports[:_MOST_REPORTS]),
            seen.wordings(films),
        ),
        Section.PLACE: chain(places.peaks(films), places.words(films), places.outlines(new) if new else []),
        Section.EXAMPLES: local.few_shots(films, new, external, words),
        Section.SITES: local.sites(new, external, words),
        Section.UNDESCRIBED: local.open_set(films, new),
        Section.NOTICES: notices.rows(cohorts),
    }
    if withheld:
        sections[Section.GENERALISED] = generalised.rows(Cohort.of(withheld, data.split(split), split), words)
    measured = {title: list(rows) for title, rows in sections.items()}
    return Results(
        model.version,
        split,
        {title: rows for title, rows in measured.items() if rows},
        library.detections(films, new),
        withheld.version if withheld else "",
    )
