"""A picture in colour as a grey one, and what its colours give away."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zsdx.errors import FilmError
from zsdx.films.contrast import sample, to_bytes
from zsdx.heat_scale import COLOURS
from zsdx.notices import Notice, NoticeKind

_THUMBNAIL = (128, 128)
# Distances in the plane of Cb and Cr, whose axes run from -128 to 127.
_NEUTRAL, _PLAINLY_COLOURED = 4, 9
_PHOTOGRAPHED = Notice(
    NoticeKind.PICTURE,
    "The picture has a colour cast, as a photograph of a screen or a film has. "
    "Glare and tilt can hide or mimic signs, so use the original file if you can.",
)
_MARKED = Notice(
    NoticeKind.PICTURE,
    "The picture has coloured marks, which can hide or mimic signs. Use the original file if you can.",
)


def _luma_and_chroma(image: Image.Image) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's Y, and its Cb and Cr as one complex number."""
    luma, blue, red = np.asarray(image.convert("YCbCr"), np.float32).reshape(-1, 3).T
    return luma, (blue - 128) + 1j * (red - 128)


# Whatever grey lies beneath it, a heatmap's pixel has one of these.
_HEAT_CHROMA = _luma_and_chroma(Image.fromarray(COLOURS[None, :, :3]))[1] * COLOURS[:, 3] / 255


def _has_our_heatmap(luma: np.ndarray, chroma: np.ndarray) -> bool:
    if np.mean((abs(chroma) < _NEUTRAL) & (luma > 40) & (luma < 215)) < 0.05:
        return False  # no grey is left, so it is tinted
    coloured = chroma[abs(chroma) > _PLAINLY_COLOURED]
    on_scale = coloured[abs(coloured[:, None] - _HEAT_CHROMA[::4]).min(axis=1) < _NEUTRAL]
    # A heatmap fades out through purple, which a red or a yellow arrow does not.
    is_much = len(on_scale) > max(0.001 * len(chroma), 0.3 * len(coloured))
    return is_much and bool(np.mean(on_scale.real > 0) > 0.1)


def _has_cast(luma: np.ndarray, chroma: np.ndarray) -> bool:
    """A camera's white balance colours the highlights most. A tint fades towards white."""
    by_brightness = np.array_split(chroma[luma.argsort()], 10)
    midtones, highlights = abs(by_brightness[5].mean()), abs(by_brightness[8].mean())
    return bool(highlights > max(_NEUTRAL, 0.9 * midtones))


def _judge(name: str, image: Image.Image) -> list[Notice]:
    luma, chroma = _luma_and_chroma(image.resize(_THUMBNAIL, Image.Resampling.BOX))
    if abs(chroma).max() < _NEUTRAL:
        return []
    if _has_our_heatmap(luma, chroma):
        raise FilmError(name, "This picture has a zsdx heatmap drawn on it. Choose the original film.")
    # In a tinted film, hue follows brightness.
    basis = np.vander(luma / 255, 4)
    stray = abs(chroma - basis @ np.linalg.lstsq(basis, chroma)[0])
    if np.mean(stray > _PLAINLY_COLOURED) > 0.25:
        raise FilmError(
            name, "This is a colour picture, not an X-ray. Upload the film itself, without overlays."
        )
    if np.mean(stray > 2 * _PLAINLY_COLOURED) > 0.01:
        return [_MARKED]
    return [_PHOTOGRAPHED] if _has_cast(luma, chroma) else []


def to_grey(name: str, image: Image.Image) -> tuple[NDArray[np.uint8], list[Notice]]:
    """One grey channel. A tinted film passes; a heatmap or a picture of many hues does not."""
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return to_bytes(np.asarray(image)), []
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    if image.mode == "L":
        return np.asarray(image), []
    image = image if image.mode == "RGB" else image.convert("RGB")
    return np.asarray(image.convert("L")), _judge(name, image)


def from_channels(channels: np.ndarray) -> Image.Image:
    """Three channels of any depth as an 8-bit picture.

    Headers often misname the colour space. Only in YCbCr does the first channel hold most of the contrast.
    """
    first, *others = sample(channels)[::3, ::3].std(axis=(0, 1))
    is_ycbcr = max(others) < first / 2
    if channels.itemsize > 1:
        return Image.fromarray(to_bytes(channels[..., 0] if is_ycbcr else channels))
    rows, columns, _ = channels.shape
    return Image.frombytes("YCbCr" if is_ycbcr else "RGB", (columns, rows), channels.tobytes())
