import re
import sys
from pathlib import Path

import pytest
from browser import chromium, describe, open_page, score_of, serving, upload
from conftest import CHEST, LEG, ROOT
from playwright.sync_api import expect
from pypdf import PdfReader

STREAMLIT = [
    sys.executable,
    "-m",
    "streamlit",
    "run",
    "streamlit_app.py",
    "--server.headless=true",
    "--server.port",
]


@pytest.fixture(scope="module")
def app():
    with serving(STREAMLIT, ROOT) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(app, browser):
    opened = open_page(browser, app[0])
    yield opened
    opened.context.close()


def test_upload_describe_score_heatmap_and_pdf(page, app, model, chest, tmp_path):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    name, words = (
        "Cannonballs <b>",
        "Many round masses in both lungs. No pneumothorax. ![a](http://localhost:9/a)",
    )
    upload(page, CHEST)
    expect(score_of(page, "COVID-19")).to_have_text(re.compile(r"[01]\.\d\d"))
    expect(page.get_by_text("ID 9RG1")).to_be_visible()
    describe(page, name, words)
    score = f"{model.read([chest], [model.describe(name, words)])[0].scores[name]:.2f}"
    expect(score_of(page, name)).to_have_text(score)
    expect(page.get_by_text(words)).to_have_count(2)  # as typed, and as shown in the evidence
    column = page.get_by_test_id("stColumn").filter(has_text=f"{name}: {score}")
    expect(column.locator(".heatmaplayer image").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="PDF").click()
    download.value.save_as(tmp_path / "report.pdf")
    text = " ".join(" ".join(p.extract_text().split()) for p in PdfReader(tmp_path / "report.pdf").pages)
    assert f"{name}: {score}" in text
    assert words in text
    assert [url for url in requests if not url.startswith((app[0], "data:", "blob:"))] == []


def test_one_click_shows_the_example_to_this_session_only(page, app, browser):
    page.get_by_role("button", name="Try an example film").click()
    expect(score_of(page, "Asthma")).to_be_visible()
    expect(page.get_by_text("Most asthma films are normal")).to_be_visible()
    other = open_page(browser, app[0])
    expect(other.get_by_text("Upload a frontal chest film")).to_be_visible()
    expect(other.get_by_text("RG1")).to_have_count(0)


def test_bad_files_and_words_are_named_and_the_rest_goes_on(page):
    files = {"a.dcm": CHEST.read_bytes(), "**empty**.png": b"", "leg": LEG.read_bytes()}
    upload(page, [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()])
    expect(page.get_by_text("**empty**.png: The file is empty")).to_be_visible()
    expect(score_of(page, "Normal")).to_be_visible()
    describe(page, "Flu", "Fever and aching muscles")
    expect(page.get_by_text("Nothing in the description of Flu can be scored")).to_be_visible()
    page.get_by_role("button", name="Read it anyway").click()
    expect(page.get_by_text("The user overruled the refusal")).to_be_visible()
    page.get_by_role("combobox", name="Film (2 read)").click()
    page.get_by_role("option", name="a.dcm").click()
    expect(page.get_by_text("ID 9RG1")).to_be_visible()
    page.get_by_role("button", name="Clear films").click()
    expect(page.get_by_text("Upload a frontal chest film")).to_be_visible()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_it_listens_on_loopback_only_and_stays_under_2_gb(page, app):
    address, process = app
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
