"""An evaluation as Plotly figures, for the app and for a page of their own."""

import textwrap
from collections.abc import Sequence
from html import escape

import plotly.graph_objects as go

from zsdx.evaluation.results import Level, Results, Row, families
from zsdx.evaluation.terms import Better, Measure

# Okabe and Ito's colours, which colour-blind readers tell apart.
_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#f0e442", "#8c9bb0")
_AXES = {
    Measure.AUROC: ("Share falsely flagged", "Share found"),
    Measure.CALIBRATION_ERROR: ("Score", "Share with the sign"),
    Measure.FEW_SHOT_AUROC: ("Examples", "AUROC"),
    Measure.AUSUC: ("Accuracy on seen labels", "Accuracy on withheld labels"),
}
_CONTROL = _COLOURS[1]
_LABEL_LETTERS, _LINE_PIXELS = 36, 16


def _wrapped(text: str, letters: int) -> list[str]:
    return [escape(line, quote=False) for line in textwrap.wrap(text, letters)]


def _curve(family: Sequence[Row]) -> go.Figure:
    drawn = [row for row in family if row.curve][: len(_COLOURS)]
    measure, figure = drawn[0].measure, go.Figure()
    by_examples = measure is Measure.FEW_SHOT_AUROC
    if measure in (Measure.AUROC, Measure.CALIBRATION_ERROR):
        figure.add_shape(
            type="line", x0=0, y0=0, x1=1, y1=1, line={"color": "grey", "width": 1, "dash": "dot"}
        )
    main_name = "from a good description" if by_examples else "overall"
    for row, colour in zip(drawn, _COLOURS, strict=False):
        x, y = zip(*row.curve, strict=True)
        name = main_name if row.level is Level.MAIN else escape(row.label, quote=False)
        figure.add_scatter(
            x=x,
            y=y,
            mode="lines+markers" if by_examples else "lines",
            name=f"{name}: {row.value:.2f}",
            line={"color": colour, "dash": "dash" if row.level is Level.CONTROL else "solid"},
        )
    across, up = _AXES[measure]
    return figure.update_layout(
        title={"text": "<br>".join(_wrapped(family[0].name, 40)), "font": {"size": 14}},
        xaxis={"title": across, "range": (0, drawn[0].curve[-1][0] if by_examples else 1)},
        yaxis={"title": up, "range": (0, 1.01), "domain": (0.42, 1)},
        legend={"x": 0, "y": 0.27, "yanchor": "top", "font": {"size": 11}},
        showlegend=True,
        height=520,
        margin={"l": 50, "r": 10, "t": 60, "b": 0},
    )


def curves(rows: Sequence[Row]) -> list[go.Figure]:
    return [_curve(family) for family in families(rows) if any(row.curve for row in family)]


def operating(row: Row, sensitivity: float, specificity: float) -> go.Figure:
    """One ROC curve, with a threshold's point on it."""
    point = {"x": [1 - specificity], "y": [sensitivity], "marker": {"size": 11, "color": _COLOURS[1]}}
    figure = _curve([row]).add_scatter(**point, mode="markers", name="Threshold", cliponaxis=False)
    return figure.update_layout(
        title_text="", showlegend=False, height=300, yaxis_domain=(0, 1), margin={"t": 10, "b": 40}
    )


def _intervals(rows: Sequence[Row], better: Better) -> go.Figure:
    """A main row that runs the other way is only a heading here, with no point."""
    labels, centres, top = [], [], 0.0
    for row in rows:
        lines = _wrapped(row.label, _LABEL_LETTERS)
        height = len(lines) + 0.5
        labels.append("<br>".join(f"<b>{line}</b>" if row.level is Level.MAIN else line for line in lines))
        centres.append(top + height / 2)
        top += height
    drawn = [(row, y) for row, y in zip(rows, centres, strict=True) if row.measure.better is better]
    figure = go.Figure(
        go.Scatter(
            x=[row.value for row, _ in drawn],
            y=[y for _, y in drawn],
            mode="markers",
            marker={
                "size": 9,
                "color": [_CONTROL if row.level is Level.CONTROL else _COLOURS[0] for row, _ in drawn],
            },
            error_x={
                "array": [max(row.high - row.value, 0) for row, _ in drawn],
                "arrayminus": [max(row.value - row.low, 0) for row, _ in drawn],
                "color": "grey",
            },
            text=[row.measure for row, _ in drawn],
            hovertemplate="%{text} %{x:.3f}<extra></extra>",
        )
    )
    return figure.update_layout(
        yaxis={"tickvals": centres, "ticktext": labels, "range": (top, 0), "zeroline": False},
        xaxis={
            "title": better.value,
            "range": (min(0, *(row.low for row, _ in drawn)) - 0.02, 1.02),
            "showgrid": True,
            "side": "top",
        },
        height=round(_LINE_PIXELS * top) + 70,
        margin={"t": 60, "b": 10},
    )


def intervals(rows: Sequence[Row]) -> list[go.Figure]:
    """One figure for the rows in which higher is better, and one for those in which lower is."""
    figures = []
    for better in Better:
        listed: list[Row] = []
        for main, *others in families(rows):
            alike = [row for row in others if row.measure.better is better]
            if alike or main.measure.better is better:
                listed += [main, *alike]
        if listed:
            figures.append(_intervals(listed, better))
    return figures


def page(results: Results) -> str:
    """One HTML file that needs no network."""
    parts = [
        "<!doctype html><meta charset=utf-8><body style='font: 1em Arial'>",
        f"<h1>Model {escape(results.model)}</h1>",
    ]
    scripted = False
    for title, rows in results.sections.items():
        parts.append(f"<h2>{escape(title)}</h2>")
        sized = [(figure, "32%") for figure in curves(rows)] + [
            (figure, "100%") for figure in intervals(rows)
        ]
        for figure, width in sized:
            drawn = figure.to_html({"displayModeBar": False}, include_plotlyjs=not scripted, full_html=False)
            parts.append(f"<div style='display: inline-block; width: {width}'>{drawn}</div>")
            scripted = True
    return "\n".join(parts)
