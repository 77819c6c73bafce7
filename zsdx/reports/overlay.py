"""The one colour scale for heatmaps, and a heatmap laid over its film."""

import io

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


def overlay(pixels: Pixels, heat: Floats, side: int) -> Image.Image:
    film = Image.fromarray(pixels).convert("RGBA")
    film.thumbnail((side, side))
    levels = np.asarray(Image.fromarray(heat).resize(film.size, Image.Resampling.BILINEAR))
    stops, colours = zip(*SCALE, strict=True)
    layer = np.stack(
        [np.interp(levels, stops, channel) for channel in (np.array(colours) * (1, 1, 1, 255)).T], -1
    )
    return Image.alpha_composite(film, Image.fromarray(layer.astype(np.uint8))).convert("RGB")


def jpeg(image: Image.Image) -> bytes:
    packed = io.BytesIO()
    image.save(packed, "JPEG", quality=88)
    return packed.getvalue()
