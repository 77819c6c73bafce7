"""A heatmap laid over its film."""

import io
from base64 import b64encode

import numpy as np
from PIL import Image

from zsdx.heat_scale import COLOURS
from zsdx.vision.framing import Floats, Pixels


def reduced(pixels: Pixels, side: int) -> Image.Image:
    film = Image.fromarray(pixels)
    film.thumbnail((side, side))
    return film


def overlay(film: Image.Image, heat: Floats) -> Image.Image:
    levels = Image.fromarray((heat * 255).astype(np.uint8)).resize(film.size, Image.Resampling.BILINEAR)
    levels.putpalette(COLOURS.tobytes(), "RGBA")
    return Image.alpha_composite(film.convert("RGBA"), levels.convert("RGBA")).convert("RGB")


def jpeg(image: Image.Image) -> bytes:
    packed = io.BytesIO()
    image.save(packed, "JPEG", quality=88)
    return packed.getvalue()


def data_uri(pixels: Pixels, side: int) -> str:
    return "data:image/jpeg;base64," + b64encode(jpeg(reduced(pixels, side))).decode()
