"""The one colour scale for heatmaps, and a heatmap laid over its film."""

import io
from base64 import b64encode

import numpy as np
from PIL import Image

from zsdx.vision.framing import Floats, Pixels

# Heat, then red, green, blue and opacity. Lightness rises throughout, so it reads without colour.
SCALE = (
    (0.0, (60, 20, 110, 0.0)),
    (0.15, (80, 25, 120, 0.0)),
    (0.35, (165, 45, 110, 0.38)),
    (0.6, (235, 100, 45, 0.5)),
    (0.8, (250, 170, 20, 0.55)),
    (1.0, (252, 240, 90, 0.6)),
)
_TABLE = np.stack(
    [
        np.interp(np.linspace(0, 1, 256), [stop for stop, _ in SCALE], channel)
        for channel in (np.array([colour for _, colour in SCALE]) * (1, 1, 1, 255)).T
    ],
    -1,
).astype(np.uint8)


def reduced(pixels: Pixels, side: int) -> Image.Image:
    film = Image.fromarray(pixels)
    film.thumbnail((side, side))
    return film


def overlay(film: Image.Image, heat: Floats) -> Image.Image:
    levels = Image.fromarray((heat * 255).astype(np.uint8)).resize(film.size, Image.Resampling.BILINEAR)
    levels.putpalette(_TABLE.tobytes(), "RGBA")
    return Image.alpha_composite(film.convert("RGBA"), levels.convert("RGBA")).convert("RGB")


def jpeg(image: Image.Image) -> bytes:
    packed = io.BytesIO()
    image.save(packed, "JPEG", quality=88)
    return packed.getvalue()


def data_uri(pixels: Pixels, side: int) -> str:
    return "data:image/jpeg;base64," + b64encode(jpeg(reduced(pixels, side))).decode()
