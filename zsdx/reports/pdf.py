"""The PDF report."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from PIL import Image
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

from zsdx import __version__
from zsdx.config import DISCLAIMER
from zsdx.errors import FilmError
from zsdx.reports import fonts, wording
from zsdx.reports.entries import DEIDENTIFIED, Entry, unnamed
from zsdx.reports.overlay import jpeg, overlay, reduced
from zsdx.reports.wording import Opinion
from zsdx.scoring.reading import Reading

_MARGIN = 16 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12
_GREY = colors.HexColor("#555f6b")
_BODY = ParagraphStyle("body", fontName=fonts.REGULAR, fontSize=8.5, leading=11.5)
_SMALL = ParagraphStyle("small", _BODY, fontSize=7.2, leading=9.5, textColor=_GREY)
_LEAD = ParagraphStyle("lead", _BODY, keepWithNext=True, spaceAfter=2)
_STANDING = ParagraphStyle("standing", _SMALL, keepWithNext=True)
_STRONG = ParagraphStyle("strong", _BODY, fontName=fonts.BOLD)
_NAME = ParagraphStyle("name", _STRONG, fontSize=9.5, spaceBefore=9, spaceAfter=2, keepWithNext=True)
_HEADING = ParagraphStyle(
    "heading", _STRONG, fontSize=11.5, leading=15, spaceBefore=10, spaceAfter=3, keepWithNext=True
)
_TITLE = ParagraphStyle("title", _STRONG, fontSize=16, leading=22)
_ALERT = ParagraphStyle("alert", _STRONG, fontSize=10, leading=14, textColor=colors.HexColor("#b3261e"))
_URGENT = ParagraphStyle("urgent", _STRONG, textColor=_ALERT.textColor)
_FLUSH = [
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("LEFTPADDING", (0, 0), (0, -1), 0),
    ("FONTNAME", (0, 0), (-1, -1), fonts.REGULAR),
]


def _text(text: str, style: ParagraphStyle = _BODY) -> Paragraph:
    return Paragraph(fonts.markup(text, style.fontName), style)


def _table(
    columns: Sequence[str], rows: Sequence[Sequence[str | list[Paragraph]]], shares: Sequence[float]
) -> Table:
    """As wide as the page, which its columns divide in proportion to `shares`."""
    heading = [_text(column, _SMALL) for column in columns]
    cells = [[_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    widths = [_WIDTH * share / sum(shares) for share in shares]
    rules = [("LINEBELOW", (0, 0), (-1, -1), 0.3, colors.lightgrey), ("RIGHTPADDING", (0, 0), (-1, -1), 0)]
    return Table(
        [heading, *cells], widths, style=[*_FLUSH, *rules], repeatRows=1, hAlign="LEFT", splitInRow=1
    )


class _Jpeg(ImageReader):
    """reportlab tells pictures apart by their pixels, which it would unpack and keep: 20 MB a film."""

    _dataA = None

    def getRGBData(self) -> bytes:
        return self.fp.getvalue()


class _Picture(Flowable):
    def __init__(self, image: Image.Image, side: float) -> None:
        super().__init__()
        self.width, self.height = (length * side / max(image.size) for length in image.size)
        self.jpeg = jpeg(image)

    def draw(self) -> None:
        self.canv.drawImage(_Jpeg(io.BytesIO(self.jpeg)), 0, 0, self.width, self.height)


def _heatmaps(reading: Reading) -> Iterator[Flowable]:
    yield _text("Heatmaps", _HEADING)
    ramp = overlay(Image.new("L", (256, 10), 60), np.linspace(0, 1, 256, dtype=np.float32)[None])
    legend = Table(
        [[_text("0", _SMALL), _Picture(ramp, 40 * mm), _text("1", _SMALL), _text(wording.HEAT, _SMALL)]],
        [5 * mm, 42 * mm, 9 * mm, _WIDTH - 56 * mm],
        style=[*_FLUSH, ("LEFTPADDING", (1, 0), (1, 0), 0)],
    )
    legend.keepWithNext = True
    yield legend
    film = reduced(reading.film.pixels, 400)
    cells: list[Any] = [
        [
            _text(wording.heat_title(reading, name), _STRONG),
            _Picture(overlay(film, reading.heatmaps[name]), _WIDTH / 3 - 8),
        ]
        for name in reading.scores
    ]
    for start in range(0, len(cells), 3):
        yield Table(
            [[*cells[start : start + 3], "", ""][:3]],
            [_WIDTH / 3] * 3,
            style=[*_FLUSH, ("LEFTPADDING", (0, 0), (-1, -1), 0), ("VALIGN", (0, 0), (-1, -1), "BOTTOM")],
        )


class _Label(Flowable):
    """Names the film that the following pages are about, for their footers."""

    def __init__(self, text: str, footer: list[str]) -> None:
        super().__init__()
        self.text, self.footer = text, footer

    def draw(self) -> None:
        self.footer[:] = [self.text]


class _Numbered(Canvas):
    """Fills in each page's "Page 2 of 5" at the end, when the count is known."""

    def save(self) -> None:
        count = self.getPageNumber() - 1
        for page in range(1, count + 1):
            self.beginForm(f"page{page}")
            self.setFont(fonts.REGULAR, _SMALL.fontSize)
            self.drawRightString(A4[0] - _MARGIN - 6, A4[1] - 10 * mm, f"Page {page} of {count}")
            self.endForm()
        super().save()


