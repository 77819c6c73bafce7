"""Any user's text, in fonts that have its letters. They ship in `typefaces/`, with their licences."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "DejaVuSans.ttf", "DejaVuSans-Bold.ttf"
# Chinese, Japanese and Korean.
EAST_ASIAN = "wqy-microhei.ttc"


def path(font: str) -> Path:
    return Path(__file__).with_name("typefaces") / font


@cache
def register(font: str) -> frozenset[int]:
    """Make a font known to reportlab, which embeds the letters used. Returns the characters that it has."""
    loaded = TTFont(font, str(path(font)))
    pdfmetrics.registerFont(loaded)
    return frozenset(loaded.face.charToGlyph)


def runs(text: str, usual: str = REGULAR) -> Iterator[tuple[str, str]]:
    """The text in pieces, each after its font. A character that none has is given as its code."""

    def font_of(character: str) -> str | None:
        if character.isspace():
            return usual
        return next((font for font in (usual, REGULAR, EAST_ASIAN) if ord(character) in register(font)), None)

    for font, characters in groupby(text, font_of):
        if font:
            yield font, "".join(characters)
        else:
            yield usual, "".join(f"[U+{ord(character):04X}]" for character in characters)


def markup(text: str, usual: str = REGULAR) -> str:
    """The text as safe markup for a reportlab paragraph whose font is `usual`."""
    register(usual)
    pieces = (
        escape(run) if font == usual else f'<font name="{font}">{escape(run)}</font>'
        for font, run in runs(text, usual)
    )
    return "".join(pieces).replace("\n", "<br/>")
