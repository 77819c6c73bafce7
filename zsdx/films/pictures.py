"""PNG, JPEG and other picture files."""

import io
from contextlib import suppress
from functools import partial

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageSequence, TiffImagePlugin

from zsdx.errors import FilmError
from zsdx.films.colours import from_channels, to_grey
from zsdx.films.film import KEPT_SIDE, Film, check_bytes, check_size, shrink
from zsdx.films.streams import Stream

# Naming them keeps Pillow from handing a file to an outside program, as it does for PostScript.
FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "JPEG2000", "GIF")
SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8")
_PNG_BIT_DEPTH_AT = 24
_REDUCED_COPY_OR_MASK = 0b101


def _is_plain_png(image: Image.Image, data: bytes) -> bool:
    """Greys of up to eight bits, with no chunk before or after them that could change how they look."""
    if (image.format, image.mode) != ("PNG", "L") or image.info.keys() - {"dpi", "aspect", "gamma"}:
        return False
    last = data.rindex(b"IDAT")
    return data.startswith(b"IEND", last + int.from_bytes(data[last - 4 : last]) + 12)


def _seek_film(name: str, image: Image.Image) -> None:
    """Go to the file's one picture, past any thumbnails of it."""
    # A phone's JPEG may carry a preview as a second frame.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        areas = {
            image.tell(): image.width * image.height
            for _ in ImageSequence.Iterator(image)
            if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_COPY_OR_MASK
        }
        largest = max(areas.values(), default=0)
        if len(pages := [page for page, area in areas.items() if area > largest / 3]) == 1:
            image.seek(pages[0])
            return
    raise FilmError(name, "The file holds several pictures. Export the one frontal film.")


def _deep_colour(name: str, image: Image.Image, data: bytes) -> np.ndarray | None:
    """The channels of a picture that has over 8 bits in each, of which Pillow would keep the top 8."""
    if image.mode not in ("RGB", "RGBA", "LA"):
        return None
    if (
        isinstance(image, TiffImagePlugin.TiffImageFile)
        and max(image.tag_v2[ExifTags.Base.BitsPerSample]) > 8
    ):
        decode = partial(imagecodecs.tiff_decode, index=image.tell())
    elif image.format == "PNG" and data[_PNG_BIT_DEPTH_AT] > 8:
        decode = partial(imagecodecs.png_decode)
    elif image.format == "JPEG2000" and Stream.of(data).precision > 8:
        decode = partial(imagecodecs.jpeg2k_decode)
    else:
        return None
    check_bytes(name, 2 * image.width * image.height * len(image.getbands()))
    channels = decode(data)
    channels = np.moveaxis(channels, np.argmin(channels.shape), -1)  # a TIFF may keep them in planes
    return channels[..., :3] if channels.shape[2] > 2 else channels[..., [0, 0, 0]]


def _loaded(name: str, image: Image.Image, data: bytes) -> Image.Image:
    """Decoded, and turned as its EXIF orientation says."""
    if (channels := _deep_colour(name, image, data)) is None:
        image.draft(None, (KEPT_SIDE, KEPT_SIDE))
        image.load()
        loaded = image
    else:
        loaded = from_channels(channels)
    with suppress(Exception):  # a malformed EXIF block must not cost the film
        loaded.getexif()[ExifTags.Base.Orientation] = image.getexif()[ExifTags.Base.Orientation]
        ImageOps.exif_transpose(loaded, in_place=True)
    return loaded


def read_picture(name: str, data: bytes) -> Film:
    with Image.open(io.BytesIO(data), formats=FORMATS) as image:
        _seek_film(name, image)
        check_size(name, *image.size)
        if _is_plain_png(image, data):  # libpng takes a third less time than Pillow
            return Film(name, shrink(imagecodecs.png_decode(data)))
        greys, notices = to_grey(name, _loaded(name, image, data))
        return Film(name, shrink(greys), notices=tuple(notices))
