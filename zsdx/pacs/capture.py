"""A reading as one captioned picture, for viewers that show only images."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.text import Text

from zsdx.config import DISCLAIMER
from zsdx.notices import NoticeKind
from zsdx.reports import fonts, wording
from zsdx.reports.overlay import overlay
from zsdx.scoring.reading import Reading

_SIDE, _LINE, _FONT_SIZE, _COLUMNS = 1024, 28, 20, 86


def _wrapped(sentence: str) -> list[str]:
    """Rich counts an East Asian letter as two columns, which `textwrap` does not."""
    return [line.plain for line in Text(" ".join(sentence.split())).wrap(Console(), _COLUMNS)]


def _write(pen: ImageDraw.ImageDraw, line: str, left: float, baseline: float) -> None:
    for name, run in fonts.runs(line):
        font = ImageFont.truetype(fonts.path(name), _FONT_SIZE)
        pen.text((left, baseline), run, "white", font, "ls", stroke_width=3, stroke_fill="black")
        left += font.getlength(run)


def sides_are_known(reading: Reading) -> bool:
    return all(note.kind is not NoticeKind.MIRRORED for note in reading.notes)


def _colour_bar() -> Image.Image:
    """The heatmap's key. It also marks the picture as ours, however dark its heatmap is."""
    return overlay(Image.new("L", (_SIDE, _LINE), 128), np.linspace(0, 1, _SIDE, dtype=np.float32)[None])


def capture(reading: Reading) -> Image.Image:
    name, film = wording.leading(reading), Image.fromarray(reading.film.pixels)
    film = film.resize((_SIDE, min(2 * _SIDE, round(_SIDE * film.height / film.width))))
    said = [
        f"Heatmap of {wording.heat_title(reading, name)}. The colour bar runs from 0 to 1.",
        *reading.alerts,
        *wording.findings(reading),
        *wording.caveats(reading),
        *reading.notes,
        *wording.refinements(reading),
        f"{DISCLAIMER} Model {reading.model_version}.",
    ]
    lines = [line for sentence in said for line in _wrapped(sentence)]
    picture = Image.new("RGB", (_SIDE, film.height + _LINE * (len(lines) + 2)))
    picture.paste(overlay(film, reading.heatmaps[name]))
    picture.paste(_colour_bar(), (0, film.height))
    pen = ImageDraw.Draw(picture)
    if sides_are_known(reading):
        _write(pen, "R", 20, film.height - 26)
        _write(pen, "L", _SIDE - 35, film.height - 26)
    for number, line in enumerate(lines, 2):
        _write(pen, line, 14, film.height + 5 + _LINE * number)
    return picture
