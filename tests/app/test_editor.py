"""The description editor, in a real browser."""

import re
import shutil
import tomllib
from dataclasses import replace

from playwright.sync_api import expect

from tests.support.browser import (
    choose,
    click,
    double_click,
    download,
    expand,
    go,
    named,
    score_of,
    upload,
    write,
)
from tests.support.samples import CHEST
from zsdx.library import Entry, Library, built_in


def own_names(app):
    return list(Library(app[2] / "library").entries)[len(built_in()) :]


def test_a_new_disease_is_previewed_saved_and_scored(page, app, model, chest):
    name, words = "Cannonballs <b>", "Many round masses in both lungs. Fever. ![a](http://localhost:9/a)"
    score = f"{model.read([chest], [model.describe(name, words)])[0].scores[name]:.2f}"
    upload(page, CHEST)
    expect(score_of(page, "Normal")).to_be_visible()
    go(page, "Diseases")
    write(page, name, words)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text(f"Score on this film: {score}")).to_be_visible()
    expect(page.get_by_role("table", name="How it was understood")).to_contain_text(
        re.compile("Fever.?Not used")
    )
    expect(page.locator(".st-key-draft .heatmaplayer image")).to_be_visible()
    go(page, "Reading room")
    go(page, "Diseases")
    expect(page.get_by_role("textbox", name="Description")).to_have_value(words)
    click(page, "Save")
    go(page, "Reading room")
    expect(score_of(page, name)).to_have_text(score)
    assert Library(app[2] / "library").descriptions[name] == words


def test_reword_rename_copy_delete_and_undo_once_for_a_double_click(page, app):
    go(page, "Diseases")
    words = page.get_by_role("textbox", name="Description")
    write(page, "Flu", "Fever and aching muscles")
    click(page, "Save")
    expect(page.get_by_text("Nothing in the description of Flu can be scored").first).to_be_visible()
    expect(words).to_have_value("Fever and aching muscles")
    write(page, "Wet", "Fluid around the lung")
    double_click(page, "Save")
    expect(page.get_by_text("Saved Wet.")).to_be_visible()
    expect(page.get_by_text("can hardly tell this from: Pleural effusion")).to_be_visible()
    Library(app[2] / "library").save(Entry("Wetter", "Like wet."))
    choose(page, "Signs that the model knows", "cavity")
    expect(words).to_have_value("Fluid around the lung. Cavity.")
    page.get_by_role("textbox", name="Name").fill("Empyema")
    click(page, "Save")
    expect(page.get_by_text("This also changes what is likened to it: Wetter.")).to_be_visible()
    expect(page.get_by_role("table", name="Library")).to_contain_text("WetterLike Empyema.")
    expand(page, "Earlier wordings: 1")
    click(page, "Use this wording")
    expect(words).to_have_value("Fluid around the lung")
    for label, said, names in (
        ("Save as a copy", "Saved Empyema (2).", ["Empyema", "Wetter", "Empyema (2)"]),
        ("Delete", "Deleted Empyema (2).", ["Empyema", "Wetter"]),
        ("Undo", "Brought back Empyema (2).", ["Empyema", "Wetter", "Empyema (2)"]),
    ):
        double_click(page, label)
        expect(page.get_by_text(said)).to_be_visible()
        assert own_names(app) == names


def test_a_stale_tab_keeps_the_others_changes_and_shows_a_clash(page, app):
    other_tab = Library(app[2] / "library")
    saved = other_tab.save(Entry("Shared", "Haze in both lungs."))
    go(page, "Diseases")
    choose(page, "Disease", "Shared")
    words = page.get_by_role("textbox", name="Description")
    words.fill("Haze in the left lung.")
    other_tab.save(replace(saved, name="Theirs", caution="Their caution."))
    click(page, "Save")
    expect(
        page.get_by_text("Saved Theirs. A change to its name and caution was saved elsewhere")
    ).to_be_visible()
    saved = Library(other_tab.folder).entries["Theirs"]
    assert (saved.description, saved.caution) == ("Haze in the left lung.", "Their caution.")

    words.fill("Haze in the right lung.")
    other_tab.save(saved.reworded("Their nodules."))
    click(page, "Save")
    expect(page.get_by_text("Its description there: Their nodules.")).to_be_visible()
    expect(words).to_have_value("Haze in the right lung.")
    assert Library(other_tab.folder).descriptions["Theirs"] == "Their nodules."
    click(page, "Replace it with mine")
    expect(page.get_by_text("Saved Theirs.")).to_be_visible()
    assert Library(other_tab.folder).descriptions["Theirs"] == "Haze in the right lung."


def test_import_export_and_a_folder_that_cannot_be_read(page, app):
    go(page, "Diseases")
    table = "\ufeffOur diseases;\r\nNAME;Description\r\n\r\nÖdem;Haze, in both lungs\r\nFlu;Fever\r\n"
    page.get_by_role("heading", name="Library").evaluate("heading => heading.scrollIntoView()")
    upload(page, named({"ours.csv": table.encode()}))
    expect(page.get_by_text("Imported: Ödem, Flu.")).to_be_in_viewport()
    expect(page.get_by_role("table", name="Library")).to_contain_text("FluFeverNot scored")
    exported = download(page, "Export the library")
    assert tomllib.loads(exported.decode())["disease"][-2] == {
        "name": "Ödem",
        "description": "Haze, in both lungs",
    }
    upload(page, named({"again.toml": exported}))
    expect(page.get_by_text("Imported: nothing.")).to_be_in_viewport()

    upload(page, named({"gap.csv": b"name,description\nSound,Nodules\nEmpty,\n"}))
    expect(page.get_by_text("Nothing was imported. Disease 2 in gap.csv")).to_be_visible()
    assert "Sound" not in own_names(app)

    shutil.rmtree(folder := app[2] / "library")
    folder.symlink_to("unmounted")
    try:
        go(page, "Reading room")
        expect(page.get_by_text(f"The folder {folder} cannot be read")).to_be_in_viewport()
    finally:
        folder.unlink()
