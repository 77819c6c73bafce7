"""Careless DICOM headers, and what headers say about their pixels."""

import io
import subprocess

import imagecodecs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate
from scipy import ndimage

import zsdx
from tests.support import forms
from tests.support.forms import careless, dataset, dicom, item, saved, table
from tests.support.programs import need
from zsdx.films.contrast import centre
from zsdx.notices import NoticeKind

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PIXELS = forms.bits(12)[::3, ::3].copy()
ROWS, COLUMNS = PIXELS.shape
BYTES = (PIXELS >> 4).astype(np.uint8)
SIGNED = PIXELS.astype(np.int16) - 2048
RAMP = np.arange(4096) * 16
CLEAN = zsdx.read_film(dicom(PIXELS)).pixels


def difference(pixels, reference=CLEAN):
    """In grey levels, on average."""
    assert pixels.shape == reference.shape
    return np.abs(pixels.astype(int) - reference).mean()


def with_words(words, stored=12, **attributes):
    """The header says what it likes of these pixel bytes."""
    return dicom(
        PIXELS, PixelData=words.tobytes(), BitsStored=stored, **{"HighBit": stored - 1, **attributes}
    )


def with_stream(stream, syntax, fragments=1, **attributes):
    ds = dataset(PIXELS, PixelData=encapsulate([bytes(stream)], fragments), **attributes)
    ds["PixelData"].VR = "OB"
    return saved(ds, syntax)


def lossless_jpeg(pixels, bits):
    return imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=bits)


def packed_twelve_bits():
    first, second = PIXELS.ravel().reshape(-1, 2).T.astype("<u4")
    return with_words((first | second << 12).view("u1").reshape(-1, 4)[:, :3], BitsAllocated=12)


def in_functional_groups():
    darkened = np.rint(4095 * (PIXELS / 4095) ** 0.4).astype(np.uint16)
    voi = item(VOILUTSequence=table(65535 * (np.arange(4096) / 4095) ** 2.5))
    return dicom(darkened, NumberOfFrames=1, SharedFunctionalGroupsSequence=item(FrameVOILUTSequence=voi))


