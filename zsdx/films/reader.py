"""File to film. The type is taken from the content, never from the name."""

import os
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from zsdx.errors import FilmError
from zsdx.films.dicom import is_dicom, read_dicom
from zsdx.films.film import MAX_PIXELS, Film, check_bytes
from zsdx.films.pictures import SIGNATURES, read_picture
from zsdx.films.quiet import QUIET


def read_film(source: str | os.PathLike[str] | bytes, name: str | None = None) -> Film:
    """Read a DICOM, PNG, JPEG, TIFF, WebP or BMP file, from its path or its content.

    Raises `FilmError`, which names the file and the cause.
    """
    name = name or ("film" if isinstance(source, bytes) else os.fspath(source))
    data = source if isinstance(source, bytes) else _content(Path(source), name)
    check_bytes(name, len(data))
    if not data:
        raise FilmError(name, "The file is empty. Copy or export it again.")
    try:
        with QUIET:
            film = read_dicom(name, data) if is_dicom(data) else read_picture(name, data)
    except FilmError:
        raise
    except UnidentifiedImageError:
        if data.startswith(SIGNATURES):
            raise FilmError(
                name, "The picture is cut short, or of a rare kind. Export it again as DICOM or plain PNG."
            ) from None
        raise FilmError(
            name, "This is not a DICOM file or a picture. Use DICOM, PNG, JPEG, TIFF, WebP or BMP."
        ) from None
    except Image.DecompressionBombError:
        raise FilmError(
            name, f"The picture has more than {MAX_PIXELS // 10**6} megapixels. Export it smaller."
        ) from None
    except Exception as error:  # decoders raise every kind of error on broken bytes
        raise FilmError(name, "The file is damaged or cut short. Copy or export it again.") from error
    if int(film.pixels.max()) - int(film.pixels.min()) < 4:
        raise FilmError(name, "The picture is blank. Export the film again.")
    return film


def _content(path: Path, name: str) -> bytes:
    try:
        check_bytes(name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise FilmError(name, f"The file cannot be opened: {error.strerror}.") from None
