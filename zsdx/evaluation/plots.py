"""An evaluation as Plotly figures, for the app and for a page of their own."""

import textwrap
from collections.abc import Sequence
from html import escape

import plotly.graph_objects as go

from zsdx.evaluation.accuracy import CONTROL, SHOTS, Results, Row, families

# Okabe and Ito's colours, which colour-blind readers tell apart.
_COLOURS = ("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#f0e442", "#8c9bb0")
_AXES = {
    "AUROC": ("1 − specificity", "Sensitivity"),
    "calibration error": ("Score", "Share with the sign"),
    SHOTS: ("Examples", "AUROC"),
    "AUSUC": ("Accuracy on seen classes", "Accuracy on unseen classes"),
}


def _short(name: str) -> str:
    return escape(name.removeprefix("- "), False)


def _curve(family: Sequence[Row]) -> go.Figure:
    drawn = [row for row in family if row.curve][: len(_COLOURS)]
    figure = go.Figure()
    if drawn[0].measure not in ("AUSUC", SHOTS):
        figure.add_shape(
            type="line", x0=0, y0=0, x1=1, y1=1, line={"color": "grey", "width": 1, "dash": "dot"}
        )
    head = "from a good description" if drawn[0].measure == SHOTS else "overall"
    for row, colour in zip(drawn, _COLOURS, strict=False):
        x, y = zip(*row.curve, strict=True)
        figure.add_scatter(
            x=x,
            y=y,
            mode="lines+markers" if row.measure == SHOTS else "lines",
            name=f"{head if row is family[0] else _short(row.name)}: {row.value:.2f}",
            line={"color": colour, "dash": "dash" if row.name.startswith(CONTROL) else "solid"},
        )
    across, up = _AXES[drawn[0].measure]
    return figure.update_layout(
        title={"text": "<br>".join(textwrap.wrap(_short(family[0].name), 40)), "font": {"size": 14}},
        xaxis={
            "title": across,
            "range": (0, max(point[0] for point in drawn[0].curve) if across == "Examples" else 1),
        },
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


def intervals(rows: Sequence[Row]) -> go.Figure:
    figure = go.Figure(
        go.Scatter(
            x=[row.value for row in rows],
            y=list(range(len(rows))),
            mode="markers",
            marker={"size": 9, "color": [_COLOURS[row.name.startswith(CONTROL)] for row in rows]},
            error_x={
                "array": [max(row.high - row.value, 0) for row in rows],
                "arrayminus": [max(row.value - row.low, 0) for row in rows],
                "color": "grey",
            },
            text=[row.measure for row in rows],
            hovertemplate="%{text} %{x:.3f}<extra></extra>",
        )
    )
    names = [_short(row.name) if row.name.startswith("- ") else f"<b>{_short(row.name)}</b>" for row in rows]
    return figure.update_layout(
        yaxis={
            "tickvals": list(range(len(rows))),
            "ticktext": names,
            "range": (len(rows), -1),
            "zeroline": False,
        },
        xaxis={"range": (min(0, *(row.low for row in rows)) - 0.01, 1.01), "showgrid": True, "side": "top"},
        height=24 * len(rows) + 70,
        margin={"t": 30, "b": 10},
    )


def page(results: Results) -> str:
    """One HTML file that needs no network."""
    parts = [
        "<!doctype html><meta charset=utf-8><body style='font: 1em Arial'>",
        f"<h1>Model {escape(results.model)}</h1>",
    ]
    scripted = False
    for title, rows in results.sections.items():
        parts.append(f"<h2>{escape(title)}</h2>")
        for figure, width in [*((curve, "32%") for curve in curves(rows)), (intervals(rows), "100%")]:
            drawn = figure.to_html({"displayModeBar": False}, include_plotlyjs=not scripted, full_html=False)
            parts.append(f"<div style='display: inline-block; width: {width}'>{drawn}</div>")
            scripted = True
    return "\n".join(parts)
