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
from tests.support.browser import choose, click, download, go, open_page, plot, score_of, settle, upload
from tests.support.pdf import text_of
from tests.support.samples import CHEST, LEG, ROOT


def named(files):
    return [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]


def test_upload_to_scores_heatmap_and_report(page, app, reading):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    upload(page, CHEST)
    expect(score_of(page, "COVID-19")).to_have_text(f"{reading.scores['COVID-19']:.2f}")
    expect(page.get_by_text(re.compile(r"Best fit: .*(zone|lung)"))).to_be_visible()
    page.get_by_role("radio", name="Disagree").click()
    settle(page)
    # Straight from typing to the button, as a clinician would.
    words = "Metastases <b>. ![a](http://localhost:9/a)"
    page.get_by_role("textbox", name="Your impression").fill(words)
    text = text_of(download(page, "PDF"))
    for said in (words, "Disagrees", "9RG1", f"COVID-19: {reading.scores['COVID-19']:.2f}", "Page 1 of"):
        assert said in text
    archive = zipfile.ZipFile(io.BytesIO(download(page, "DICOM for PACS")))
    studies = [pydicom.dcmread(archive.open(name)).StudyInstanceUID for name in archive.namelist()]
    assert studies == [pydicom.dcmread(CHEST).StudyInstanceUID] * 3
    page.get_by_text("De-identify").click()
    expect(page.get_by_role("button", name="DICOM for PACS").first).to_be_disabled()
    assert "RG1" not in text_of(download(page, "PDF"))
    assert [url for url in requests if not url.startswith((app[0], "data:", "blob:"))] == []


def test_the_viewer(page):
    page.get_by_role("button", name="Try an example film").click()
    choose(page, "Heatmap of", "Tuberculosis")
    expect(page.get_by_role("table", name="Evidence for Tuberculosis")).to_contain_text("not checked on real")
    assert plot(page, "clauses", "plot.layout.images.length") > 3
    choose(page, "Heatmap of", "Nodule or mass")
    assert plot(page, "film", "plot.layout.annotations.map(a => [a.text, a.x])") == [["R", 0], ["L", 1]]
    page.locator(".st-key-film").hover()
    page.locator(".st-key-film [data-title='Zoom in']").click()
    zoomed = plot(page, "film", "plot.layout.xaxis.range")
    assert zoomed[1] - zoomed[0] < 0.9

    def grey():
        settle(page)
        return (
            np.asarray(Image.open(io.BytesIO(page.locator(".st-key-film").screenshot())).convert("RGB"))[
                100:-50, 50:-50
            ]
            * 1.0
        )

    assert np.ptp(grey(), axis=2).max() > 30
    page.get_by_role("radio", name="Off").click()
    plain = grey()
    assert np.ptp(plain, axis=2).max() < 3
    films = page.locator(".st-key-film .imagelayer image")
    before = films.evaluate("image => getComputedStyle(image).filter")
    page.get_by_role("slider", name="Level").press("PageUp")
    expect(films).not_to_have_css("filter", before)
    level = int(page.get_by_role("slider", name="Level").input_value())
    assert np.abs(grey() - np.clip(plain + 128 - level, 0, 255)).mean() < 3 < level - 128
    click(page, "Reset")
    page.get_by_role("radio", name="Off").click()
    page.get_by_text("Invert").click()
    assert np.abs(grey() - (255 - plain)).mean() < 3
    page.get_by_role("radio", name="Contours").click()
    assert 0 < (np.ptp(grey(), axis=2) > 30).mean() < 0.1
    assert plot(page, "film", "plot.layout.xaxis.range") == zoomed
    page.get_by_text("Most asthma films are normal").scroll_into_view_if_needed()
    expect(page.get_by_text("ID 9RG1")).to_be_in_viewport()


