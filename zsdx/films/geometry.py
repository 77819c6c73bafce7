"""What a DICOM header says of its picture's shape: the pixels' aspect, the shutter and the orientation."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from zsdx.films.film import Film
from zsdx.films.header import Header
from zsdx.notices import Notice, NoticeKind

_SPACINGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio")
# No detector's pixels, and no chest film, are more oblong than these.
_MOST_OBLONG_PIXEL, _MOST_OBLONG_FILM = 5, 1.7
_SAME_ASPECT = 1.02
_LEAST_SHOWN = 1 / 16
# On a grid this coarse, noise averages out and anatomy still shades by this many greys around a cell.
_GRID, _LEAST_SHADING = (64, 64), 5
_MOST_DETAIL_HIDDEN = 0.02
_EDGES = ("LeftVertical", "UpperHorizontal", "RightVertical", "LowerHorizontal")


def _ignored(what: str) -> Notice:
    return Notice(
        NoticeKind.HEADER, f"The DICOM header's {what} does not fit the picture, so it was ignored."
    )


def _oblong(ratio: float) -> float:
    return max(ratio, 1 / ratio)


def pixel_aspect(header: Header) -> tuple[float, list[Notice]]:
    """A pixel's height over its width. It is taken as square unless the header is clear and plausible."""
    pairs = (pair for pair in map(header.numbers, _SPACINGS) if len(pair) == 2)
    aspects = [pair[0] / pair[1] for pair in pairs if 0 < max(pair) < _MOST_OBLONG_PIXEL * min(pair)]
    if not aspects:
        return 1.0, []
    if max(aspects) > _SAME_ASPECT * min(aspects):
        at_odds = (
            "The DICOM header's attributes disagree on the pixel shape, so the pixels were taken as square. "
            "Check the film's proportions."
        )
        return 1.0, [Notice(NoticeKind.HEADER, at_odds)]
    stored = header.integer("Rows") / header.integer("Columns")
    if _oblong(stored * aspects[0]) > max(_MOST_OBLONG_FILM, 1.1 * _oblong(stored)):
        return 1.0, [_ignored("pixel shape")]
    return aspects[0], []


def _opening(header: Header, shape: str, aspect: float) -> NDArray[np.bool_] | None:
    """What one shutter leaves open, or None if it is malformed or was made for a larger picture."""
    rows, columns = header.integer("Rows"), header.integer("Columns")
    reach = 1.25 * np.array([columns, rows])
    pen = ImageDraw.Draw(opening := Image.new("1", (columns, rows)))

    def points(*keywords: str) -> np.ndarray:
        """As x and y from 0. The header counts from 1."""
        numbers = [number for keyword in keywords for number in header.numbers(keyword)]
        found = np.reshape(numbers[: len(numbers) // 2 * 2], (-1, 2)) - 1
        found = found if shape == "RECTANGULAR" else found[:, ::-1]
        return found if (np.abs(found) < reach).all() else found[:0]

    if shape == "RECTANGULAR" and len(corners := points(*(f"Shutter{edge}Edge" for edge in _EDGES))) == 2:
        pen.rectangle([*corners.min(axis=0), *corners.max(axis=0)], fill=1)
    elif shape == "CIRCULAR" and len(middle := points("CenterOfCircularShutter")) == 1:
        radii = np.clip(header.integer("RadiusOfCircularShutter"), 0, reach.sum()) * np.array([1, 1 / aspect])
        pen.ellipse([*(middle[0] - radii), *(middle[0] + radii)], fill=1)
    elif shape == "POLYGONAL" and len(vertices := points("VerticesOfThePolygonalShutter")) > 2:
        pen.polygon(vertices.ravel().tolist(), fill=1)
    elif shape == "BITMAP" and (group := header.integer("ShutterOverlayGroup")):
        overlay_data = header.words(group << 16 | 0x3000).astype("<u2").view("u1")
        hidden = np.unpackbits(overlay_data, bitorder="little")[: rows * columns]
        return hidden.reshape(rows, columns) == 0 if len(hidden) == rows * columns else None
    else:
        return None
    return np.asarray(opening)


def shutter(
    header: Header, aspect: float, shape: tuple[int, ...]
) -> tuple[NDArray[np.bool_] | None, list[Notice]]:
    """Which pixels of a decoded picture of this shape are to be shown. None stands for all."""
    openings = [_opening(header, name, aspect) for name in set(header.terms("ShutterShape")) - {""}]
    usable = [opening for opening in openings if opening is not None and opening.mean() > _LEAST_SHOWN]
    shown = np.logical_and.reduce(usable) if usable else None
    if shown is None or shown.mean() <= _LEAST_SHOWN:
        return None, [_ignored("shutter")] if openings else []
    decoded_size = Image.fromarray(shown).resize((shape[1], shape[0]), Image.Resampling.NEAREST)
    return np.asarray(decoded_size), [_ignored("shutter")] if len(usable) < len(openings) else []


def hidden_detail_notices(greys: NDArray[np.uint8], shown: NDArray[np.bool_] | None) -> list[Notice]:
    """A shutter is meant for the blank surround, so one that covers anatomy is named."""
    if shown is None:
        return []
    coarse, open_part = (
        cv2.resize(picture, _GRID, interpolation=cv2.INTER_AREA) for picture in (greys, shown * np.uint8(255))
    )
    is_shaded = cv2.morphologyEx(coarse, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) >= _LEAST_SHADING
    # A collimator's edge or a line of lettering is too thin to outlast this.
    is_detail = cv2.morphologyEx(is_shaded.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)) > 0
    beyond_edge = cv2.dilate(open_part, np.ones((3, 3), np.uint8)) == 0
    if (is_detail & beyond_edge).mean() <= _MOST_DETAIL_HIDDEN:
        return []
    hides = (
        f"The DICOM header's shutter hides {1 - shown.mean():.0%} of the picture, not just blank border. "
        "What it hides was not read. If that is part of the chest, export the film without the shutter."
    )
    return [Notice(NoticeKind.HEADER, hides)]


def oriented(header: Header, film: Film) -> Film:
    """With the head at the top and the patient's left on the viewer's right (PS3.3 C.7.6.1.1.1)."""
    directions = [term[:1] for term in header.terms("PatientOrientation")]
    if len(directions) != 2:
        return film
    pixels, (rightward, downward) = film.pixels, directions
    if is_sideways := rightward in ("H", "F"):
        pixels, rightward, downward = pixels.T, downward, rightward
    if rightward in ("A", "P") and downward in ("H", "F"):
        side_on = (
            "The DICOM header's orientation is that of a lateral view. Check the view and the side marker."
        )
        return film.with_notice(Notice(NoticeKind.HEADER, side_on))
    if rightward not in ("L", "R") or downward not in ("H", "F") or directions == ["L", "F"]:
        return film
    flips = [axis for axis, is_reversed in enumerate([downward == "H", rightward == "R"]) if is_reversed]
    if (len(flips) + is_sideways) % 2:
        done = "is stored mirrored, so it was flipped back. Check the side marker."
    else:
        done = "is stored turned, so it was turned upright."
    righted = replace(
        film,
        pixels=np.ascontiguousarray(np.flip(pixels, tuple(flips))),
        as_stored=film.with_notice(_ignored("orientation")),
    )
    return righted.with_notice(Notice(NoticeKind.HEADER, f"The DICOM header says that the film {done}"))
