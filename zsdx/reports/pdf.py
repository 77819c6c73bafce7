"""The PDF report."""

import io
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from PIL import Image as Pillow
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Image, PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

from zsdx import __version__
from zsdx.reports import fonts, wording
from zsdx.reports.overlay import jpeg, overlay
from zsdx.scoring.reading import Reading

_MARGIN = 16 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12
_GREY = colors.HexColor("#555f6b")
_BODY = ParagraphStyle("body", fontName=fonts.REGULAR, fontSize=8.5, leading=11.5)
_SMALL = ParagraphStyle("small", _BODY, fontSize=7.2, leading=9.5, textColor=_GREY)
_LEAD = ParagraphStyle("lead", _BODY, keepWithNext=True, spaceAfter=2)
_STRONG = ParagraphStyle("strong", _BODY, fontName=fonts.BOLD)
_NAME = ParagraphStyle("name", _STRONG, fontSize=9.5, spaceBefore=9, spaceAfter=2, keepWithNext=True)
_HEADING = ParagraphStyle(
    "heading", _STRONG, fontSize=11.5, leading=15, spaceBefore=10, spaceAfter=3, keepWithNext=True
)
_TITLE = ParagraphStyle("title", _STRONG, fontSize=16, leading=22)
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


def _picture(image: Pillow.Image, side: float) -> Image:
    scale = side / max(image.size)
    return Image(io.BytesIO(jpeg(image)), image.width * scale, image.height * scale, hAlign="LEFT")


def _heatmaps(reading: Reading) -> Iterator[Flowable]:
    yield _text("Heatmaps", _HEADING)
    ramp = overlay(np.full((10, 256), 60, np.uint8), np.linspace(0, 1, 256, dtype=np.float32)[None], 256)
    legend = Table(
        [[_text("0", _SMALL), _picture(ramp, 40 * mm), _text("1", _SMALL), _text(wording.HEAT, _SMALL)]],
        [5 * mm, 42 * mm, 9 * mm, _WIDTH - 56 * mm],
        style=[*_FLUSH, ("LEFTPADDING", (1, 0), (1, 0), 0)],
    )
    legend.keepWithNext = True
    yield legend
    cells: list[Any] = [
        [
            _text(wording.heat_title(reading, name), _STRONG),
            _picture(overlay(reading.film.pixels, reading.heatmaps[name], 480), _WIDTH / 3 - 8),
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


def _film(reading: Reading, number: int, deidentify: bool, footer: list[str]) -> Iterator[Flowable]:
    film = reading.film
    who = f"Film {number}, de-identified" if deidentify else film.identity.summary()
    yield _Label(who if deidentify or film.identity.name or film.identity.patient_id else film.name, footer)
    yield _text("Chest X-ray reading", _TITLE)
    yield _text(who, _STRONG)
    yield _text(
        " · ".join(filter(None, ["" if deidentify else film.name, film.view and f"{film.view} view"])), _SMALL
    )
    yield from (_text(note, _STRONG) for note in reading.notes)
    yield Spacer(0, 3 * mm)
    scores = _table(wording.SCORE_COLUMNS, wording.score_rows(reading), [42 * mm, 14 * mm, 19 * mm, 16 * mm])
    picture = _picture(Pillow.fromarray(film.pixels), _WIDTH - 96 * mm)
    if len(reading.differential) <= 16:
        yield Table([[picture, scores]], [_WIDTH - 93 * mm, 93 * mm], style=_FLUSH)
    else:  # a table inside a table cannot run on to another page
        yield from (picture, scores)
    yield _text(wording.NUMBERS, _SMALL)
    yield from _heatmaps(reading)
    yield _text("Descriptions and evidence", _HEADING)
    for name in reading.scores:
        yield _text(name, _NAME)
        yield _text(wording.standing(reading, name), ParagraphStyle("standing", _SMALL, keepWithNext=True))
        yield _text(reading.diseases[name].description, _LEAD)
        yield _table(
            wording.PART_COLUMNS,
            [wording.part_row(part) for part in reading.parts[name]],
            [share * _WIDTH for share in (0.37, 0.39, 0.11, 0.13)],
        )
    yield _text("Limits", _HEADING)
    yield _text(wording.LIMITS)


def pdf_report(readings: Sequence[Reading], deidentify: bool = False) -> bytes:
    """A report on one film or several. `deidentify` leaves out the patient and the file's name."""
    if not readings:
        raise ValueError("A report needs at least one reading.")
    fonts.register()
    versions = f"zsdx {__version__}, model {readings[0].model_version}"
    about = f"{wording.DISCLAIMER} {versions}, {datetime.now():%Y-%m-%d %H:%M}."
    footer: list[str] = []
    story: list[Flowable] = []
    for number, reading in enumerate(readings, 1):
        story += [*_film(reading, number, deidentify, footer), PageBreak()]

    class Document(SimpleDocTemplate):
        canv: Canvas

        def afterPage(self) -> None:
            line = _text(f"Page {self.page} · {footer[0][:110]}\n{about}", _SMALL)
            line.wrap(_WIDTH, _MARGIN)
            line.drawOn(self.canv, _MARGIN + 6, 7 * mm)

    out = io.BytesIO()
    margins = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), _MARGIN)
    Document(out, pagesize=A4, title="Chest X-ray reading", author="zsdx", **margins).build(story[:-1])  # type: ignore[arg-type, unused-ignore]
    return out.getvalue()
