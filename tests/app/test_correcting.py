"""Correcting how a description was read."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose, click, download, expand, go, press, score_of, settle, upload, write
from tests.support.samples import CHEST
from zsdx.app.correcting import Selection, find
from zsdx.app.draft import Draft
from zsdx.app.highlighting import highlighted
from zsdx.language.clause import Clause
from zsdx.language.corrections import IGNORED
from zsdx.language.mention import Mention, Place
from zsdx.library import Entry, Library


@pytest.mark.parametrize(
    ("words", "span"),
    [("FOG", (13, 16)), ("right  lung", (24, 34)), ("defog", (5, 10)), ("snow", None), (" ", None)],
)
def test_typed_words_are_found_where_nothing_is_marked(words, span):
    assert find(words, "Fog, defog, (fog in the right\nlung)", [Mention(0, 3, "infiltrate")]) == span


def test_a_correction_keeps_the_rest_of_what_was_read_and_follows_words_typed_meanwhile():
    draft = Draft.of(Entry("A", "Left haze."))
    read = Mention(5, 9, "lung opacity", place=Place("left"), confidence=0.4, blend=(("scarring", 1),))
    draft.select(5, 9, draft.description)
    selection = Selection.of(draft, [read])
    draft.description = "Fever. Left haze."
    selection.say(polarity="possible")
    selection.say(zone="upper")
    assert draft.entry.corrections == (Mention(12, 16, "lung opacity", "possible", Place("left", "upper")),)
    selection.undo()
    assert draft.entry.corrections == ()


def test_a_doubtful_mention_says_so_in_words_and_can_be_confirmed():
    text, read = "<b> haze", Mention(4, 8, "lung opacity", confidence=0.4)
    html = highlighted(text, [Clause("haze", sign=read.sign, doubtful=True, mention=read)], [])
    assert re.sub("<[^>]*>", "", html).startswith("&lt;b&gt; haze lung opacity, present doubtful")
    draft = Draft.of(Entry("A", text))
    draft.select(4, 8, text)
    Selection.of(draft, [read]).confirm()
    assert draft.entry.corrections == (Mention(4, 8, "lung opacity", confidence=1),)


def pick(page, label, option):
    press(page.locator(".st-key-correction").get_by_role("combobox", name=label))
    page.keyboard.type(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def test_mentions_are_corrected_saved_and_exported(page, app, model, chest):
    words = "🙂 No masses. Pleural effusion. Rib fractures. Ask Dr Brown."
    marked = page.get_by_role("group", name="Your words, as they were read")

    def mark(text):
        return marked.get_by_role("button", name=text)

    upload(page, CHEST)
    expect(score_of(page, "Normal")).to_be_visible()
    go(page, "Diseases")
    write(page, "Mine", words)
    page.keyboard.press("Control+Enter")
    expect(mark("fractures")).to_contain_text("the model cannot assess this")
    expect(mark("masses")).to_contain_text("mass, absent")
    press(mark("masses"))
    pick(page, "It is", "present")
    pick(page, "Side", "right")
    expect(mark("masses")).to_contain_text("mass, present, right lung corrected")
    mark("effusion").press("Enter")
    expect(page.locator(".st-key-correction")).to_contain_text("Pleural effusion: present")
    click(page, "Ignore these words")
    expect(mark("effusion")).to_contain_text("ignored")
    click(page, "Undo the correction")
    expect(mark("effusion")).to_contain_text("pleural effusion, present")
    click(page, "Ignore these words")
    marked.get_by_text("Dr", exact=True).drag_to(
        marked.get_by_text("Brown", exact=True), source_position={"x": 1, "y": 8}
    )
    expect(page.locator(".st-key-correction")).to_contain_text("No sign was read here")
    pick(page, "Sign", "nodule")
    expect(mark("Dr Brown")).to_contain_text("nodule, present corrected")

    page.get_by_role("textbox", name="Description").fill(f"In smokers. {words}")
    click(page, "Save")
    expect(page.get_by_text("Saved Mine.")).to_be_visible()
    meant = model.read([chest], [model.describe("A", "Mass in the right lung. Nodule.")])[0].scores["A"]
    library = Library(app[2] / "library")
    saved = model.read([chest], [library.disease(library.entries["Mine"], model)])[0].scores["Mine"]
    assert saved == pytest.approx(meant, abs=0.02)
    expect(page.get_by_text(f"Score on this film: {saved:.2f}")).to_be_visible()
    exported = tomllib.loads(download(page, "Export the library").decode())["disease"][-1]["corrections"]
    assert [correction["sign"] for correction in exported] == ["mass", "ignored", "nodule"]

    choose(page, "Disease", "Pneumothorax")
    row = (
        page.get_by_role("table", name="Library")
        .get_by_role("row")
        .filter(has_text=re.compile("^Pneumothorax"))
    )
    expect(row).to_contain_text(re.compile(r"0\.\d\d \(0\.\d\d to"))
    press(marked.get_by_role("button").first)
    pick(page, "Side", "left")
    click(page, "Save")
    expect(row).to_contain_text("Not measured with corrections")
    expand(page, "Earlier wordings: 1")
    click(page, "Use this wording")
    expect(marked).not_to_contain_text("corrected")


def test_corrections_move_with_their_sentences_and_end_with_their_meaning(page, app):
    lobe, children = "Consolidation in the right lower lobe.", "In children, consolidation in the upper lobe."
    words = f"{lobe} A meniscus at the left base. {children}"
    marks = page.get_by_role("group", name="Your words, as they were read").get_by_role(
        "button", name="consolidation"
    )
    box = page.get_by_role("textbox", name="Description")

    def saved():
        return [(c.start, c.sign) for c in Library(app[2] / "library").entries["Moved"].corrections]

    go(page, "Diseases")
    write(page, "Moved", words)
    page.keyboard.press("Control+Enter")
    press(marks.first)
    pick(page, "It is", "may be present")
    press(marks.last)
    expect(page.locator(".st-key-correction")).to_contain_text("“consolidation”")
    click(page, "Ignore these words")
    click(page, "Save")
    for text, labels in (
        (f"{children} {lobe} A meniscus at the left base.", ["ignored", "may be present"]),
        (words, ["may be present", "ignored"]),
    ):
        box.fill(text)
        page.keyboard.press("Control+Enter")
        expect(marks).to_contain_text(labels)
    click(page, "Save")
    assert saved() == [(0, "consolidation"), (words.index("consolidation"), IGNORED)]

    box.fill(f"No consolidation. {children}")
    page.keyboard.press("Control+Enter")
    expect(marks).to_contain_text(["absent", "ignored"])
    expect(page.get_by_text("Your rewording ended the correction of “Consolidation”")).to_be_visible()
    box.fill("No consolidation.")
    click(page, "Save")
    expect(page.get_by_text("Saved Moved. Your rewording ended")).to_contain_text("“consolidation”")
    assert saved() == []
