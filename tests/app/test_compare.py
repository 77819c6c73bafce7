"""The Compare page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import forms
from tests.support.browser import choose, click, go, named, plot, press, score_of, upload
from tests.support.samples import CHEST, LEG


def test_comparisons(page):
    films = {
        "later": forms.patient("A", "1", "20260301"),
        "another": forms.patient("B", "2", "20250101"),
        "undated": forms.patient("A", "1", ""),
        "earlier": forms.patient("A", "1", "20260101", forms.bits(8)[::2, 40::2]),
    }
    upload(page, named(films))
    expect(page.get_by_text("Worklist: 4 films")).to_be_visible()
    scores = {name: float(score_of(page, name).text_content()) for name in ("Normal", "COVID-19")}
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

    press(page.get_by_role("radio", name="Two wordings"))
    for label, side in (("A", "left"), ("B", "right")):
        page.get_by_role("textbox", name=f"Wording {label}").fill(f"Masses in the {side} lung")
    page.keyboard.press("Control+Enter")
    compared = page.get_by_role("table", name="Compared").locator("tr")
    expect(compared.nth(2)).to_have_text(re.compile(r"Wording B0\.\d\d(?!.*left).*right"))
    expect(compared.nth(1)).not_to_contain_text("right")

    press(page.get_by_role("radio", name="A patient's films"))
    expect(compared).to_have_text([re.compile(words) for words in ("Score", "earlier", "later", "undated")])
    expect(page.get_by_text("Change from film 4 to film 1")).to_be_visible()
    choose(page, "Films", "another")
    expect(page.get_by_text("do not show that these films are all of the patient")).to_be_visible()
    expect(page.get_by_text("Change from film 2 to film 1")).to_be_visible()
    page.keyboard.press("Escape")

    press(page.get_by_role("radio", name="Map of diseases"))
    names, rows = plot(page, "scores", "[plot.layout.xaxis.ticktext, plot.data[0].z]")
    assert len(rows) == 4
    assert {name: rows[0][names.index(name)] for name in scores} == pytest.approx(scores)


def test_a_film_that_was_read_against_a_refusal_is_flagged(page):
    upload(page, named({"chest": CHEST.read_bytes(), "leg": LEG.read_bytes()}))
    click(page, "Read it anyway")
    expect(page.get_by_text("Worklist: 2 films")).to_be_visible()
    go(page, "Compare")
    notice = page.get_by_text(re.compile("⚠ Film 2: .*overruled the refusal"))
    expect(notice).to_be_visible()
    press(page.get_by_role("radio", name="Map of diseases"))
    assert [label[0] for label in plot(page, "scores", "plot.layout.yaxis.ticktext")] == ["1", "⚠"]
    expect(notice).to_be_visible()
    expect(page.locator(".st-key-scores .heatmap-label text").first).to_have_css("fill", "rgb(255, 255, 255)")