SAME_FILM = {
    "VOI LUT one entry short": lambda: dicom(PIXELS, VOILUTSequence=table(RAMP[:-1], count=4096)),
    "VOI LUT half missing": lambda: dicom(PIXELS, VOILUTSequence=table(RAMP[:2048], count=4096)),
    "VOI LUT a fifth missing": lambda: dicom(PIXELS, VOILUTSequence=table(RAMP[:3200], count=4096)),
    "VOI LUT longer than declared": lambda: dicom(PIXELS, VOILUTSequence=table(RAMP, count=256)),
    "VOI LUT for other values": lambda: dicom(PIXELS, VOILUTSequence=table(RAMP, first=20_000)),
    "VOI LUT of zeros": lambda: dicom(PIXELS, VOILUTSequence=table(0 * RAMP)),
    "VOI LUT whose tail is zeros": lambda: dicom(PIXELS, VOILUTSequence=table(RAMP * (RAMP < 16 * 3700))),
    "window that stops short": lambda: dicom(PIXELS, WindowCenter=1780, WindowWidth=3560),
    "VOI LUT of noise": lambda: dicom(
        PIXELS, VOILUTSequence=table(np.random.default_rng(0).permutation(RAMP))
    ),
    "VOI LUT of 8-bit entries": lambda: dicom(
        4095 - PIXELS, VOILUTSequence=table((RAMP[::-1] >> 8).astype("u1").view("<u2"), count=4096)
    ),
    "VOI LUT with an empty item": lambda: dicom(PIXELS, VOILUTSequence=[Dataset()]),
    "VOI LUT in functional groups": in_functional_groups,
    "modality LUT with an empty item": lambda: dicom(PIXELS, ModalityLUTSequence=[Dataset()]),
    "modality LUT for 8 bits": lambda: dicom(PIXELS, ModalityLUTSequence=table(RAMP[:256])),
    "window for 12 bits": lambda: dicom(BYTES, 8, WindowCenter=2048, WindowWidth=2000),
    "window for 8 bits": lambda: dicom(PIXELS, WindowCenter=128, WindowWidth=256),
    "window for unsigned pixels": lambda: dicom(SIGNED, WindowCenter=2048, WindowWidth=4096),
    "window from before the rescale": lambda: dicom(
        PIXELS, RescaleSlope=1, RescaleIntercept=-2000, WindowCenter=2048, WindowWidth=4096
    ),
    "sigmoid of width 1": lambda: dicom(PIXELS, WindowCenter=2048, WindowWidth=1, VOILUTFunction="SIGMOID"),
    "sigmoid beside the values": lambda: dicom(
        PIXELS, WindowCenter=30_000, WindowWidth=4096, VOILUTFunction="SIGMOID"
    ),
    "padding range over the abdomen": lambda: dicom(
        PIXELS, PixelPaddingValue=4095, PixelPaddingRangeLimit=3000
    ),
    "16-bit words under 8 allocated": lambda: dicom(PIXELS, BitsAllocated=8),
    "stray bytes at the end": lambda: dicom(PIXELS) + b"\xff" * 40,
    "padding value inside the film": lambda: dicom(BYTES, 8, PixelPaddingValue=int(np.median(BYTES))),
    "padding range over the film": lambda: dicom(PIXELS, PixelPaddingValue=0, PixelPaddingRangeLimit=4095),
    "more frames stated than held": lambda: dicom(PIXELS, NumberOfFrames=2),
    "more samples stated than held": lambda: dicom(PIXELS, SamplesPerPixel=3),
    "RGB with one sample": lambda: dicom(PIXELS, PhotometricInterpretation="RGB"),
    "palette without tables": lambda: dicom(PIXELS, PhotometricInterpretation="PALETTE COLOR"),
    "high bit 15": lambda: with_words(PIXELS << 4, HighBit=15),
    "high bit 15, signed": lambda: with_words(SIGNED << 4, HighBit=15, PixelRepresentation=1),
    "high bit 15 in error": lambda: with_words(BYTES.astype("u2"), 8, HighBit=15),
    "more bits stored than allocated": lambda: with_words(PIXELS, 20),
    "8-bit words under 16 allocated": lambda: with_words(BYTES, 8),
    "packed 12 bits": packed_twelve_bits,
    "32 bits": lambda: with_words(PIXELS.astype("u4") << 10, 32, BitsAllocated=32),
    "8-bit JPEG under 16 allocated": lambda: with_stream(
        imagecodecs.jpeg8_encode(BYTES, 100), uid.JPEGBaseline8Bit
    ),
    "signed lossless JPEG": lambda: with_stream(
        lossless_jpeg(SIGNED.view("u2") & 0xFFF, 12),
        uid.JPEGLosslessSV1,
        PixelRepresentation=1,
        BitsStored=16,
    ),
    "signed JPEG 2000": lambda: with_stream(
        imagecodecs.jpeg2k_encode(SIGNED, bitspersample=12), uid.JPEG2000Lossless, PixelRepresentation=1
    ),
    "JPEG-LS named JPEG 2000, in fragments": lambda: with_stream(
        imagecodecs.jpegls_encode(PIXELS), uid.JPEG2000, 3
    ),
    "YBR named RGB": lambda: dicom(np.dstack([BYTES, *np.full((2, ROWS, COLUMNS), 128, "u1")]), 8, "RGB"),
    "RGB named YBR": lambda: dicom(np.dstack([BYTES] * 3), 8, "YBR_FULL"),
    "12-bit RGB": lambda: dicom(np.dstack([PIXELS] * 3), 12, "RGB"),
}


def stretched(pixels):
    """Colour pictures keep their own contrast, and grey ones are given the whole range."""
    return (pixels - pixels.mean()) / pixels.std() * CLEAN.std() + CLEAN.mean()


