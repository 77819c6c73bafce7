"""Any user's text as safe markup for the PDF, in a font that has its letters."""

from functools import cache
from importlib.resources import files
from itertools import groupby
from xml.sax.saxutils import escape

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
# Fonts that PDF viewers supply themselves, by the character set that each covers.
_EAST_ASIAN = {"shift_jis": "HeiseiKakuGo-W5", "gbk": "STSong-Light", "euc_kr": "HYGothic-Medium"}


def path(name: str) -> str:
    return str(files("matplotlib") / "mpl-data" / "fonts" / "ttf" / f"{name}.ttf")


@cache
def register() -> frozenset[int]:
    """Make the fonts known to reportlab, and return the characters that DejaVu has."""
    faces = [TTFont(name, path(name)) for name in (REGULAR, BOLD)]
    for font in (*faces, *map(UnicodeCIDFont, _EAST_ASIAN.values())):
        pdfmetrics.registerFont(font)
    return frozenset(faces[0].face.charToGlyph)


def _font(character: str) -> str | None:
    if character.isspace() or ord(character) in register():
        return REGULAR
    return next(
        (
            font
            for codec, font in _EAST_ASIAN.items()
            if character.isprintable() and character.encode(codec, "ignore")
        ),
        None,
    )


def markup(text: str) -> str:
    """A character that no font has is given as its code, so that it is not silently lost."""
    runs = []
    for font, characters in groupby(text, _font):
        run = "".join(c if font else f"[U+{ord(c):04X}]" for c in characters)
        runs.append(escape(run) if font in (REGULAR, None) else f'<font name="{font}">{run}</font>')
    return "".join(runs).replace("\n", "<br/>")
