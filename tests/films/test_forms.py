import contextlib
import csv
import io
import logging
import zipfile
from dataclasses import replace

import imagecodecs
import numpy as np
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from pydicom import Dataset, uid
from sklearn.datasets import load_sample_image

import zsdx
from tests.support import forms
from tests.support.browser import download, run, upload
from tests.support.samples import CHEST, LEG, SAMPLES
from zsdx.films.sources import in_paths, in_upload


@pytest.fixture(scope="module")
def clean(model, library):
    return model.read([zsdx.read_film(forms.FORMS["plain DICOM"]())], library)[0]


def heat_at(reading, name, point):
    heat = reading.heatmaps[name]
    return heat[int(point[1] * heat.shape[0]), int(point[0] * heat.shape[1])]


@pytest.mark.parametrize("form", forms.FORMS)
def test_the_same_exposure_reads_the_same(form, model, library, clean):
    [other] = model.read([zsdx.read_film(forms.FORMS[form]())], library)
    assert bool(other.notes) == (form in ("negative", "sideways", "upside down negative"))
    assert other.scores == pytest.approx(clean.scores, abs=0.03)
    if form not in ("black border", "white border", "padding"):
        for name in ("Nodule or mass", "COVID-19"):
            assert heat_at(clean, name, other.peaks[name]) > 0.8 * clean.scores[name]


def test_every_form_reads_the_same_on_the_command_line_and_in_the_app(page, model, clean, tmp_path):
    for number, make in enumerate(forms.FORMS.values()):
        (tmp_path / f"{number}{('', '.DCM', '.jpg')[number % 3]}").write_bytes(make())
    printed = run("score", tmp_path, "--format", "csv").stdout
    upload(page, sorted(tmp_path.iterdir()))
    # The app keeps a film once, and some of the lossless pictures are the very same film when upright.
    films = (seen.film for seen in model.see_files([tmp_path]))
    different = len(
        {(film.pixels.tobytes(), film.identity, film.study.get("SOPInstanceUID")) for film in films}
    )
    exported = download(page, "Worklist as CSV").decode("utf-8-sig")
    for table, count in ((printed, len(forms.FORMS)), (exported, different)):
        rows = list(csv.DictReader(io.StringIO(table)))
        assert len(rows) == count
        for name in clean.scores.keys() & rows[0].keys():
            assert [float(row[name]) for row in rows] == pytest.approx(
                [clean.scores[name]] * len(rows), abs=0.03
            )


def test_lettering_far_above_the_films_range_survives_a_large_jpeg_2000():
    pixels = np.repeat(np.repeat(forms.bits(12), 2, 0), 2, 1)
    pixels[41:200:6, 41:500] = 65535
    film = forms.dataset(pixels, 16)
    plain = zsdx.read_film(forms.saved(film)).pixels
    film.compress(uid.JPEG2000Lossless)
    assert zsdx.read_film(forms.saved(film)).pixels.std() == pytest.approx(plain.std(), rel=0.05)


@pytest.mark.parametrize("order", ["<", ">"])
def test_signed_pixels_need_not_fill_their_unused_bits(order):
    signed = forms.bits(12).astype("i2") - 2048
    syntax = uid.ExplicitVRLittleEndian if order == "<" else uid.ExplicitVRBigEndian
    bare = forms.dataset(signed, PixelData=(signed & 0xFFF).astype(f"{order}i2").tobytes())
    assert (
        zsdx.read_film(forms.saved(bare, syntax)).pixels == zsdx.read_film(forms.dicom(signed)).pixels
    ).all()


def test_a_grey_png_is_the_same_picture_wherever_its_chunks_lie(chest):
    exif, grey = Image.Exif(), Image.fromarray(chest.pixels)
    exif[0x0112] = 6
    turned = forms.picture(grey.rotate(90, expand=True), exif=exif)
    start = turned.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(turned[start : start + 4])
    last = turned[:start] + turned[end:-12] + turned[start:end] + turned[-12:]
    for png in (forms.picture(grey), forms.picture(grey, dpi=(300, 300)), turned, last):
        assert (zsdx.read_film(png).pixels == chest.pixels).all()


def test_a_heatmap_stays_on_its_lesion_inside_a_border(model, library, reading):
    [framed] = model.read([zsdx.read_film(forms.FORMS["black border"]())], library)
    width, height = forms.grey().size
    x, y = framed.peaks["Nodule or mass"]
    inside = ((x * (width + 600) - 300) / width, (y * (height + 80) - 40) / height)
    assert heat_at(reading, "Nodule or mass", inside) > 0.8 * reading.scores["Nodule or mass"]