@pytest.mark.parametrize("form", SAME_FILM)
def test_an_odd_header_gives_the_same_picture(form):
    film = zsdx.read_film(SAME_FILM[form]())
    assert difference(stretched(film.pixels)) < 1
    assert not film.notices


@pytest.mark.parametrize(
    "make",
    [
        lambda: with_words(PIXELS, 8),
        lambda: with_words(PIXELS, 11),
        lambda: with_words(PIXELS, PixelRepresentation=1),
        lambda: with_words(SIGNED),
    ],
    ids=["8 of 12 bits", "11 of 12 bits", "wrongly signed", "wrongly unsigned"],
)
def test_bits_that_would_wrap_the_values_around_are_overruled_and_named(make):
    film = zsdx.read_film(make())
    assert difference(film.pixels) < 0.1
    assert "stored bits or sign" in film.notices[0]


OPTIONAL = [
    *("WindowCenter", "WindowWidth", "VOILUTFunction", "RescaleSlope", "RescaleIntercept"),
    *("PixelPaddingValue", "PixelPaddingRangeLimit", "PresentationLUTShape", "PhotometricInterpretation"),
    *("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio"),
    *("NumberOfFrames", "SamplesPerPixel", "PlanarConfiguration", "PixelRepresentation"),
    *("BitsAllocated", "BitsStored", "HighBit", "PatientOrientation", "ViewPosition", "ImageType"),
    *("ShutterShape", "ShutterLeftVerticalEdge", "RadiusOfCircularShutter", "PresentationIntentType"),
    *("PatientAge", "PatientBirthDate", "StudyDate", "StudyTime", "PatientName", "PatientID", "PatientSex"),
    *("SpecificCharacterSet", "SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "Modality"),
]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(OPTIONAL), st.sampled_from(forms.MALFORMED), min_size=1, max_size=6))
def test_malformed_attributes_never_cost_the_film_or_change_it(attributes):
    film = zsdx.read_film(careless(dataset(PIXELS), **attributes))
    assert difference(film.pixels) < 0.1


@pytest.mark.parametrize(
    ("command", "source"),
    [
        (["dcmcjpls"], lambda: with_words(SIGNED & 0xFFF, PixelRepresentation=1)),
        (["dcmcjpeg", "+e1"], lambda: with_words(SIGNED, PixelRepresentation=1)),
        (
            ["dcmcjpeg", "+e1"],
            lambda: dicom(np.dstack([BYTES, *np.full((2, ROWS, COLUMNS), 128, "u1")]), 8, "YBR_FULL"),
        ),
        (["dcmcjpeg", "+eb", "+q", "100"], lambda: dicom(np.dstack([BYTES] * 3), 8, "RGB")),
        (["dcmcjpeg", "+ee", "+q", "100"], lambda: dicom(PIXELS)),
        (["dcmcjpeg", "+ep", "+q", "100"], lambda: dicom(BYTES, 8)),
        (["dcmcjpls", "+in"], lambda: dicom(np.dstack([BYTES] * 3), 8, "RGB")),
        (["dcmcrle"], lambda: dicom(np.dstack([BYTES] * 3), 8, "RGB")),
        (["dcmcrle"], lambda: dicom(SIGNED)),
        (["dcmconv", "+tb"], lambda: dicom(4095 - PIXELS, VOILUTSequence=table(RAMP[::-1]))),
        (
            ["dcmconv", "+ti", "-e"],
            lambda: dicom(2047 - PIXELS.astype("i2"), ModalityLUTSequence=table(RAMP[::-1], 63488)),
        ),
        (["dcmconv", "+tb", "-F"], lambda: dicom(BYTES, 8)),
    ],
)
def test_a_film_that_dcmtk_converted_is_the_same_picture(command, source, tmp_path):
    need(command[0], "dcmtk")
    (tmp_path / "in").write_bytes(source())
    subprocess.run([*command, tmp_path / "in", tmp_path / "out"], check=True)
    assert difference(stretched(zsdx.read_film(tmp_path / "out").pixels)) < 1


