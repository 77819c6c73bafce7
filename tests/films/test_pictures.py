"""Picture files that are not plain greys, and pictures that were made from a film."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageOps

import zsdx
from tests.support import forms
from zsdx.reports.overlay import overlay

DEEP = forms.bits(12)[::3, ::3].copy()
GREY = Image.fromarray(forms.bits(8)[::3, ::3].copy())
RGB = np.dstack([DEEP] * 3)


def tiff(*pages):
    with tifffile.TiffWriter(out := io.BytesIO()) as writer:
        for pixels, options in pages:
            writer.write(pixels, **options)
    return out.getvalue()


SAME_PICTURE = {
    "thumbnail after": lambda: tiff((DEEP, {}), (DEEP[::8, ::8], {"subfiletype": 1})),
    "thumbnail before": lambda: tiff((np.asarray(GREY)[::8, ::8], {"subfiletype": 1}), (DEEP, {})),
    "unmarked pyramid": lambda: tiff((DEEP, {}), (DEEP[::2, ::2], {}), (DEEP[::4, ::4], {})),
    "RGB TIFF": lambda: tiff((RGB, {"photometric": "rgb"})),
    "planar TIFF": lambda: tiff((np.stack([DEEP] * 3), {"photometric": "rgb", "planarconfig": "separate"})),
    "turned RGB TIFF": lambda: tiff((np.rot90(RGB), {"photometric": "rgb", "extratags": [(274, "H", 1, 6)]})),
    "RGB PNG": lambda: imagecodecs.png_encode(RGB),
    "PNG with alpha": lambda: imagecodecs.png_encode(np.dstack([DEEP, np.full_like(DEEP, 65535)])),
    "RGB JPEG 2000": lambda: imagecodecs.jpeg2k_encode(RGB, reversible=True),
    "malformed EXIF": lambda: forms.picture(Image.fromarray(DEEP), exif=b"Exif\0\0nonsense"),
}


@pytest.mark.parametrize("form", SAME_PICTURE)
def test_twelve_bits_are_read_whole_from_any_picture(form):
    plain = zsdx.read_film(forms.picture(Image.fromarray(DEEP))).pixels
    assert np.abs(zsdx.read_film(bytes(SAME_PICTURE[form]())).pixels.astype(int) - plain).max() <= 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: tiff((DEEP, {}), (DEEP[:, 40:], {})), "several pictures"),
        (lambda: forms.picture(GREY, "TIFF", compression="tiff_lzw")[:5000], "cut short"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tiff_is_refused_by_its_true_cause(content, cause):
    with pytest.raises(zsdx.FilmError, match=cause):
        zsdx.read_film(content())


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize(("peak", "spread"), [(0.4, 0.15), (0.9, 0.03), (1, 0.2)])
def test_a_picture_with_our_heatmap_on_it_is_refused(peak, spread, kind):
    y, x = np.mgrid[:64, :64] / 64
    heat = peak * np.exp(-((x - 0.3) ** 2 + (y - 0.5) ** 2) / (2 * spread**2))
    with pytest.raises(zsdx.FilmError, match="zsdx heatmap"):
        zsdx.read_film(forms.picture(overlay(GREY, heat), kind))


def cast(gains):
    return Image.fromarray((np.asarray(GREY)[..., None] * np.array(gains)).clip(0, 255).astype(np.uint8))


def marked(box):
    ImageDraw.Draw(picture := GREY.convert("RGB")).rectangle(box, "red")
    return picture


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: cast((0.85, 0.95, 1.05)), ["colour cast"]),
        (lambda: cast((1, 0.93, 0.85)), ["colour cast"]),
        (lambda: marked((60, 100, 110, 150)), ["coloured marks"]),
        (lambda: marked((5, 5, 15, 15)), []),
        (lambda: marked((40, 100, 200, 100)), []),
        (lambda: ImageOps.colorize(GREY, "black", "white", "#9070a0"), []),
    ],
)
def test_a_photograph_or_a_marked_picture_is_named(make, words):
    notices = zsdx.read_film(forms.picture(make(), "JPEG", quality=90)).notices
    assert len(notices) == len(words)
    assert all(word in notice for word, notice in zip(words, notices, strict=True))
