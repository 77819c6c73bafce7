"""The Plotly figure of diseases and films on one plane."""

from html import escape
from typing import Any

import numpy as np


def _dots(name: str, points: np.ndarray, texts: list[str], **marker: object) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": points[:, 0],
        "y": points[:, 1],
        "text": [escape(text, False) for text in texts],
        "hoverinfo": "text",
        "marker": marker,
    }


def figure(diseases: dict[str, np.ndarray], films: np.ndarray, labels: list[str], at: int) -> dict[str, Any]:
    """The film `at` is picked out."""
    points = np.array([*diseases.values()])
    # A label goes below its point if another point lies just above.
    gaps = (points[None] - points[:, None]) / (np.ptp(points, axis=0) + 1e-9)
    below = ((np.abs(gaps[..., 0]) < 0.12) & (gaps[..., 1] > 0) & (gaps[..., 1] < 0.08)).any(axis=1)
    sides = ["bottom center" if low else "top center" for low in below]
    data = [
        _dots("Diseases", points, [*diseases], color="#f5a93c", size=12, symbol="diamond")
        | {"mode": "markers+text", "textposition": sides, "cliponaxis": False},
        _dots("Films", films, labels, color="#7fb8e0", size=7, opacity=0.8),
        _dots("This film", films[[at]], [labels[at]], color="white", size=17, symbol="circle-open"),
    ]
    hidden = {"visible": False}
    margin = {"l": 60, "r": 60, "t": 30, "b": 20}
    return {"data": data, "layout": {"height": 540, "xaxis": hidden, "yaxis": hidden, "margin": margin}}