@pytest.mark.parametrize(
    ("option", "header"),
    [
        ("+Wi", {"WindowCenter": 2600, "WindowWidth": 2000}),
        ("+Wi", {"WindowCenter": 2600, "WindowWidth": 1500, "VOILUTFunction": "SIGMOID"}),
        ("+Wi", {"WindowCenter": 4200, "WindowWidth": 4000, "RescaleSlope": 2, "RescaleIntercept": -1000}),
        ("+Wl", {"VOILUTSequence": table(65535 * np.linspace(0, 1, 4095) ** 3, count=4096)}),
    ],
)
def test_a_window_or_table_that_fits_is_applied_as_dcmtk_applies_it(option, header, tmp_path):
    need("dcm2pnm", "dcmtk")
    (tmp_path / "in").write_bytes(dicom(PIXELS, **header))
    shown = subprocess.check_output(["dcm2pnm", "-q", option, "1", tmp_path / "in"])
    theirs = stretched(np.asarray(Image.open(io.BytesIO(shown))))
    assert difference(stretched(zsdx.read_film(tmp_path / "in").pixels), theirs) < 1
    assert difference(CLEAN, theirs) > 2


@pytest.mark.parametrize(("clipped", "is_named"), [(0.02, False), (0.13, True)])
def test_a_window_that_saturates_much_of_the_chest_is_named(clipped, is_named):
    low, high = np.quantile(centre(PIXELS), [clipped, 1 - clipped]).round()
    film = zsdx.read_film(dicom(PIXELS, WindowCenter=(low + high) / 2, WindowWidth=high - low))
    assert difference(film.pixels) > 2
    assert ["plain white or black" in notice for notice in film.notices] == ([True] if is_named else [])


ORIENTATIONS = {
    "R\\F": (np.fliplr, "mirrored"),
    "L\\H": (np.flipud, "mirrored"),
    "R\\H": (lambda pixels: np.rot90(pixels, 2), "turned"),
    "F\\R": (np.rot90, "turned"),
    "H\\L": (lambda pixels: np.rot90(pixels, -1), "turned"),
    "F\\L": (np.transpose, "mirrored"),
    "H\\R": (lambda pixels: np.rot90(pixels, 2).T, "mirrored"),
    "ra\\fp": (np.fliplr, "mirrored"),
}


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_the_stated_orientation_is_obeyed_and_named(orientation):
    store, words = ORIENTATIONS[orientation]
    film = zsdx.read_film(dicom(store(PIXELS).copy(), PatientOrientation=orientation))
    assert difference(film.pixels) < 0.1
    assert words in film.notices[0]


@pytest.mark.parametrize("orientation", ["L\\H", "F\\L"])
def test_an_orientation_that_the_picture_belies_does_not_swap_its_sides(orientation, model):
    seen = model.see(zsdx.read_film(dicom(PIXELS, PatientOrientation=orientation)))
    assert difference(seen.film.pixels) == 0
    assert seen.notes == ("The DICOM header's orientation does not fit the picture, so it was ignored.",)


Y, X = np.mgrid[1 : ROWS + 1, 1 : COLUMNS + 1]
BOX = (Y >= 11) & (Y <= 300) & (X >= 21) & (X <= 290)
DISC = np.hypot(Y - 170, X - 150) <= 148
RECTANGLE = {
    "ShutterLeftVerticalEdge": 21,
    "ShutterRightVerticalEdge": 290,
    "ShutterUpperHorizontalEdge": 11,
    "ShutterLowerHorizontalEdge": 300,
}
CIRCLE = {"CenterOfCircularShutter": [170, 150], "RadiusOfCircularShutter": 148}


