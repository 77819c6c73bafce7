from zsdx.evaluation import plots, tables
from zsdx.evaluation.results import Detection, Level, Results, Row, Share, families, warnings
from zsdx.evaluation.terms import Measure


def row(name, value, level=Level.MAIN, measure=Measure.AUROC):
    return Row(name, measure, value, value - 0.1, value + 0.1, "9", level, [])


def test_a_name_says_nothing_of_a_rows_level():
    rows = [row("- control: A", 0.9), row("B", 0.9, Level.DETAIL), row("- C", 0.8)]
    assert [len(family) for family in families(rows)] == [2, 1]
    assert list(warnings(rows)) == []


def test_chance_and_a_control_that_does_as_well_are_told():
    rows = [row("A", 0.6), row("near", 0.59, Level.CONTROL), row("far", 0.5, Level.CONTROL)]
    assert list(warnings(rows)) == ["A: it is not shown to beat chance; near does as well."]


def test_results_come_back_from_their_file():
    detections = [Detection("A", "Haze.", "NIH", Share(1, 4), None, Share(0, 2)), Detection("B", "Mass.")]
    results = Results("m", "test", {"S": [row("A", 0.9), row("B", 0.5, Level.CONTROL)]}, detections, "w")
    again = Results.from_json(results.to_json())
    assert again == results
    assert again.sections["S"][1].level is Level.CONTROL
    assert tables.detection_rows(again, tables.per_hundred) == [
        ("A", "25\xa0in\xa0100 (1/4)", "–", "0\xa0in\xa0100 (0/2)", "NIH")
    ]
    assert again.unvalidated == ["B"]


def test_good_high_and_good_low_figures_never_share_an_axis():
    rows = [
        row("A", 0.8, measure=Measure.FOUND),
        row("B", 0.2, Level.DETAIL, Measure.FALSELY_FLAGGED),
        row("C", 0.5, Level.DETAIL, Measure.FLAGGED),
        row("D", 0.1, measure=Measure.CALIBRATION_ERROR),
    ]
    drawn = [(f.layout.xaxis.title.text, f.data[0].x, f.layout.yaxis.ticktext) for f in plots.intervals(rows)]
    assert drawn == [
        ("Higher is better", (0.8,), ("<b>A</b>",)),
        ("Lower is better", (0.2, 0.1), ("<b>A</b>", "B", "<b>D</b>")),
    ]
