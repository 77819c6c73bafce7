import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

import zsdx
from tests.support.pdf import pages_of, text_of
from zsdx.films import Identity
from zsdx.notices import NoticeKind
from zsdx.reports.spreadsheet import CsvRow, csv_table
from zsdx.reports.wording import Opinion


def with_film(reading, **changes):
    return replace(reading, film=replace(reading.film, **changes))


@pytest.fixture(scope="module")
def seen(model, chest):
    return model.see(chest)


@pytest.fixture(scope="module")
def brief(model, seen):
    """A reading of one disease, whose report is quick to make."""
    return model.read([seen], [model.describe("Masses", "Masses in both lungs.")])[0]


def test_the_pdf_has_the_film_heatmaps_scores_and_exact_descriptions(reading):
    pdf = zsdx.pdf_report([reading])
    text = text_of(pdf)
    for name, disease in reading.diseases.items():
        assert f"{name}: {reading.scores[name]:.2f}" in text
        assert disease.description in text
    assert all("9RG1" in page and reading.model_version in page for page in pages_of(pdf))
    assert sum(len(page.images) for page in PdfReader(io.BytesIO(pdf)).pages) > len(reading.scores) // 2


def test_text_stays_text(model, seen):
    words = 'Masses. <img src="x"> ![a](http://localhost/a) &amp;'
    [reading] = model.read([seen], [model.describe("=1+1 <i>", words)])
    reading = with_film(reading, identity=Identity("O'Neil <b>&"), name="caf\udce9.dcm")
    text = text_of(zsdx.pdf_report([reading]))
    for typed in ("O'Neil <b>&", words, "=1+1 <i>", "caf[U+DCE9].dcm"):
        assert typed in text


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("Müller^Jörg", "Müller, Jörg"),
        ("Иванов^Иван^^^", "Иванов, Иван"),
        ("Adams^John^Quincy^Rev.^Jr.", "Adams, Rev. John Quincy, Jr."),
        ("Yamada^Tarou=山田^太郎=やまだ^たろう", "Yamada, Tarou / 山田 太郎 / やまだ たろう"),
        ("=王^小东", "王 小东"),
        ("홍^길동", "홍 길동"),
    ],
)
def test_names_are_written_as_people_write_them_in_embedded_fonts(stored, shown, brief):
    pdf = zsdx.pdf_report([with_film(brief, identity=Identity(stored))])
    assert f"Film 1 · {shown}" in text_of(pdf)
    fonts = PdfReader(io.BytesIO(pdf)).pages[0]["/Resources"]["/Font"]
    assert {"/FontFile2" in fonts[name]["/FontDescriptor"] for name in fonts} == {True}


def test_each_page_names_its_own_patient(model, seen):
    [reading] = model.read([seen], [model.describe("Long", "Masses in both lungs.\n" * 120)])
    readings = [with_film(reading, identity=Identity(name)) for name in ("First", "Second")]
    named = [("First" in page, "Second" in page) for page in pages_of(zsdx.pdf_report(readings))]
    half = len(named) // 2
    assert named == [(True, True)] + [(True, False)] * half + [(False, True)] * half


def test_the_summary_has_the_warnings_and_the_refused_files(model, chest, brief):
    [lateral] = model.read(
        [model.see(replace(chest, view="LATERAL"), any_view=True)], brief.diseases.values()
    )
    [warning] = [note for note in lateral.notes if note.kind is NoticeKind.OVERRULED]
    refused = [zsdx.FilmError("knee.dcm", "This is not a frontal chest X-ray.")]
    summary = pages_of(zsdx.pdf_report([brief, lateral], refused=refused))[0]
    assert re.search(rf"1 Compressed.*Best fit.* 2 Compressed.*{warning} Best fit", summary)
    assert "knee.dcm This is not a frontal chest X-ray." in summary


def test_the_summary_and_the_report_say_what_made_the_scores(model, seen, brief):
    [refined] = model.read([seen], [model.refine(brief.diseases["Masses"], [seen])])
    summary, report = pages_of(zsdx.pdf_report([refined, refined]))[:2]
    for page in (summary, report):
        assert f"Scored by model {model.version}. Masses was refined by 1 confirmed film." in page
        assert f"Masses (score {refined.scores['Masses']:.2f}, refined by examples)" in page
    assert "refined" not in text_of(zsdx.pdf_report([brief, brief]))


def test_deidentifying_leaves_out_all_free_text_and_says_so(brief):
    reading = with_film(brief, name="Harlow.dcm", view="PA HARLOW")
    opinion = zsdx.Opinion("Mrs Harlow, born 5 March 1940, ACC778812, 山田", agrees=False)
    refused = [zsdx.FilmError("harlow-2.png", "The file is empty.")]
    pdf = zsdx.pdf_report([reading], True, [opinion], refused=refused)
    text = text_of(pdf) + str(PdfReader(io.BytesIO(pdf)).metadata)
    assert not re.search("(?i)harlow|RG1|1940|2004|ACC77|山田|burnt", text)
    for said in ("Film 1, de-identified", "impression are left out", "Disagrees", "The file is empty."):
        assert said in text


def test_deidentifying_leaves_out_a_picture_that_has_declared_text(brief):
    def contrast(pdf):
        """Of the plain film, which is the picture with least colour."""
        pictures = [
            np.asarray(each.image.convert("RGB")) for each in PdfReader(io.BytesIO(pdf)).pages[0].images
        ]
        return min(pictures, key=lambda picture: np.ptp(picture, axis=2).max()).std()

    reading = with_film(brief, has_burned_in_text=True)
    pdf = zsdx.pdf_report([reading], deidentify=True)
    assert "text is burnt into the picture, so the picture is left out" in text_of(pdf)
    assert contrast(pdf) < 1 < 30 < contrast(zsdx.pdf_report([reading]))


@pytest.mark.parametrize(
    ("opinion", "verdict"),
    [
        (Opinion(), "Not reviewed"),
        (Opinion("Left effusion."), "Agreement with the model not stated"),
        (Opinion("Left effusion.", agrees=False), "Disagrees with the model"),
    ],
)
def test_the_csv_spells_out_the_name_and_says_truly_what_the_clinician_did(brief, opinion, verdict):
    film = CsvRow("a.dcm", with_film(brief, identity=Identity("Moore^Mo")), opinion)
    [row] = csv.DictReader(csv_table(["Masses"], [film]).decode("utf-8-sig").splitlines())
    assert (row["patient"], row["clinician"]) == ("Moore, Mo", verdict)