@pytest.mark.parametrize(
    ("shape", "header", "shown"),
    [
        ("RECTANGULAR", RECTANGLE, BOX),
        ("CIRCULAR", CIRCLE, DISC),
        ("RECTANGULAR\\CIRCULAR", RECTANGLE | CIRCLE, BOX & DISC),
        ("POLYGONAL", {"VerticesOfThePolygonalShutter": [11, 21, 11, 290, 300, 290, 300, 21]}, BOX),
        ("BITMAP", {"ShutterOverlayGroup": 0x6002}, DISC),
    ],
)
def test_what_a_shutter_hides_is_black_and_does_not_set_the_contrast(shape, header, shown):
    glare = np.random.default_rng(0).integers(30_000, 60_000, PIXELS.shape, np.uint16)
    near = ndimage.binary_dilation(shown, iterations=2)
    ds = dataset(np.where(near, PIXELS, glare), 16, ShutterShape=shape, **header)
    ds.add_new(0x60023000, "OW", np.packbits(~shown, bitorder="little").tobytes())
    film = zsdx.read_film(saved(ds))
    assert difference(film.pixels, zsdx.read_film(dicom(PIXELS * shown)).pixels) < 2
    assert not film.notices


def test_a_shutter_over_the_chest_is_named_in_a_reading_and_in_a_refusal(model):
    def shuttered(**edges):
        return zsdx.read_film(dicom(PIXELS, ShutterShape="RECTANGULAR", **RECTANGLE | edges))

    assert "shutter hides" in shuttered(ShutterLowerHorizontalEdge=240).notices[0]
    with pytest.raises(zsdx.FilmError, match="shutter hides"):
        model.see(shuttered(ShutterRightVerticalEdge=140, ShutterLowerHorizontalEdge=140))


@pytest.mark.parametrize("other", [{"ImagerPixelSpacing": [0.14, 0.14]}, {"PixelAspectRatio": [3, 4]}])
def test_a_film_is_not_stretched_when_attributes_disagree_on_the_pixel_shape(other):
    film = zsdx.read_film(dicom(PIXELS, PixelSpacing=[0.2, 0.14], **other))
    assert difference(film.pixels) == 0
    assert "disagree on the pixel shape" in film.notices[0]


@pytest.mark.parametrize(
    ("header", "what"),
    [
        ({"ShutterShape": "RECTANGULAR"}, "shutter"),
        ({"ShutterShape": "RECTANGULAR", **dict.fromkeys(RECTANGLE, 0)}, "shutter"),
        ({"ShutterShape": "RECTANGULAR", **{edge: 8 * at for edge, at in RECTANGLE.items()}}, "shutter"),
        ({"ShutterShape": "CIRCULAR", **CIRCLE, "RadiusOfCircularShutter": -5}, "shutter"),
        ({"ShutterShape": "BITMAP", "ShutterOverlayGroup": 0x6000}, "shutter"),
        ({"PixelSpacing": [0.1, 0.3]}, "pixel shape"),
    ],
)
def test_geometry_that_cannot_be_this_films_is_ignored_and_named(header, what):
    film = zsdx.read_film(dicom(PIXELS, **header))
    assert difference(film.pixels) == 0
    assert film.notices == (f"The DICOM header's {what} does not fit the picture, so it was ignored.",)


