"""PNG, JPEG and other picture files."""

import io

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from zsdx.errors import FilmError
from zsdx.films.film import KEPT_SIDE, Film, check_size, sample, shrink, to_bytes

# Naming them keeps Pillow from handing a file to an outside program, as it does for PostScript.
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "JPEG2000", "GIF")


def to_grey(name: str, image: Image.Image) -> NDArray[np.uint8]:
    """One grey channel. A tinted film passes; a picture of many hues does not."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        levels = np.asarray(image)
        return to_bytes(levels, sample(levels))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    if image.mode == "L":
        return np.asarray(image)
    image = image.convert("RGB")
    grey, *chroma = np.asarray(image.resize((64, 64)).convert("YCbCr"), float).reshape(-1, 3).T
    # In a tinted film, hue follows brightness.
    basis = np.vander(grey / 255, 4)
    stray = np.hypot(*(c - basis @ np.linalg.lstsq(basis, c)[0] for c in chroma))
    if np.percentile(stray, 75) > 9:
        raise FilmError(
            name, "This is a colour picture, not an X-ray. Upload the film itself, without overlays."
        )
    return np.asarray(image.convert("L"))


def _is_plain_png(image: Image.Image, data: bytes) -> bool:
    """Greys of up to eight bits, with no chunk before or after them that could change how they look."""
    if (image.format, image.mode) != ("PNG", "L") or image.info.keys() - {"dpi", "aspect", "gamma"}:
        return False
    last = data.rindex(b"IDAT")
    return data.startswith(b"IEND", last + int.from_bytes(data[last - 4 : last]) + 12)


def read_picture(name: str, data: bytes) -> Film:
    with Image.open(io.BytesIO(data), formats=FORMATS) as image:
        check_size(name, *image.size)
        # A phone's JPEG may carry a preview as a second frame.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise FilmError(name, "The file holds several pictures. Export the one frontal film.")
        if _is_plain_png(image, data):  # libpng takes a third less time than Pillow
            return Film(name, shrink(imagecodecs.png_decode(data)))
        image.draft(None, (KEPT_SIDE, KEPT_SIDE))
        ImageOps.exif_transpose(image, in_place=True)
        return Film(name, shrink(to_grey(name, image)))
