"""Examples, unexplained films, checks and models, in a real browser."""

import re
import shutil
import time

import pytest
from playwright.sync_api import expect

import zsdx
from tests.support import forms
from tests.support.browser import (
    choose,
    click,
    double_press,
    download,
    expand,
    go,
    named,
    plot,
    press,
    score_of,
    settle,
    upload,
)
from tests.support.pdf import text_of
from tests.support.samples import CHEST, LEG
from zsdx.library import Library


def paths(data, label, count, split="val"):
    return [record.path for record in data.split(split) if record.labels == {label}][:count]


def drop(page, number, files):
    page.locator("input[type=file]").nth(number).set_input_files(files)


def remove(page, words):
    """Presses Remove on the line with these words."""
    line = page.get_by_test_id("stHorizontalBlock").filter(has_text=words).last
    press(line.get_by_role("button", name="Remove"))


def test_examples_are_saved_named_beside_each_score_and_removed(page, app, model, chest, data):
    hearts, name = paths(data, "Cardiomegaly", 12), "Pneumothorax"
    library = Library(app[2] / "library")
    folder = library.examples(library.entries[name])
    upload(page, CHEST)
    before = score_of(page, name).text_content()
    go(page, "Examples")
    choose(page, "Disease", name)
    drop(page, 0, [*hearts, LEG])
    expect(page.get_by_text("Reading and saving the films")).to_be_visible()
    go(page, "Diseases")
    deadline = time.monotonic() + 60
    while len(folder.files()) < len(hearts) and time.monotonic() < deadline:
        page.wait_for_timeout(100)
    assert len(folder.files()) == len(hearts)
    go(page, "Examples")
    expect(page.get_by_text("Confirmed films: 12")).to_be_visible()
    expect(page.get_by_text("Files not read: 1")).to_be_visible()
    double_press(page.get_by_role("button", name="Add the open film as negative"))
    expect(page.get_by_text(f"Added to {name}: 1 negative.")).to_be_visible()
    click(page, "Add the open film as confirmed")
    expect(page.get_by_text("both as confirmed and as a negative")).to_be_visible()
    expand(page, "Each confirmed film")
    remove(page, hearts[0].name)
    refined = model.refine(model.describe("A", model.library[name]), map(zsdx.read_film, hearts[1:]), [chest])
    score = model.read([chest], [refined])[0].scores["A"]
    expect(page.get_by_text(f"Score on this film: {score:.2f} (words alone: {before})")).to_be_visible()
    go(page, "Diseases")
    row = page.get_by_role("table", name="Library").get_by_role("row").filter(has_text="refined by")
    expect(row).to_have_text(re.compile("11 confirmed films and 1 without it.*Not measured with examples$"))
    go(page, "Examples")
    press(page.get_by_role("button", name="Remove the confirmed"))
    click(page, "Remove them for good")
    go(page, "Reading room")
    expect(score_of(page, name)).to_have_text(before)


def test_unexplained_films_are_grouped_and_then_described(page, data):
    go(page, "Diseases")
    choose(page, "Disease", "Pneumothorax")
    click(page, "Delete")
    go(page, "Reading room")
    upload(page, [r.path for r in data.split("val") if r.expert_labels == {"Pneumothorax"}][:8])
    page.get_by_text("Unexplained by any description").click()
    group = page.get_by_text(re.compile(r"^Pneumothorax: films \d"))
    expect(group).to_be_visible()
    page.locator(".st-key-describePneumothorax button").click()
    expect(page.get_by_role("textbox", name="Description")).to_have_value("Pneumothorax.")
    page.get_by_role("textbox", name="Name").fill("New")
    click(page, "Save")
    go(page, "Reading room")
    expect(score_of(page, "New")).to_be_visible()
    expect(group).to_have_count(0)


def test_a_check_is_of_one_diseases_films_and_names_its_worst_mistakes(page, model, data):
    having, lacking = paths(data, "Effusion", 4), paths(data, "No Finding", 4)
    checked = zsdx.check(
        model, model.describe("A", "Pleural effusion."), *map(model.see_files, (having, lacking))
    )
    figure = page.get_by_text(f"AUROC {checked.auroc.value:.2f} (95% interval {checked.auroc.low:.2f} to")
    go(page, "Check")
    choose(page, "Disease", "Pleural effusion")
    drop(page, 0, having)
    expect(page.get_by_text("Films with the disease: 4")).to_be_visible()
    drop(page, 1, lacking)
    expect(figure).to_be_visible()
    expect(page.get_by_text("Too few patients to rely on")).to_be_visible()
    page.get_by_role("slider", name="Sensitivity").press("End")
    expect(page.get_by_text("sensitivity 100% (4 of 4")).to_be_visible()
    assert plot(page, "roc", "plot.data[1].x[0]") == pytest.approx(1 - checked.threshold(1).specificity.value)

    drop(page, 0, named({"wrong.dcm": forms.patient("Doe^Jane", "P-77")}))
    expect(page.get_by_role("table", name="Lowest scores with the disease")).to_contain_text("ID P-77")
    expand(page, "Each film with the disease")
    remove(page, "wrong.dcm")
    expect(page.get_by_text("on 4 against 4 films")).to_be_visible()

    choose(page, "Disease", "Pneumothorax")
    expect(page.get_by_text("Films with the disease: 0")).to_be_visible()
    expect(page.get_by_text("AUROC")).to_have_count(0)
    choose(page, "Disease", "Pleural effusion")
    expect(figure).to_be_visible()


def test_an_adapted_model_is_named_remembered_and_removed(page, app, data):
    site, in_use = "../Children's <b>", page.get_by_text("In use in this tab")
    adapt = page.get_by_role("button", name="Adapt to the worklist")
    upload(page, [record.path for record in data.split("external")[::7]])
    expect(page.get_by_text(re.compile(r"Worklist: \d+ films"))).to_be_visible(timeout=120_000)
    page.get_by_role("textbox", name="Your impression").fill("Kept through the change")
    go(page, "Model")
    page.get_by_role("textbox", name="The site's name").fill(site)
    double_press(adapt)
    expect(in_use).to_contain_text(f"adapted to {site}")
    settle(page)
    page.get_by_role("textbox", name="The site's name").fill(site.upper())
    press(adapt)
    expect(page.get_by_text("There is already a model adapted to")).to_be_visible()
    [folder] = (app[2] / "models").glob("[!.]*")
    go(page, "Reading room")
    report = text_of(download(page, "Download PDF"))
    assert (f"adapted to {site}" in report, "Kept through the change" in report) == (True, True)

    go(page, "Model")
    page.reload()
    expect(in_use).to_contain_text(f"adapted to {site}")
    shutil.move(folder, moved := folder.with_name("moved"))
    page.reload()
    expect(page.get_by_text("The model that you had chosen is no longer there")).to_be_visible()
    choose(page, "Model", "adapted to")
    click(page, "Use this model")
    expect(in_use).to_contain_text("adapted")
    expect(page.get_by_text("no longer there")).to_have_count(0)
    press(page.get_by_role("button", name="Remove"))
    click(page, "Remove this model for good")
    expect(in_use).not_to_contain_text("adapted")
    assert not moved.exists()
