"""The reading room, in a real browser."""

import csv
import io
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pydicom
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support import forms
from tests.support.browser import (
    choose,
    click,
    double_click,
    download,
    download_named,
    go,
    named,
    open_page,
    plot,
    press,
    score_of,
    settle,
    upload,
)
from tests.support.pdf import text_of
from tests.support.samples import CHEST, LEG, ROOT


def exported(page):
    return list(csv.DictReader(io.StringIO(download(page, "Worklist as CSV").decode("utf-8-sig"))))


def impression(page):
    return page.get_by_role("textbox", name="Your impression")


def banner(page):
    return page.locator(".st-key-patient p").first


def test_upload_to_scores_heatmap_and_report(page, app, reading):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    upload(page, CHEST)
    expect(score_of(page, "COVID-19")).to_have_text(f"{reading.scores['COVID-19']:.2f}")
    expect(page.get_by_text(re.compile(r"Best fit: .*(zone|lung)"))).to_be_visible()
    press(page.get_by_role("radio", name="Disagree"))
    settle(page)
    # Straight from typing to the button, with a quick tap and then with a press.
    impression(page).fill("Earlier words")
    with page.expect_download() as tapped:
        page.get_by_role("button", name="PDF").click()
    assert "Earlier words" in text_of(tapped.value.path().read_bytes())
    words = "Metastases <b>. ![a](http://localhost:9/a)"
    impression(page).fill(words)
    text = text_of(download(page, "PDF"))
    assert "Earlier words" not in text
    for said in (words, "Disagrees", "9RG1", f"COVID-19: {reading.scores['COVID-19']:.2f}", "Page 1 of"):
        assert said in text
    impression(page).fill("For the PACS")
    archive = zipfile.ZipFile(io.BytesIO(download(page, "DICOM for PACS")))
    assert any(b"For the PACS" in archive.read(name) for name in archive.namelist())
    studies = [pydicom.dcmread(archive.open(name)).StudyInstanceUID for name in archive.namelist()]
    assert studies == [pydicom.dcmread(CHEST).StudyInstanceUID] * 3
    press(page.get_by_text("De-identify"))
    name, pdf = download_named(page, "PDF")
    assert name.startswith("zsdx-film-1-deidentified-")
    assert not re.search("RG1|For the PACS", text_of(pdf))
    expect(page.get_by_role("button", name="DICOM for PACS").first).to_be_disabled()
    assert [url for url in requests if not url.startswith((app[0], "data:", "blob:"))] == []


def test_the_viewer(page):
    double_click(page, "Try an example film")
    sliders = [page.get_by_role("slider", name=name) for name in ("Opacity", "Level", "Window")]
    assert [slider.input_value() for slider in sliders] == ["100", "128", "256"]
    expect(page.get_by_text("Already uploaded")).to_have_count(0)

    click(page, "Choose diseases")
    chosen = page.get_by_test_id("stMultiSelect")
    expect(chosen.get_by_role("button", name="Remove ")).to_have_count(9)
    press(chosen.get_by_role("button", name="Remove Pneumonia"))
    expect(score_of(page, "Pneumonia")).to_have_count(0)
    expect(score_of(page, "Asthma")).to_be_attached()
    click(page, "Choose diseases")

    choose(page, "Heatmap of", "Tuberculosis")
    expect(page.get_by_role("table", name="Evidence for Tuberculosis")).to_contain_text("not checked on real")
    assert plot(page, "clauses", "plot.layout.images.length") > 3
    choose(page, "Heatmap of", "Nodule or mass")
    assert plot(page, "film", "plot.layout.annotations.map(a => [a.text, a.x])") == [["R", 0], ["L", 1]]
    page.locator(".st-key-film").hover()
    page.locator(".st-key-film [data-title='Zoom in']").click()
    zoomed = plot(page, "film", "plot.layout.xaxis.range")
    assert zoomed[1] - zoomed[0] < 0.9
    for name in ("Tuberculosis", "Nodule or mass"):
        choose(page, "Heatmap of", name)
        expect(page.get_by_role("table", name=f"Evidence for {name}")).to_be_attached()
        assert plot(page, "film", "plot.layout.xaxis.range") == pytest.approx(zoomed)

    def grey():
        settle(page)
        return (
            np.asarray(Image.open(io.BytesIO(page.locator(".st-key-film").screenshot())).convert("RGB"))[
                100:-50, 50:-50
            ]
            * 1.0
        )

    assert np.ptp(grey(), axis=2).max() > 30
    press(page.get_by_role("radio", name="Off"))
    plain = grey()
    assert np.ptp(plain, axis=2).max() < 3
    films = page.locator(".st-key-film .imagelayer image")
    before = films.evaluate("image => getComputedStyle(image).filter")
    page.get_by_role("slider", name="Level").press("PageUp")
    expect(films).not_to_have_css("filter", before)
    level = int(page.get_by_role("slider", name="Level").input_value())
    assert np.abs(grey() - np.clip(plain + 128 - level, 0, 255)).mean() < 3 < level - 128
    click(page, "Reset")
    press(page.get_by_role("radio", name="Off"))
    press(page.get_by_text("Invert"))
    assert np.abs(grey() - (255 - plain)).mean() < 3
    press(page.get_by_role("radio", name="Contours"))
    assert 0 < (np.ptp(grey(), axis=2) > 30).mean() < 0.1
    assert plot(page, "film", "plot.layout.xaxis.range") == pytest.approx(zoomed)
    page.locator(".st-key-film .nsewdrag").dblclick(force=True)
    left, right = plot(page, "film", "plot.layout.xaxis.range")
    assert right - left >= 0.99
    page.get_by_text("Most asthma films are normal").scroll_into_view_if_needed()
    expect(page.get_by_text("ID 9RG1")).to_be_in_viewport()