@pytest.mark.parametrize(
    "header",
    [
        {"NominalScannedPixelSpacing": b"0.1\\0.2"},
        {"PixelAspectRatio": b"1\\2"},
        {"PixelSpacing": b"0\\0", "ImagerPixelSpacing": b"0,1\\0,2"},
    ],
)
def test_oblong_pixels_are_made_square(header):
    rows, columns = zsdx.read_film(careless(dataset(PIXELS[:, ::2].copy()), **header)).pixels.shape
    assert rows / columns == pytest.approx(ROWS / COLUMNS, abs=0.01)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ({"ViewPosition": "RLD"}, "decubitus"),
        ({"ViewCodeSequence": item(CodeMeaning="left lateral decubitus")}, "decubitus"),
        ({"ViewPosition": "LAO"}, "oblique"),
        ({"ViewPosition": "AP LORDOTIC"}, "lordotic"),
        ({"PatientOrientation": "A\\F"}, "lateral"),
        ({"SOPClassUID": uid.DigitalXRayImageStorageForProcessing}, "raw detector data"),
        ({"ImageType": "DERIVED\\PRIMARY\\SOFT_TISSUE"}, "subtraction"),
        ({"SeriesDescription": "Smith: bone suppression"}, "subtraction"),
        ({"ImageType": "DERIVED\\SECONDARY"}, "derived"),
    ],
)
def test_an_unusual_kind_of_film_is_named_in_its_reading(header, words, model):
    [note] = model.see(zsdx.read_film(dicom(PIXELS, **header))).notes
    assert note.kind is NoticeKind.HEADER
    assert words in note
    assert "SMITH" not in note.upper()


def test_raw_dose_is_shown_as_attenuation_and_named():
    dose = np.rint(16000 * np.exp(-3.5 * (PIXELS / 4095))).astype(np.uint16)
    raw = {"PresentationIntentType": "FOR PROCESSING", "PixelIntensityRelationship": "LIN"}
    film = zsdx.read_film(dicom(dose, 14, "MONOCHROME1", **raw))
    assert difference(film.pixels) < 1
    assert "raw detector data" in film.notices[0]


@pytest.mark.parametrize(
    ("header", "view"),
    [
        ({"ViewPosition": "pa"}, "PA"),
        ({"ViewPosition": "AP SUPINE"}, "AP"),
        ({"ViewPosition": "LEFT LATERAL"}, "LATERAL"),
        ({"ViewPosition": "RL"}, "LATERAL"),
        ({"ViewCodeSequence": item(CodeMeaning="antero-posterior")}, "AP"),
        ({"ViewCodeSequence": item(CodeMeaning="lateral")}, "LATERAL"),
    ],
)
def test_the_view_is_known_however_it_is_worded(header, view):
    assert zsdx.read_film(dicom(PIXELS, **header)).view == view


@pytest.mark.parametrize(
    ("header", "age"),
    [
        ({"PatientAge": b"12"}, 12),
        ({"PatientAge": b"12 years"}, 12),
        ({"PatientAge": b"30mo"}, 2),
        ({"PatientAge": b"999Y"}, None),
        ({"PatientAge": b"n/a", "PatientBirthDate": b"2014.05.07", "StudyDate": b"2024-05-06"}, 9),
        ({"PatientBirthDate": b"25/12/2014", "ContentDate": b"20240506101500"}, 9),
        ({"PatientBirthDate": b"20141345", "StudyDate": b"20240506"}, None),
        ({"PatientBirthDate": b"05/06/2014", "StudyDate": b"20240506"}, None),
    ],
)
def test_an_age_is_taken_from_a_careless_header(header, age):
    assert zsdx.read_film(careless(dataset(PIXELS), **header)).age == age


def index():
    ds = Dataset()
    ds.ensure_file_meta()
    ds.file_meta.MediaStorageSOPClassUID = uid.MediaStorageDirectoryStorage
    ds.file_meta.MediaStorageSOPInstanceUID, ds.FileSetID = "1.2.3", "CD"
    return saved(ds, uid.ExplicitVRLittleEndian)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (index, "an index"),
        (lambda: with_stream(b"\0\0\1\xb3", uid.MPEG2MPML), "a video"),
        (lambda: with_words(PIXELS[: ROWS // 2]), "not of the size"),
        (lambda: dicom(PIXELS, Rows=None), "does not give the picture's size"),
        (lambda: dicom(PIXELS, Modality="ct\\sr"), "CT slice"),
    ],
)
def test_a_refusal_gives_its_true_cause(content, cause):
    with pytest.raises(zsdx.FilmError, match=cause):
        zsdx.read_film(content())