def test_identity_comes_from_the_header_and_stays_out_of_logs(caplog):
    content = forms.dicom(
        forms.bits(8), 8, SpecificCharacterSet="ISO_IR 192", PatientName="山田^太郎", StudyDate="20200131"
    )
    with caplog.at_level(logging.INFO):
        film = zsdx.read_film(content)
    assert (film.identity.name, film.identity.study_date) == ("山田^太郎", "2020-01-31")
    assert "山田" not in repr(film) + caplog.text


def report():
    ds = Dataset()
    ds.SOPClassUID, ds.SOPInstanceUID = uid.BasicTextSRStorage, uid.generate_uid()
    ds.ensure_file_meta()
    return forms.saved(ds, uid.ExplicitVRLittleEndian)


def huge():
    return forms.dicom(forms.bits(8), 8, Rows=20000, Columns=20000)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"Dear colleague, ...", "not a DICOM file or a picture"),
        (lambda: CHEST.read_bytes()[:3_000_000], "cut short"),
        (lambda: CHEST.read_bytes()[:700], "cut short"),
        (lambda: (SAMPLES / "RG1_J2KI.dcm").read_bytes()[:300_000], "cut short"),
        (lambda: forms.picture(forms.grey(), "JPEG")[:20_000], "cut short"),
        (lambda: forms.picture(forms.grey())[:100_000], "cut short"),
        (
            lambda: forms.wrapped(
                imagecodecs.jpeg8_encode(forms.bits(12), bitspersample=12)[:20_000], uid.JPEGExtended12Bit
            ),
            "cut short",
        ),
        (lambda: forms.picture(Image.new("L", (500, 500), 90)), "blank"),
        (lambda: forms.picture(forms.resized(40)), "only 40 by"),
        (lambda: forms.picture(Image.fromarray(load_sample_image("flower.jpg"))), "colour picture"),
        (lambda: forms.dicom(forms.bits(8), 8, Modality="CT"), "CT slice"),
        (lambda: forms.dicom(np.stack([forms.bits(8)] * 3), 8), "3 frames"),
        (report, "holds no picture"),
        (huge, "megapixels"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(content, cause):
    with pytest.raises(zsdx.FilmError, match=f"^odd.dcm: .*{cause}"):
        zsdx.read_film(content(), "odd.dcm")


def page_of_text():
    page = Image.new("L", (600, 800), 255)
    for y in range(40, 760, 22):
        ImageDraw.Draw(page).text((40, y), "Discharge letter, page one of two. " * 2, 0, font_size=15)
    return page


@pytest.mark.parametrize(
    "make",
    [
        lambda: Image.fromarray(zsdx.read_film(LEG).pixels),
        lambda: Image.fromarray(load_sample_image("china.jpg")).convert("L"),
        lambda: Image.fromarray(load_sample_image("flower.jpg")).convert("L"),
        lambda: Image.fromarray(np.random.default_rng(0).integers(0, 256, (400, 400), np.uint8)),
        lambda: Image.linear_gradient("L"),
        page_of_text,
    ],
)
def test_other_pictures_are_refused_from_their_pixels_unless_overruled(make, model, library):
    film = zsdx.read_film(forms.picture(make()))
    with pytest.raises(zsdx.ViewError):
        model.read([film], library)
    [reading] = model.read([model.see(film, any_view=True)], library)
    assert "overruled" in reading.notes[-1]
    assert np.isfinite(list(reading.scores.values())).all()


@pytest.mark.parametrize(
    "coarsen",
    [
        lambda film: film.convert("RGB").quantize(256, Image.Quantize.FASTOCTREE),
        lambda film: film.quantize(16, Image.Quantize.MEDIANCUT),
        lambda film: film.resize((400, 425)).convert("RGB").convert("P"),
        lambda film: film.point(lambda level: 90 + level // 10),
    ],
    ids=["octree palette", "16 greys", "small and dithered", "washed out"],
)
def test_a_picture_of_few_greys_is_refused_by_its_cause_unless_overruled(coarsen, model):
    film = zsdx.read_film(forms.picture(coarsen(forms.grey())))
    with pytest.raises(zsdx.ViewError, match="too few shades of grey"):
        model.see(film)
    assert "too few shades of grey" in model.see(film, any_view=True).notes[-1]


@pytest.mark.parametrize("name", ["693_UNCR.dcm", "MR2_UNCR.dcm", "US1_UNCR.dcm"])
def test_an_export_of_another_modality_is_refused_from_its_pixels(name, model):
    stored = pydicom.dcmread(SAMPLES / name).pixel_array
    grey = stored.mean(axis=2) if stored.ndim == 3 else stored
    with pytest.raises(zsdx.ViewError):
        model.see(zsdx.read_film(forms.picture(Image.fromarray((grey - grey.min()).astype(np.uint16)))))


@pytest.mark.parametrize(
    ("header", "child"),
    [
        ({"PatientAge": "007Y"}, True),
        ({"PatientAge": "018M"}, True),
        ({"PatientBirthDate": "20080103"}, True),
        ({"PatientBirthDate": "20080102"}, False),
        ({"PatientBirthDate": "20260102", "PatientAge": "000Y"}, False),
    ],
)
def test_a_childs_film_is_named_from_its_header(header, child, model):
    notes = model.see(zsdx.read_film(forms.patient("A", "1", "20260102", **header))).notes
    assert ("child" in str(notes)) == child


def notices(model, data, split, change, words):
    """The share of some films that get a notice, once they are changed."""
    films = [zsdx.read_film(record.path) for record in data.split(split)[::15][:25]]
    changed = [replace(film, pixels=np.ascontiguousarray(change(film.pixels))) for film in films]
    return np.mean([words in str(seen.notes) for seen in model.image.see(changed, any_view=True)])


def test_a_childs_film_is_named_from_its_pixels_however_it_is_framed(model, data):
    def screenshot(pixels):
        shot = np.pad(pixels, 80)
        shot[:4, :4] = shot[-4:, -4:] = 255  # lettering, which keeps the margins from being trimmed
        return shot

    assert notices(model, data, "external", np.asarray, "child") > 0.5
    # With so little of the picture to go by, about half are only said to be unlike the training films.
    assert notices(model, data, "external", screenshot, "learned its signs from adults") > 0.8
    for framed in (np.asarray, screenshot, lambda pixels: pixels[20:-50, 30:-30]):
        assert notices(model, data, "val", framed, "child") < 0.1


@pytest.mark.parametrize("flip", [np.fliplr, np.flipud, np.transpose])
def test_a_mirrored_film_is_named_and_not_flipped_back(flip, model, chest):
    seen = model.see(zsdx.read_film(forms.picture(Image.fromarray(flip(chest.pixels)))))
    assert "left and right are swapped" in seen.notes[0]
    assert np.array_equal(seen.film.pixels, np.fliplr(chest.pixels))


def test_mirrored_and_noisy_films_are_told_from_plain_ones(model, data):
    def noisy(pixels):
        return (pixels + np.random.default_rng(0).normal(0, 20, pixels.shape)).clip(0, 255).astype(np.uint8)

    for change, words in ((np.fliplr, "mirrored"), (noisy, "unlike the training films")):
        assert notices(model, data, "val", change, words) > 0.7
        assert notices(model, data, "val", np.asarray, words) < 0.1


def test_files_from_other_software(data, model, library):
    outcomes = {}
    for source in in_paths([data.root / "dicom"]):
        with contextlib.suppress(zsdx.FilmError):
            outcomes[source.name.rsplit("/", 1)[1]] = model.read([source.read()], library)[0]
    assert set(outcomes) == {"CR-MONO1-10-chest", "chest_secondary_capture.dcm", "Fake_MONOHR1.dcm"}
    negative, positive = outcomes["Fake_MONOHR1.dcm"], outcomes["chest_secondary_capture.dcm"]
    assert negative.scores == pytest.approx(positive.scores, abs=0.03)
    assert "negative" in negative.notes[-1]


def test_a_patient_cd_gives_its_films_and_names_its_strays():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.write(CHEST, "DICOM/IM0")
        for stray in ("DICOMDIR", "__MACOSX/._IM0", "viewer.exe"):
            archive.writestr(stray, "MZ")
    film, stray = in_upload("cd.zip", packed.getvalue())
    assert film.read().identity.patient_id == "9RG1"
    with pytest.raises(zsdx.FilmError, match=r"cd\.zip/viewer\.exe"):
        stray.read()
    [broken] = in_upload("cd.zip", packed.getvalue()[:5000])
    with pytest.raises(zsdx.FilmError, match="archive is damaged"):
        broken.read()


SMALL = np.asarray(forms.resized(128))
SEEDS = [
    forms.dicom(SMALL, 8, WindowCenter=128, WindowWidth=256),
    *(forms.picture(Image.fromarray(SMALL), kind) for kind in ("PNG", "JPEG")),
]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(range(len(SEEDS))),
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4),
)
def test_damaged_bytes_give_a_film_or_a_film_error(seed, changes):
    content = bytearray(SEEDS[seed])
    for at, value in changes:
        content[at] = value
    with contextlib.suppress(zsdx.FilmError):
        pixels = zsdx.read_film(bytes(content)).pixels
        assert (pixels.dtype, pixels.ndim) == (np.uint8, 2)
        assert max(pixels.shape) <= 1024
