"""The saved evaluation is of the shipped model, and the manual gives its figures."""

import runpy

import pytest

from tests.support.samples import ROOT
from zsdx.evaluation import accuracy, library, tables
from zsdx.evaluation.cohort import Cohort
from zsdx.evaluation.terms import Section
from zsdx.library import built_in


def test_it_is_of_the_shipped_model_and_words(model):
    shipped = accuracy.shipped()
    assert shipped.model == model.version
    wanted = {(entry.name, entry.description) for entry in built_in()}
    wanted |= {(alert.text, "") for alert in model.vocabulary.alerts.values()}
    assert {(each.name, each.description) for each in shipped.detections} == wanted
    assert shipped.unvalidated == [entry.name for entry in built_in() if not entry.labels]


def test_the_model_still_gives_the_saved_figures(model, data):
    expert = Cohort.of(model, [record for record in data.split("test") if record.expert_labels], "test")
    unseen = Cohort.of(model, data.split("unseen"), "unseen")
    now = {(each.name, each.where): each for each in library.detections(expert, unseen)}
    # The other figures need all of the test films.
    checked = [
        each
        for each in accuracy.shipped().validated
        if "radiologists" in each.where or "NIH" not in each.where
    ]
    assert len(checked) == 11
    for saved in checked:
        for kind in ("found", "on_normal", "on_others"):
            if share := getattr(saved, kind):
                again = getattr(now[saved.name, saved.where], kind)
                assert (again.count, again.of) == (pytest.approx(share.count, abs=3), share.of), saved


def test_the_model_is_good_enough_to_ship():
    figures = {row.name: row.value for rows in accuracy.shipped().sections.values() for row in rows}
    assert figures["Seven signs, by radiologists' labels"] >= 0.86
    assert figures["Tuberculosis against normal"] > 0.82
    assert figures["COVID-19 against no finding"] > 0.84
    assert figures["Laterals and other body parts refused, among a mixed set of pictures"] >= 0.97
    assert figures["Frontal chests refused, among the test films"] <= 0.01


def test_the_generalised_rows_name_their_own_model():
    assert "train --withhold" in tables.introduction(accuracy.shipped(), Section.GENERALISED)


def test_a_figure_belongs_to_its_very_words():
    assert accuracy.of_words("Pleural effusion.").endswith("), by radiologists' labels")
    assert [accuracy.of_words(words) for words in ("Pleural effusions.", "")] == ["Not measured"] * 2


def test_the_manual_gives_the_saved_figures():
    script = runpy.run_path(str(ROOT / "docs" / "write_figures.py"))
    page = script["PAGE"].read_text("utf-8")
    assert script["with_current_figures"](page) == page, "Run python docs/write_figures.py"
