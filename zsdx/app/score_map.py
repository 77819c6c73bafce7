"""Plotly figures of every film against every disease, and of the diseases against each other.

They are grids of the numbers themselves. Points on a plane would have to put some films beside diseases that
they do not show.
"""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

_ROW_HEIGHT, _MOST_HEIGHT, _HEADINGS_HEIGHT = 28, 2400, 150
_LONGEST_LABEL = 36
_SHADES = [(0, "#161c24"), (0.5, "#4d3410"), (1, "#b05800")]  # white figures stand out on all of them


def _axis(labels: Sequence[str]) -> dict[str, Any]:
    """By position, since two labels may be alike once they are shortened."""
    short = [each if len(each) <= _LONGEST_LABEL else f"{each[: _LONGEST_LABEL - 1]}…" for each in labels]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [escape(label, False) for label in short],
        **{"automargin": True, "showgrid": False, "zeroline": False},
    }


def grid(
    rows: Sequence[str], columns: Sequence[str], values: np.ndarray, marked: int | None = None
) -> dict[str, Any]:
    """`values` run to 1, and are dark at 0 and below. The `marked` row is framed."""
    height = _ROW_HEIGHT * len(rows)
    cells = {
        "type": "heatmap",
        "z": (values.round(2) + 0).tolist(),
        "text": [[escape(f"{row}: {column}", False) for column in columns] for row in rows],
        "hovertemplate": "%{text} %{z:.2f}<extra></extra>",
        "texttemplate": "%{z:.2f}" if height <= _MOST_HEIGHT else "",
        "textfont": {"color": "white"},
        **{"zmin": 0, "zmax": 1, "colorscale": _SHADES, "showscale": False, "xgap": 1},
        "ygap": 1 if height <= _MOST_HEIGHT else 0,
    }
    layout = {
        "height": min(height, _MOST_HEIGHT) + _HEADINGS_HEIGHT,
        "margin": dict.fromkeys("lrtb", 10),
        "xaxis": _axis(columns) | {"side": "top", "tickangle": -90},
        "yaxis": _axis(rows) | {"autorange": "reversed"},
    }
    if marked is not None:
        frame = {"xref": "paper", "x0": 0, "x1": 1, "y0": marked - 0.5, "y1": marked + 0.5}
        layout["shapes"] = [frame | {"type": "rect", "line": {"color": "white", "width": 2}}]
    return {"data": [cells], "layout": layout}
