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
from zsdx.films import Film
from zsdx.reports import fonts, wording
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
_FLUSH = [
    ("VALIGN", (0, 0), (-1, -1), "TOP"),
    ("LEFTPADDING", (0, 0), (0, -1), 0),
    ("FONTNAME", (0, 0), (-1, -1), fonts.REGULAR),
]


def _text(text: str, style: ParagraphStyle = _BODY) -> Paragraph:
    return Paragraph(fonts.markup(text), style)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], widths: Sequence[float]) -> Table:
    cells = [[_text(column, _SMALL) for column in columns], *([_text(cell) for cell in row] for row in rows)]
    rules = [("LINEBELOW", (0, 0), (-1, -1), 0.3, colors.lightgrey), ("RIGHTPADDING", (0, 0), (-1, -1), 0)]
    return Table(cells, widths, style=[*_FLUSH, *rules], repeatRows=1, hAlign="LEFT", splitInRow=1)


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


def _who(film: Film, number: int, deidentify: bool) -> str:
    if deidentify:
        return f"Film {number}, de-identified"
    return film.identity.summary() if film.identity.name or film.identity.patient_id else film.name


def _worklist(
    readings: Sequence[Reading], opinions: Sequence[Opinion], deidentify: bool
) -> Iterator[Flowable]:
    yield _text(f"Worklist of {len(readings)} films", _TITLE)
    rows = [
        (
            str(number),
            _who(reading.film, number, deidentify),
            " ".join([*(f"{alert}." for alert in reading.alerts), wording.findings(reading)[0]]),
            wording.AGREEMENT[opinion.agrees],
        )
        for number, (reading, opinion) in enumerate(zip(readings, opinions, strict=True), 1)
    ]
    yield _table(("", "Film", "Reading", "Clinician"), rows, [_WIDTH * s for s in (0.06, 0.33, 0.43, 0.18)])
    yield PageBreak()


def _film(reading: Reading, opinion: Opinion, who: str, deidentify: bool) -> Iterator[Flowable]:
    film, leading = reading.film, wording.leading(reading)
    yield _text("Chest X-ray reading", _TITLE)
    yield _text(who, _STRONG)
    about = ["" if deidentify or who == film.name else film.name, film.view and f"{film.view} view"]
    yield _text(" · ".join(filter(None, about)), _SMALL)
    yield _text("Findings", _HEADING)
    yield from (_text(f"{alert}.", _ALERT) for alert in reading.alerts)
    yield from map(_text, [*wording.findings(reading), *wording.reminders(reading)])
    yield from (_text(note, _STRONG) for note in reading.notes)
    yield _text("Clinician's impression", _HEADING)
    yield _text(f"{wording.AGREEMENT[opinion.agrees]}.", _STRONG)
    yield _text(film.without_identity(opinion.impression) if deidentify else opinion.impression)
    yield Spacer(0, 3 * mm)
    plain = reduced(film.pixels, 800)
    titles = ("Film (patient's right on the left)", wording.heat_title(reading, leading))
    pictures = (plain, overlay(plain, reading.heatmaps[leading]))
    yield Table(
        [[[_text(t, _STRONG), _Picture(p, _WIDTH / 2 - 8)] for t, p in zip(titles, pictures, strict=True)]],
        [_WIDTH / 2] * 2,
        style=[*_FLUSH, ("VALIGN", (0, 0), (-1, -1), "BOTTOM")],
    )
    yield _text("Scores and differential", _HEADING)
    yield _table(
        (*wording.SCORE_COLUMNS, "Where"),
        [(*row, reading.places.get(row[0], "")) for row in wording.score_rows(reading)],
        [_WIDTH * share for share in (0.27, 0.08, 0.11, 0.13, 0.41)],
    )
    yield _text(wording.NUMBERS, _SMALL)
    yield from _heatmaps(reading)
    yield _text("Descriptions and evidence", _HEADING)
    for name in reading.scores:
        yield _text(name, _NAME)
        yield _text(wording.standing(reading.diseases[name]), _STANDING)
        yield _text(reading.diseases[name].description, _LEAD)
        yield _table(
            wording.PART_COLUMNS,
            [wording.part_row(part) for part in reading.parts[name]],
            [share * _WIDTH for share in (0.37, 0.39, 0.11, 0.13)],
        )
    yield _text("Limits", _HEADING)
    yield _text(wording.LIMITS)


def pdf_report(
    readings: Sequence[Reading], deidentify: bool = False, opinions: Sequence[Opinion] = ()
) -> bytes:
    """A report on one film or several. `deidentify` leaves out the patient and the file's name.

    `opinions`, if given, has the clinician's for each reading.
    """
    if not readings:
        raise ValueError("A report needs at least one reading.")
    fonts.register()
    opinions = opinions or [Opinion()] * len(readings)
    versions = f"zsdx {__version__}, model {readings[0].model_version}"
    about = f"{DISCLAIMER} {versions}, {datetime.now():%Y-%m-%d %H:%M}."
    footer = ["Worklist"]
    story = list(_worklist(readings, opinions, deidentify)) if len(readings) > 1 else []
    for number, (reading, opinion) in enumerate(zip(readings, opinions, strict=True), 1):
        who = _who(reading.film, number, deidentify)
        story += [_Label(who, footer), *_film(reading, opinion, who, deidentify), PageBreak()]

    class Document(SimpleDocTemplate):
        canv: Canvas

        def afterPage(self) -> None:
            line = _text(f"{footer[0][:100]}\n{about}", _SMALL)
            line.wrap(_WIDTH, _MARGIN)
            line.drawOn(self.canv, _MARGIN + 6, 7 * mm)
            self.canv.doForm(f"page{self.page}")

    out = io.BytesIO()
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    Document(out, pagesize=A4, title="Chest X-ray reading", author="zsdx", **margins).build(
        story[:-1], canvasmaker=_Numbered
    )  # type: ignore[arg-type, unused-ignore]
    return out.getvalue()
