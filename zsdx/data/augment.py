"""Random changes that leave a film's findings as they are."""

import io

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter
from scipy import ndimage

from zsdx.vision.framing import Floats, Pixels, Window

Warp = tuple[float, float, float, float, float, float]


def noise(random: Generator, size: int, cells: float) -> Floats:
    """A smooth random field of about unit variance, with `cells` bumps a side."""
    count = max(2, round(cells))
    coarse = Image.fromarray(random.standard_normal((count, count), dtype=np.float32))
    return np.asarray(coarse.resize((size, size), Image.Resampling.BICUBIC)) * np.float32(1.2)


def jitter(random: Generator, window: Window, strength: float, mirror: bool) -> Warp:
    """A map from the unit square to a shifted, scaled and tilted copy of `window`."""
    side = window.side * np.exp(random.uniform(-0.13, 0.1) * strength)
    aspect = np.exp(random.uniform(-0.035, 0.035) * strength)
    angle = np.radians(random.triangular(-11, 0, 11) * strength)
    x, y = np.array([window.left, window.top]) + window.side * (
        0.5 + random.uniform(-0.045, 0.045, 2) * strength
    )
    wide, tall = side * aspect * (-1 if mirror else 1), side / aspect
    a, b, d, e = wide * np.cos(angle), -tall * np.sin(angle), wide * np.sin(angle), tall * np.cos(angle)
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2


def warp(picture: np.ndarray, how: Warp, size: int, source: Window | None = None) -> np.ndarray:
    """The warped square of a picture, or of a map that spans `source` on that picture."""
    a, b, c, d, e, f = how
    image = Image.fromarray(picture)
    if source is None:
        scale, quality = min(1.0, 1.15 * size / np.hypot(a, d)), Image.Resampling.BICUBIC
        if scale < 1:  # an affine transform does not filter, so shrink first
            shrunk = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
            image = image.resize(shrunk, quality)
        across, down = image.width / picture.shape[1], image.height / picture.shape[0]
    else:
        across = down = len(picture) / source.side
        c, f, quality = c - source.left, f - source.top, Image.Resampling.BILINEAR
    matrix = (a * across / size, b * across / size, c * across, d * down / size, e * down / size, f * down)
    return np.asarray(image.transform((size, size), Image.Transform.AFFINE, matrix, quality))


def random_contrast(random: Generator, square: Pixels) -> Pixels:
    """The same exposure through another window or lookup table."""
    low, high = np.percentile(square[::4, ::4], [1, 99])
    levels = np.clip((np.arange(256) - low) / (high - low + 1) * 0.9 + 0.05, 0, 1)
    levels **= np.exp(random.triangular(-0.45, 0, 0.45))
    levels -= random.triangular(-0.5, 0, 0.7) * np.sin(2 * np.pi * levels) / (2 * np.pi)
    return np.rint(255 * levels).astype(np.uint8)[square]


def _packed(random: Generator, image: Image.Image, least: int, most: int) -> Image.Image:
    packed = io.BytesIO()
    image.save(packed, random.choice(["JPEG", "WEBP"]), quality=int(random.integers(least, most)), method=0)
    return Image.open(packed).convert("L")


def recompress(random: Generator, square: Pixels) -> Pixels:
    """With less of the grain that the training films lost when they were compressed, or with far more."""
    size, roll, values = len(square), random.random(), square.astype(np.float32)
    if roll < 0.45:  # a flat film loses more to compression
        flat = (values - 128) * random.uniform(0.4, 1) + 128
        return np.asarray(_packed(random, Image.fromarray(flat.astype(np.uint8)), 70, 98))
    if roll < 0.65:
        values += noise(random, size, size * random.uniform(0.35, 1)) * random.uniform(0.3, 2.5)
    else:  # sharpened, then shrunk with no filter: the lungs' fine markings turn into speckle
        dark = np.clip(
            1.2 - ndimage.gaussian_filter(values, size / 50) / np.percentile(values, 80), 0.15, 0.7
        )
        values += 2 * dark * random.uniform(0, 2) * (values - ndimage.gaussian_filter(values, 1.5))
        speckle = noise(random, size, size * random.uniform(0.55, 0.9)) * (1 + 0.3 * noise(random, size, 20))
        values += dark * speckle * random.uniform(3, 16)
        small = round(size * random.uniform(0.7, 1))
        shrunk = Image.fromarray(values).resize((small, small), Image.Resampling.NEAREST)
        values = np.asarray(shrunk.resize((size, size), Image.Resampling.BICUBIC))
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


def degrade(random: Generator, square: Pixels) -> Pixels:
    """Another machine's copy: other sharpness, shading, noise and compression.

    In the training films sharpness gives the label away, so it must be made uninformative.
    """
    size = len(square)
    image = Image.fromarray(square)
    choice = random.random()
    if choice < 0.35:
        small = round(size * random.uniform(0.55, 0.9))
        image = image.resize((small, small), Image.Resampling.BILINEAR).resize(
            (size, size), Image.Resampling.BICUBIC
        )
    elif choice < 0.6:  # many digital units boost local contrast
        image = image.filter(
            ImageFilter.UnsharpMask(size * random.uniform(0.004, 0.04), int(random.uniform(30, 130)), 0)
        )
    if random.random() < 0.2:
        image = _packed(random, image, 60, 95)
    values = np.asarray(image, dtype=np.float32)
    spread = float(values[::4, ::4].std())
    values = values + noise(random, size, 3) * (spread * random.uniform(0, 0.12))
    if random.random() < 0.5:
        values += random.standard_normal(values.shape, dtype=np.float32) * (spread * random.uniform(0, 0.035))
    # Leave headroom, so that shading does not clip the darkest lung or the brightest tissue.
    return np.clip(values * 0.9 + 13, 0, 255).astype(np.uint8)
