"""PNG, JPEG and other picture files."""

import io

import numpy as np
from PIL import Image, ImageOps

from zsdx.errors import FilmError
from zsdx.films.film import KEPT_SIDE, Film, check_size, sample, shrink, to_bytes

# Naming them keeps Pillow from handing a file to an outside program, as it does for PostScript.
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "JPEG2000", "GIF")


def to_grey(name: str, image: Image.Image) -> Image.Image:
    """One grey channel. A tinted film passes; a picture of many hues does not."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        levels = np.asarray(image)
        return Image.fromarray(to_bytes(levels, sample(levels)))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    if image.mode == "L":
        return image
    image = image.convert("RGB")
    grey, *chroma = np.asarray(image.resize((64, 64)).convert("YCbCr"), float).reshape(-1, 3).T
    # In a tinted film, hue follows brightness.
    basis = np.vander(grey / 255, 4)
    stray = np.hypot(*(c - basis @ np.linalg.lstsq(basis, c)[0] for c in chroma))
    if np.percentile(stray, 75) > 9:
        raise FilmError(
            name, "This is a colour picture, not an X-ray. Upload the film itself, without overlays."
        )
    return image.convert("L")


def read_picture(name: str, data: bytes) -> Film:
    with Image.open(io.BytesIO(data), formats=FORMATS) as image:
        check_size(name, *image.size)
        # A phone's JPEG may carry a preview as a second frame.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise FilmError(name, "The file holds several pictures. Export the one frontal film.")
        image.draft(None, (KEPT_SIDE, KEPT_SIDE))
        ImageOps.exif_transpose(image, in_place=True)
        return Film(name, np.asarray(shrink(to_grey(name, image))))