def _patient(reading: Reading) -> str:
    """Empty if the file does not say."""
    who = reading.film.identity
    return who.summary() if who.name or who.patient_id else ""


def _who(entry: Entry, deidentify: bool) -> str:
    if deidentify:
        return f"Film {entry.number}, de-identified"
    return f"Film {entry.number} · {_patient(entry.reading) or entry.reading.film.name}"


def _in_brief(reading: Reading) -> list[Paragraph]:
    """The warnings come first, since they may mean that the rest is worth nothing."""
    return [
        *(_text(note, _STRONG) for note in reading.notes),
        *(_text(f"{alert}.", _URGENT) for alert in reading.alerts),
        *map(_text, [wording.findings(reading)[0], *wording.unexplained(reading)]),
    ]


def _summary(entries: Sequence[Entry], refused: Sequence[FilmError], deidentify: bool) -> Iterator[Flowable]:
    yield _text("Worklist of 1 film" if len(entries) == 1 else f"Worklist of {len(entries)} films", _TITLE)
    if refused:
        yield _text(f"Files not read: {len(refused)}. They are listed after the films.", _STRONG)
    sources = (sentence for entry in entries for sentence in wording.provenance(entry.reading))
    yield _text(" ".join(dict.fromkeys(sources)), _SMALL)
    if deidentify:
        yield _text(DEIDENTIFIED, _SMALL)
    rows: list[Sequence[str | list[Paragraph]]] = [
        (
            str(entry.number),
            "\n".join(filter(None, [_patient(entry.reading), entry.reading.film.name])),
            _in_brief(entry.reading),
            entry.opinion.verdict,
        )
        for entry in entries
    ]
    yield _table(("#", "Film", "Reading", "Clinician"), rows, (6, 33, 45, 16))
    if refused:
        yield _text("Files not read", _HEADING)
        yield _table(("File", "Why"), [(refusal.name, refusal.reason) for refusal in refused], (39, 61))
    yield PageBreak()


def _scores(reading: Reading) -> Iterator[Flowable]:
    yield _text("Scores and differential", _HEADING)
    columns, rows = wording.score_table(reading)
    shares = (27, 9, 13, 15, 22)[: len(columns)]
    yield _table((*columns, "Where"), [(*row, reading.places.get(row[0], "")) for row in rows], (*shares, 41))
    yield _text(" ".join([*wording.provenance(reading), wording.NUMBERS]), _SMALL)


