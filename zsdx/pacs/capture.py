"""A reading as one captioned picture, for viewers that show only images."""

import textwrap

from PIL import Image, ImageDraw, ImageFont

from zsdx.config import DISCLAIMER
from zsdx.reports import fonts, wording
from zsdx.reports.overlay import overlay
from zsdx.scoring.reading import Reading

_SIDE, _LINE = 1024, 28


def capture(reading: Reading) -> Image.Image:
    name, film = wording.leading(reading), Image.fromarray(reading.film.pixels)
    film = film.resize((_SIDE, min(2 * _SIDE, round(_SIDE * film.height / film.width))))
    said = [
        f"Heatmap of {wording.heat_title(reading, name)}",
        *reading.alerts,
        *wording.findings(reading),
        *wording.reminders(reading),
        *reading.notes,
        f"{DISCLAIMER} Model {reading.model_version}.",
    ]
    lines = [line for sentence in said for line in textwrap.wrap(sentence, 86)]
    picture = Image.new("RGB", (_SIDE, film.height + _LINE * (len(lines) + 1)))
    picture.paste(overlay(film, reading.heatmaps[name]))
    pen, font = ImageDraw.Draw(picture), ImageFont.truetype(fonts.path(fonts.REGULAR), 20)
    for side, x in (("R", 20), ("L", _SIDE - 35)):
        pen.text((x, film.height - 45), side, "white", font, stroke_width=3, stroke_fill="black")
    for number, line in enumerate(lines):
        pen.text((14, film.height + _LINE * (number + 0.5)), line, "white", font)
    return picture
