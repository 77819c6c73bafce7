"""The files that the download buttons make. Each is made on the click, so none waits on the server."""

import csv
import io
import zipfile

from zsdx.app.worklist import Item
from zsdx.reports import wording
from zsdx.reports.streams import cell
from zsdx.scoring.reading import Reading

Pairs = list[tuple[Item, Reading]]


def _opinion(item: Item) -> wording.Opinion:
    return wording.Opinion(item.impression, item.agrees)


def pdf(pairs: Pairs, deidentify: bool) -> bytes:
    from zsdx.reports.pdf import pdf_report

    return pdf_report([reading for _, reading in pairs], deidentify, [_opinion(item) for item, _ in pairs])


def dicom(item: Item, reading: Reading) -> bytes:
    from zsdx.pacs.objects import dicom_objects

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in dicom_objects(reading, _opinion(item)).items():
            archive.writestr(name, content)
    return packed.getvalue()


def table(pairs: Pairs, refusals: list[tuple[str, str]], deidentify: bool) -> bytes:
    names = list(pairs[0][1].diseases)
    rows = [
        [
            *("file", "status", "patient", "patient ID", "study date", "best fit", "alerts"),
            *(*names, "clinician", "impression", "note", "model"),
        ]
    ]
    for number, (item, reading) in enumerate(pairs, 1):
        film, who = reading.film, reading.film.identity
        identity = [f"Film {number}", "ok", "", "", ""]
        rows.append(
            [
                *(identity if deidentify else [film.name, "ok", who.name, who.patient_id, who.study_date]),
                wording.best_fit(reading),
                "; ".join(reading.alerts),
                *(f"{reading.scores[name]:.4f}" for name in names),
                wording.AGREEMENT[item.agrees],
                film.without_identity(item.impression) if deidentify else item.impression,
                " ".join([*wording.unexplained(reading), *reading.notes]),
                reading.model_version,
            ]
        )
    gap = [""] * (len(rows[0]) - 4)
    rows += [["" if deidentify else name, "refused", *gap, reason, ""] for name, reason in refusals]
    csv.writer(out := io.StringIO()).writerows(map(cell, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles names