def test_a_worklist_sorts_survives_and_exports(page):
    cd = io.BytesIO()
    with zipfile.ZipFile(cd, "w") as archive:
        archive.writestr("DICOMDIR", b"index")
        archive.writestr("IM/1", forms.patient("Zeta", "1"))
        archive.writestr("IM/2", forms.patient("=Müller^Jörg", "2", pixels=forms.bits(8)[::3, ::3]))
    upload(page, named({"cd.zip": cd.getvalue(), "**empty**.png": b"", "leg": LEG.read_bytes()}))
    expect(page.get_by_text("**empty**.png: The file is empty")).to_be_visible()
    banner = page.locator(".st-key-patient")
    expect(banner).to_contain_text("Zeta")
    page.get_by_role("textbox", name="Your impression").fill("Of Zeta")
    click(page, "Next")
    expect(banner).to_contain_text("Müller")
    expect(page.get_by_role("textbox", name="Your impression")).to_have_value("")
    go(page, "Compare")
    go(page, "Reading room")
    page.locator(".st-key-worklist .dvn-scroller").click(position={"x": 200, "y": 55})
    expect(banner).to_contain_text("Zeta")
    expect(page.get_by_role("textbox", name="Your impression")).to_have_value("Of Zeta")

    def exported():
        return list(csv.DictReader(io.StringIO(download(page, "Worklist as CSV").decode("utf-8-sig"))))

    choose(page, "Sort by", "Patient")
    assert [(row["patient"], row["status"], row["impression"]) for row in exported()] == [
        ("'=Müller^Jörg", "ok", ""),
        ("Zeta", "ok", "Of Zeta"),
        *[("", "refused", "")] * 2,
    ]
    click(page, "Read it anyway")
    expect(page.get_by_text("The user overruled the refusal")).to_be_visible()
    choose(page, "Sort by", "Score of Nodule or mass")
    scores = [row["Nodule or mass"] for row in exported()[:3]]
    assert scores == sorted(scores, reverse=True)
    assert "Worklist of 3 films" in text_of(download(page, "Worklist as PDF"))
    page.get_by_text("De-identify").first.click()
    settle(page)
    assert not re.search("Zeta|Müller|cd.zip|2026", str(exported()))
    page.get_by_role("button", name="Clear films").click()
    click(page, "Clear the films and their impressions")
    expect(page.get_by_text("Upload frontal chest films")).to_be_visible()


def test_a_folder_is_read_once_even_if_a_click_interrupts(page, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    for number in range(12):
        (tmp_path / "inner" / str(number)).write_bytes(forms.patient("A", str(number)))
    page.get_by_text("Choose a whole folder").click()
    page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    page.wait_for_function(r"/Read \d+ of 12|Worklist: 12/.test(document.body.textContent)", polling=20)
    page.get_by_text("Choose a whole folder").first.click()
    settle(page)
    expect(page.get_by_test_id("stException")).to_have_count(0)
    go(page, "Compare")
    go(page, "Reading room")
    rows = list(csv.DictReader(io.StringIO(download(page, "Worklist as CSV").decode("utf-8-sig"))))
    assert sorted(int(row["patient ID"]) for row in rows) == list(range(12))


def test_comparisons(page):
    films = {
        "later": forms.patient("A", "1", "20260301"),
        "another": forms.patient("B", "2"),
        "earlier": forms.patient("A", "1", "20260101", forms.bits(8)[::2, 40::2]),
    }
    upload(page, named(films))
    expect(score_of(page, "Normal")).to_be_visible()
    go(page, "Compare")
    assert plot(page, "compare", "plot.data.filter(d => d.zsmooth).map(d => [d.zmin, d.zmax])") == [
        [0, 1],
        [0, 1],
        [-1, 1],
    ]
    page.locator(".st-key-compare").hover()
    page.locator(".st-key-compare .nsewdrag").first.drag_to(
        page.locator(".st-key-compare .nsewdrag").first, target_position={"x": 30, "y": 60}, force=True
    )
    first, last = plot(page, "compare", "[plot.layout.xaxis.range, plot.layout.xaxis3.range]")
    assert first == last
    assert first[1] - first[0] < 0.9

    page.get_by_role("radio", name="Two wordings").click()
    for label, side in (("A", "left"), ("B", "right")):
        page.get_by_role("textbox", name=f"Wording {label}").fill(f"Masses in the {side} lung")
    page.keyboard.press("Control+Enter")
    compared = page.get_by_role("table", name="Compared").locator("tr")
    expect(compared.nth(2)).to_have_text(re.compile(r"Wording B0\.\d\d(?!.*left).*right"))
    expect(compared.nth(1)).not_to_contain_text("right")

    page.get_by_role("radio", name="A patient's films").click()
    expect(compared).to_have_text([re.compile(words) for words in ("Score", "earlier", "later")])
    choose(page, "Films, the earliest first", "another")
    expect(page.get_by_text("do not show that these films are all of the patient")).to_be_visible()
    page.keyboard.press("Escape")

    page.get_by_role("radio", name="Map of diseases").click()
    diseases, points, _ = plot(page, "space", "plot.data.map(d => d.text)")
    assert ("COVID-19" in diseases, len(points)) == (True, 3)


def test_the_accuracy_page_shows_the_saved_results(page, model):
    go(page, "How well it works")
    expect(page.get_by_text(f"model, {model.version}")).to_be_visible()
    expect(page.get_by_role("table", name="Unseen diseases")).to_contain_text("control: lungs blanked out")
    expect(page.locator(".scatterlayer .js-line").first).to_be_attached()


def test_another_session_sees_no_film(page, app, browser):
    page.get_by_role("button", name="Try an example film").click()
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
