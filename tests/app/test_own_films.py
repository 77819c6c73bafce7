"""Examples, unexplained films, checks and models, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

import zsdx
from tests.support.browser import choose, click, download, go, open_page, plot, score_of, settle, upload
from tests.support.pdf import text_of
from tests.support.samples import CHEST, LEG


def paths(data, label, count, split="val"):
    return [record.path for record in data.split(split) if record.labels == {label}][:count]


def drop(page, number, files):
    page.locator("input[type=file]").nth(number).set_input_files(files)
    settle(page)


def test_examples_refine_a_disease_until_they_are_removed(page, browser, app, model, chest, data):
    hearts = paths(data, "Cardiomegaly", 3)
    upload(page, CHEST)
    before = score_of(page, "Asthma").text_content()
    go(page, "Examples")
    choose(page, "Disease", "Asthma")
    drop(page, 0, [*hearts, LEG])
    expect(page.get_by_text("Confirmed films: 3")).to_be_visible()
    expect(page.get_by_text("Files not read: 1")).to_be_visible()
    click(page, "Add the open film as negative")
    expect(page.get_by_role("table", name="Evidence")).to_contain_text("3 confirmed films and 1 without it")
    click(page, "Add the open film as confirmed")
    expect(page.get_by_text("both as confirmed and as a negative")).to_be_visible()
    refined = model.refine(model.describe("A", model.library["Asthma"]), map(zsdx.read_film, hearts), [chest])
    other = open_page(browser, app[0])
    upload(other, hearts[0])
    wanted = model.read([zsdx.read_film(hearts[0])], [refined])[0].scores["A"]
    expect(score_of(other, "Asthma")).to_have_text(f"{wanted:.2f}")
    other.context.close()
    page.get_by_role("button", name="Remove the confirmed").click()
    click(page, "Remove them for good")
    go(page, "Reading room")
    expect(score_of(page, "Asthma")).to_have_text(before)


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


def test_a_check_gives_a_curve_a_threshold_and_the_worst_mistakes(page, model, data):
    having, lacking = paths(data, "Effusion", 10), paths(data, "No Finding", 10)
    checked = zsdx.check(
        model, model.describe("A", "Pleural effusion."), *map(model.see_files, (having, lacking))
    )
    go(page, "Check")
    choose(page, "Disease", "Pleural effusion")
    drop(page, 0, having)
    expect(page.get_by_text("Films with the disease: 10")).to_be_visible()
    drop(page, 1, lacking)
    expect(page.get_by_text(f"AUROC {checked.auroc.value:.2f}")).to_be_visible()
    expect(page.get_by_text(f"sensitivity {checked.threshold(0.9).sensitivity}")).to_be_visible()
    page.get_by_role("slider", name="Sensitivity").press("End")
    expect(page.get_by_text("sensitivity 100% (10 of 10")).to_be_visible()
    assert plot(page, "roc", "plot.data[1].x[0]") == pytest.approx(1 - checked.threshold(1).specificity.value)
    expect(page.locator(".st-key-mistakesTrue")).to_contain_text(checked.worst(True)[0].file[-12:])


def test_adapting_is_an_explicit_step_that_reports_name(page, browser, app, data):
    upload(page, [record.path for record in data.split("external")[::7]])
    expect(page.get_by_text(re.compile(r"Worklist: \d+ films"))).to_be_visible()
    page.get_by_role("textbox", name="Your impression").fill("Kept through the change")
    go(page, "Model")
    page.get_by_role("textbox", name="The site's name").fill("../Children's <b>")
    page.get_by_role("button", name="Adapt to the worklist").click()
    expect(page.get_by_text(re.compile("In use in this tab.*adapted to ../Children's <b>"))).to_be_visible()
    assert len(list((app[2] / "models").glob("*/site.safetensors"))) == 1
    go(page, "Reading room")
    report = text_of(download(page, "Download PDF"))
    assert ("adapted to ../Children's <b>" in report, "Kept through the change" in report) == (True, True)
    other = open_page(browser, app[0])
    go(other, "Model")
    expect(other.get_by_text("In use in this tab")).not_to_contain_text("adapted")
    choose(other, "Model", "adapted to")
    click(other, "Use this model")
    expect(other.get_by_text("In use in this tab")).to_contain_text("adapted")
    other.context.close()
