"""How well text is read: on marked descriptions, on journals' captions, and on real radiology reports."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zsdx.data.markup import held_out_texts
from zsdx.evaluation.measures import mean_row
from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.terms import Measure
from zsdx.language.clause import Clause
from zsdx.language.mention import LIKENESS, OTHER_FINDING, Mention, interchangeable
from zsdx.model.model import Model
from zsdx.progress import track

_TAGS = {
    "pleural effusion": ("Pleural Effusion", "Costophrenic Angle"),
    "pneumothorax": ("Pneumothorax", "Hydropneumothorax"),
    "enlarged heart": ("Cardiomegaly", "Cardiac Shadow"),
    "atelectasis": ("Pulmonary Atelectasis", "Volume Loss"),
    "consolidation": ("Consolidation", "Airspace Disease"),
    "pulmonary edema": ("Pulmonary Edema", "Pulmonary Congestion"),
}


@dataclass(frozen=True)
class Statement:
    """One thing that a text says of the film, with every reading of it that is accepted."""

    signs: Collection[str]
    polarities: Collection[str]
    sides: Collection[str] = ("left", "right")
    needed: bool = True
    """False if it may equally be left unread."""

    @classmethod
    def of(cls, mark: Mention) -> "Statement":
        sides = ("left", "right") if mark.place.side == "any" else (mark.place.side,)
        polarity = "absent" if mark.denied else mark.polarity
        return cls(interchangeable(mark.sign), (polarity,), sides, mark.sign not in (OTHER_FINDING, LIKENESS))

    def accepts(self, clause: Clause) -> bool:
        side_fits = clause.place.side not in ("left", "right") or clause.place.side in self.sides
        return clause.sign in self.signs and clause.polarity in self.polarities and side_fits


Labelled = tuple[str, Sequence[Statement]]


def marked_descriptions(split: str) -> list[Labelled]:
    return [(marked.text, list(map(Statement.of, marked.mentions))) for marked in held_out_texts(split)]


def captions(path: Path) -> list[Labelled]:
    """From JSON lines with `text` and `says`. None if there is no such file."""
    rows = map(json.loads, path.read_text("utf-8").splitlines() if path.is_file() else ())
    return [(row["text"], list(map(_statement, row["says"]))) for row in rows]


def _statement(said: dict[str, Any]) -> Statement:
    needed = said.get("needed", True) and said["signs"] != ["other"]
    return Statement(said["signs"], said["polarity"], said.get("side", Statement.sides), needed)


def clauses(model: Model, name: str, texts: Sequence[Labelled]) -> Iterator[Row]:
    """Of the clauses that are used, those silently wrong and those doubted; and how much is found."""
    used: list[tuple[str, Clause, bool]] = []
    found: list[tuple[str, bool]] = []
    for text, statements in track(texts, f"Reading {name}"):
        read = model.text.clauses(text, {})
        used += [(text, c, any(said.accepts(c) for said in statements)) for c in read if c.used]
        found += [(text, any(map(said.accepts, read))) for said in statements if said.needed]
    of_used = [text for text, *_ in used]
    silently_wrong = [not right and not clause.doubtful for _, clause, right in used]
    doubted = [clause.doubtful for _, clause, _ in used]
    yield from mean_row(f"Clauses misread with no flag, in {name}", Measure.WRONG, of_used, silently_wrong)
    yield from mean_row("clauses flagged as doubtful", Measure.FLAGGED, of_used, doubted, Level.DETAIL)
    of_found, hits = [text for text, _ in found], [hit for _, hit in found]
    yield from mean_row("statements read rightly", Measure.CORRECT, of_found, hits, Level.DETAIL)


def _sides(words: set[str]) -> set[str]:
    return {"left", "right"} if words & {"both", "bilateral"} else words & {"left", "right"}


def reports(model: Model, rows: Sequence[dict[str, str]]) -> Iterator[Row]:
    """A case is a sign that a report's tags (from Open-I's indexers) or the model mention.

    "Possible" counts as present."""
    polarity: list[tuple[str, bool, bool]] = []
    sides: list[tuple[str, bool]] = []
    for row in track(rows, "Reading reports"):
        read = model.explain(f"{row['findings']}\n\n{row['impression']}")
        tags = [[word.strip() for word in tag.split("/")] for tag in row["MeSH"].split(";")]
        for sign, names in _TAGS.items():
            tagged = [tag for tag in tags if tag[0] in names]
            said = [clause for clause in read if clause.sign == sign]
            present = [clause for clause in said if clause.polarity != "absent"]
            if tagged or said:
                polarity.append((row["uid"], bool(tagged), bool(present)))
            side = _sides({word for tag in tagged for word in tag})
            if side and present and sign != "enlarged heart":
                sides.append((row["uid"], side == _sides({clause.place.side for clause in present})))
    for name, wanted, level in (
        ("Polarity on Open-I reports", (True, False), Level.MAIN),
        ("signs tagged present", (True,), Level.DETAIL),
        ("signs not tagged", (False,), Level.DETAIL),
    ):
        cases = [(uid, truth == answer) for uid, truth, answer in polarity if truth in wanted]
        uids, right = [uid for uid, _ in cases], [right for _, right in cases]
        yield from mean_row(name, Measure.CORRECT, uids, right, level)
    yield from mean_row(
        "Side on Open-I reports", Measure.CORRECT, [uid for uid, _ in sides], [right for _, right in sides]
    )