def test_a_worklist_survives_and_exports(page):
    zeta, cd = forms.patient("Zeta", "1"), io.BytesIO()
    with zipfile.ZipFile(cd, "w") as archive:
        archive.writestr("DICOMDIR", b"index")
        archive.writestr("IM/1", zeta)
        archive.writestr("IM/2", forms.patient("Müller^Jörg", "2", pixels=forms.bits(8)[::3, ::3]))
    files = {"cd.zip": cd.getvalue(), "**empty**.png": b"", "leg": LEG.read_bytes(), "again": zeta}
    upload(page, named(files))
    expect(page.get_by_text("**empty**.png: The file is empty")).to_be_visible()
    expect(page.get_by_text("Already uploaded, and kept once: again.")).to_be_visible()
    expect(banner(page)).to_contain_text("Zeta")
    impression(page).fill("Of Zeta")
    choose(page, "Film (2 read)", "Müller")
    expect(banner(page)).to_contain_text("Film 2 · Müller, Jörg")
    expect(impression(page)).to_have_value("")
    impression(page).fill("Of Jörg")
    press(page.get_by_role("radio", name="Agree", exact=True))
    expect(page.get_by_role("table", name="Worklist")).to_contain_text("Agreed")
    expect(banner(page)).to_contain_text("Müller")
    go(page, "Compare")
    go(page, "Reading room")
    press(page.get_by_role("cell", name="Zeta"))
    expect(banner(page)).to_contain_text("Zeta")
    expect(impression(page)).to_have_value("Of Zeta")

    choose(page, "Sort by", "Patient")
    assert [(row["number"], row["status"], row["impression"]) for row in exported(page)] == [
        ("2", "ok", "Of Jörg"),
        ("1", "ok", "Of Zeta"),
        *[("", "refused", "")] * 2,
    ]
    click(page, "Read it anyway")
    expect(page.get_by_text("The user overruled the refusal")).to_be_visible()
    assert "Worklist of 3 films" in text_of(download(page, "Worklist as PDF"))
    click(page, "Remove")
    expect(page.get_by_text("Files not read")).to_have_count(0)

    press(page.get_by_role("cell", name="Zeta"))
    expect(banner(page)).to_contain_text("Zeta")
    double_click(page, "Remove this film")
    expect(page.get_by_text("Film 1 was removed.")).to_be_visible()
    press(page.get_by_text("De-identify").first)
    rows = exported(page)
    assert sorted(row["file"] for row in rows) == ["Film 2", "Film 3"]
    assert not re.search("Müller|Jörg|cd.zip|2026", str(rows))
    click(page, "Undo")
    expect(impression(page)).to_have_value("Of Zeta")
    click(page, "Clear films")
    click(page, "Clear the films and their impressions")
    expect(page.get_by_text("Upload frontal chest films")).to_be_visible()


