"""The description editor, in a real browser."""

import tomllib

from playwright.sync_api import expect

from tests.support.browser import choose, click, download, go, open_page, score_of, upload, write
from tests.support.samples import CHEST


def test_a_new_disease_is_previewed_saved_and_scored(page, app, browser, model, chest):
    name, words = "Cannonballs <b>", "Many round masses in both lungs. Fever. ![a](http://localhost:9/a)"
    score = f"{model.read([chest], [model.describe(name, words)])[0].scores[name]:.2f}"
    upload(page, CHEST)
    expect(score_of(page, "Normal")).to_be_visible()
    go(page, "Diseases")
    write(page, name, words)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text(f"Score on this film: {score}")).to_be_visible()
    expect(page.get_by_role("table", name="How it was understood")).to_contain_text("A film cannot show this")
    expect(page.locator(".st-key-draft .heatmaplayer image")).to_be_visible()
    go(page, "Reading room")
    go(page, "Diseases")
    expect(page.get_by_role("textbox", name="Description")).to_have_value(words)
    click(page, "Save")
    go(page, "Reading room")
    expect(score_of(page, name)).to_have_text(score)
    other = open_page(browser, f"{app[0]}/describe")
    expect(other.get_by_role("table", name="Library")).to_contain_text(words)


def test_reword_rename_copy_delete_and_undo(page):
    go(page, "Diseases")
    library, words = (
        page.get_by_role("table", name="Library"),
        page.get_by_role("textbox", name="Description"),
    )
    write(page, "Flu", "Fever and aching muscles")
    click(page, "Save")
    expect(page.get_by_text("Nothing in the description of Flu can be scored").first).to_be_visible()
    expect(words).to_have_value("Fever and aching muscles")
    write(page, "Wet", "Fluid around the lung")
    click(page, "Save")
    expect(page.get_by_text("can hardly tell this from: Pleural effusion")).to_be_visible()
    choose(page, "Signs that the model knows", "cavity")
    expect(words).to_have_value("Fluid around the lung. Cavity.")
    page.get_by_role("textbox", name="Name").fill("Empyema")
    click(page, "Save")
    expect(library.get_by_role("cell", name="Wet", exact=True)).to_have_count(0)
    page.get_by_text("Earlier wordings: 1").click()
    click(page, "Use this wording")
    expect(words).to_have_value("Fluid around the lung")
    click(page, "Save as a copy")
    expect(library.locator("tr").last).to_contain_text("Empyema (2)Fluid around the lungDescribed only")
    click(page, "Delete")
    expect(library.locator("tr").last).to_contain_text("EmpyemaFluid around the lung. Cavity.")
    click(page, "Undo")
    expect(library.locator("tr").last).to_contain_text("Empyema (2)")


def test_import_and_export(page):
    go(page, "Diseases")
    table = "\ufeffOur diseases;\r\nNAME;Description\r\n\r\nÖdem;Haze, in both lungs\r\n".encode()
    upload(page, {"name": "ours.csv", "mimeType": "", "buffer": table})
    expect(page.get_by_text("Imported: Ödem.")).to_be_visible()
    exported = download(page, "Export the library")
    assert tomllib.loads(exported.decode())["disease"][-1] == {
        "name": "Ödem",
        "description": "Haze, in both lungs",
    }
    upload(page, {"name": "again.toml", "mimeType": "", "buffer": exported})
    expect(page.get_by_text("Imported: nothing.")).to_be_visible()
