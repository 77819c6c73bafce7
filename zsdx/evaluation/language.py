"""Polarity and side on real radiology reports, against the tags that indexers gave them."""

from collections.abc import Iterator, Sequence

from zsdx.evaluation.measures import mean_row
from zsdx.evaluation.results import Level, Row
from zsdx.evaluation.terms import Measure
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


def _sides(words: set[str]) -> set[str]:
    return {"left", "right"} if words & {"both", "bilateral"} else words & {"left", "right"}


def reports(model: Model, rows: Sequence[dict[str, str]]) -> Iterator[Row]:
    """A case is a sign that a report's tags or the model mention. "Possible" counts as present."""
    polarity: list[tuple[str, bool, bool]] = []
    sides: list[tuple[str, bool]] = []
    for row in track(rows, "Reading reports"):
        clauses = model.explain(f"{row['findings']}\n\n{row['impression']}")
        tags = [[word.strip() for word in tag.split("/")] for tag in row["MeSH"].split(";")]
        for sign, names in _TAGS.items():
            tagged = [tag for tag in tags if tag[0] in names]
            said = [clause for clause in clauses if clause.sign == sign]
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