# Notes each moment at which a picture is on show under a name that it was not first shown under.
WATCH_FOR_MIX_UPS = """() => {
    const names = new Map();
    window.mixUps = 0;
    const look = () => {
        const picture = document.querySelector(".st-key-film .imagelayer image");
        const name = document.querySelector(".st-key-patient p")?.textContent;
        if (!name || !picture || getComputedStyle(picture).visibility === "hidden") return;
        if (!names.has(picture.href.baseVal)) names.set(picture.href.baseVal, name);
        if (names.get(picture.href.baseVal) !== name) window.mixUps += 1;
    };
    look();
    new MutationObserver(look).observe(document.body, {childList: true, subtree: true});
}"""


def test_working_through_a_long_list(page, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    for number in range(12):
        film = forms.patient("A", f"{number:02}", pixels=forms.bits(8)[::4, 4 * number :: 4])
        (tmp_path / "inner" / str(number)).write_bytes(film)
    press(page.get_by_text("Choose a whole folder"))
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    page.wait_for_function(r"/Read \d+ of 12|Worklist: 12/.test(document.body.textContent)", polling=20)
    # A click interrupts the reading, and each film is still read once.
    press(page.get_by_text("Choose a whole folder").first)
    settle(page)
    expect(page.get_by_test_id("stException")).to_have_count(0)
    go(page, "Compare")
    go(page, "Reading room")
    assert sorted(int(row["patient ID"]) for row in exported(page)) == list(range(12))

    grid = page.get_by_role("table", name="Worklist")
    open_row, sort = grid.locator("[aria-current]"), page.get_by_role("combobox", name="Sort by")
    choose(page, "Heatmap of", "Cardiomegaly")
    plot(page, "film", "plot.layout")
    page.evaluate(WATCH_FOR_MIX_UPS)
    choose(page, "Film (12 read)", "11. ")
    expect(banner(page)).to_contain_text("Film 11 ")
    plot(page, "film", "plot.layout")
    click(page, "Next")
    expect(banner(page)).to_contain_text("Film 12 ")
    expect(page.get_by_role("table", name="Evidence for Cardiomegaly")).to_be_attached()
    assert page.evaluate("mixUps") == 0
    grid.locator("..").scroll_into_view_if_needed()
    expect(open_row.get_by_role("cell").first).to_have_text("12")
    expect(open_row).to_be_in_viewport()

    choose(page, "Sort by", "Urgent first")
    expect(grid.locator("tbody tr").first).to_be_in_viewport()
    head = grid.get_by_role("columnheader", name="Nodule or mass")
    for order, descending in (
        ("Score of Nodule or mass", True),
        ("Score of Nodule or mass, reversed", False),
    ):
        press(head)
        expect(sort).to_have_value(f"Sort: {order}")
        expect(head).to_be_in_viewport(ratio=1)
        scores = [row["Nodule or mass"] for row in exported(page)]
        assert scores == sorted(scores, reverse=descending)
        assert len(set(scores)) > 1


def test_another_session_sees_no_film(page, app, browser):
    press(page.get_by_role("button", name="Try an example film"))
    expect(score_of(page, "Asthma")).to_be_visible()
    other = open_page(browser, app[0])
    expect(other.get_by_text("Upload frontal chest films")).to_be_visible()
    expect(other.get_by_text("RG1")).to_have_count(0)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_listens_on_loopback_only_and_stays_under_2_gb(page, app):
    address, process, _ = app
    upload(page, CHEST)
    expect(score_of(page, "Normal")).to_be_visible()
    port = f":{int(address.rsplit(':', 1)[1]):04X}"
    sockets = [
        line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()
    ]
    assert [row[1] for row in sockets if row[1].endswith(port) and row[3] == "0A"] == [f"0100007F{port}"]
    assert int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) < 2e9 / 1024


def test_both_ways_of_starting_have_the_same_settings():
    assert (ROOT / ".streamlit/config.toml").read_text() == (ROOT / "zsdx/app/settings.toml").read_text()