def _film(entry: Entry, deidentify: bool) -> Iterator[Flowable]:
    reading, opinion = entry.reading, entry.opinion
    film, leading = reading.film, wording.leading(reading)
    yield _text("Chest X-ray reading", _TITLE)
    yield _text(_who(entry, deidentify), _STRONG)
    about = [_patient(reading) and film.name, film.view and f"{film.view} view"]
    yield _text(" · ".join(filter(None, about)), _SMALL)
    if deidentify:
        yield _text(DEIDENTIFIED, _SMALL)
    yield _text("Findings", _HEADING)
    yield from (_text(f"{alert}.", _ALERT) for alert in reading.alerts)
    yield from map(_text, [*wording.findings(reading), *wording.caveats(reading)])
    yield from (_text(note, _STRONG) for note in reading.notes)
    yield _text("Clinician's impression", _HEADING)
    yield _text(f"{opinion.verdict}.", _STRONG)
    yield _text(opinion.impression)
    yield Spacer(0, 3 * mm)
    plain = reduced(film.pixels, 800)
    titles = ("Film (patient's right on the left)", wording.heat_title(reading, leading))
    pictures = (plain, overlay(plain, reading.heatmaps[leading]))
    yield Table(
        [[[_text(t, _STRONG), _Picture(p, _WIDTH / 2 - 8)] for t, p in zip(titles, pictures, strict=True)]],
        [_WIDTH / 2] * 2,
        style=[*_FLUSH, ("VALIGN", (0, 0), (-1, -1), "BOTTOM")],
    )
    yield from _scores(reading)
    yield from _heatmaps(reading)
    yield _text("Descriptions and evidence", _HEADING)
    for name in reading.scores:
        yield _text(name, _NAME)
        yield _text(wording.standing(reading.diseases[name]), _STANDING)
        yield _text(reading.diseases[name].description, _LEAD)
        yield _table(
            wording.PART_COLUMNS,
            [wording.part_row(part) for part in reading.parts[name]],
            (37, 39, 11, 13),
        )
    yield _text("Limits", _HEADING)
    yield _text(wording.LIMITS)


def pdf_of(entries: Sequence[Entry], refused: Sequence[FilmError], deidentify: bool) -> bytes:
    """Each film's report, after a summary page if there is more than one file."""
    if deidentify:
        entries, refused = [entry.deidentified() for entry in entries], [*map(unnamed, refused)]
    fonts.register(fonts.REGULAR)
    about = f"{DISCLAIMER} zsdx {__version__}, {datetime.now():%Y-%m-%d %H:%M}."
    footer = ["Worklist"]
    story = list(_summary(entries, refused, deidentify)) if len(entries) > 1 or refused else []
    for entry in entries:
        label = f"{_who(entry, deidentify)[:100]} · model {entry.reading.model_version}"
        story += [_Label(label, footer), *_film(entry, deidentify), PageBreak()]

    class Document(SimpleDocTemplate):
        canv: Canvas

        def afterPage(self) -> None:
            line = _text(f"{footer[0]}\n{about}", _SMALL)
            line.wrap(_WIDTH, _MARGIN)
            line.drawOn(self.canv, _MARGIN + 6, _MARGIN - line.height)
            self.canv.doForm(f"page{self.page}")

    out = io.BytesIO()
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    document = Document(
        out, pagesize=A4, title="Chest X-ray reading", author="zsdx", initialFontName=fonts.REGULAR, **margins
    )
    document.build(story[:-1], canvasmaker=_Numbered)
    return out.getvalue()


def pdf_report(
    readings: Sequence[Reading],
    deidentify: bool = False,
    opinions: Sequence[Opinion] = (),
    *,
    refused: Sequence[FilmError] = (),
) -> bytes:
    """A report on one film or several. `deidentify` leaves out the patient and all free text about them.

    `opinions`, if given, has the clinician's for each reading. The summary page lists the `refused` files.
    """
    if not readings:
        raise ValueError("A report needs at least one reading.")
    pairs = zip(readings, opinions or [Opinion()] * len(readings), strict=True)
    return pdf_of([Entry(number, *pair) for number, pair in enumerate(pairs, 1)], refused, deidentify)
