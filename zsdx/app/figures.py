"""Plotly figures of films: each film as a JPEG, with the heatmap over it at its own small grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from zsdx.heat_scale import SCALE
from zsdx.reports.overlay import data_uri
from zsdx.vision import framing
from zsdx.vision.encoder import SeenFilm
from zsdx.vision.framing import Floats, Pixels

# Only these buttons: Plotly's own set can upload the figure to a cloud.
CONFIG = {
    "displaylogo": False,
    "modeBarButtons": [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d"]],
}
_HEAT = [(stop, "rgba({},{},{},{})".format(*colour)) for stop, colour in SCALE]
# Blue against orange, which colour-blind readers tell apart.
_CHANGE = [
    (0, "rgba(90,190,255,0.8)"),
    (0.35, "rgba(40,120,220,0.45)"),
    (0.47, "rgba(40,120,220,0)"),
    (0.53, "rgba(235,120,30,0)"),
    (0.65, "rgba(235,120,30,0.45)"),
    (1, "rgba(255,200,70,0.8)"),
]
_TITLE_PIXELS = 30
_HOVER = "%{z:.2f}<extra></extra>"


@dataclass(frozen=True)
class Panel:
    title: str
    pixels: Pixels
    heat: Floats
    change: bool = False
    """The heat is one map less another, from -1 to 1."""


def aligned(title: str, seen: SeenFilm, heat: Floats) -> Panel:
    """The film cut to its lungs, so that one patient's films lie over each other."""
    spanned = framing.Window(0, 0, len(seen.film.pixels))
    return Panel(
        title,
        framing.cut(seen.film.pixels, seen.frame, 768),
        framing.resample(heat, spanned, seen.frame, (96, 96)),
    )


def difference(first: Panel, second: Panel, title: str) -> Panel:
    return Panel(title, second.pixels, second.heat - first.heat, change=True)


def _traces(panel: Panel, tall: float, x: str, y: str) -> list[dict[str, Any]]:
    """The heat in colour and as contours. The page's style shows one of them."""
    dy, dx = tall / panel.heat.shape[0], 1 / panel.heat.shape[1]
    shared: dict[str, Any] = {
        **{"z": panel.heat.astype(np.float32), "x0": dx / 2, "dx": dx, "y0": dy / 2, "dy": dy},
        **{"zmin": -1 if panel.change else 0, "zmax": 1, "showscale": False, "xaxis": x, "yaxis": y},
    }
    colours = _CHANGE if panel.change else _HEAT
    levels = {"start": -0.9 if panel.change else 0.3, "end": 0.91, "size": 0.2, "coloring": "lines"}
    # Contours are slow to draw, and half the detail is enough for them.
    coarse = {"z": shared["z"][::2, ::2], "dx": 2 * dx, "dy": 2 * dy}
    solid = [(stop, colour.replace("rgba", "rgb").rpartition(",")[0] + ")") for stop, colour in colours]
    return [
        shared | {"type": "heatmap", "zsmooth": "best", "colorscale": colours, "hovertemplate": _HOVER},
        shared
        | coarse
        | {
            "type": "contour",
            "contours": levels,
            "colorscale": solid,
            "line": {"width": 2},
            "hoverinfo": "skip",
        },
    ]


def films(panels: Sequence[Panel], height: int, across: int = 3) -> dict[str, Any]:
    """Panels of one shape, which zoom and pan together."""
    across = min(across, len(panels))
    down, titled = -(-len(panels) // across), bool(panels[0].title)
    tall = panels[0].pixels.shape[0] / panels[0].pixels.shape[1]
    headroom, gap = _TITLE_PIXELS / height if titled else 0, 0.01 if across > 1 else 0
    data, images, notes = [], [], []
    layout: dict[str, Any] = {"height": height * down, "margin": dict.fromkeys("lrtb", 0)}
    sources = {id(panel.pixels): panel.pixels for panel in panels}
    encoded = {key: data_uri(pixels, 1024 if len(panels) < 4 else 640) for key, pixels in sources.items()}
    for index, panel in enumerate(panels):
        row, column = divmod(index, across)
        n = str(index + 1) if index else ""
        x, y, top = f"x{n}", f"y{n}", 1 - (row + headroom) / down
        left, right = (column + gap) / across, (column + 1 - gap) / across
        layout[f"xaxis{n}"] = {"domain": [left, right], "anchor": y, "range": [0, 1], "visible": False}
        layout[f"yaxis{n}"] = {
            **{"domain": [max(0, 1 - (row + 1) / down), top], "anchor": x},
            **{"range": [tall, 0], "visible": False},
        }
        layout[f"xaxis{n}"] |= {"matches": "x"} if index else {}
        layout[f"yaxis{n}"] |= {"matches": "y"} if index else {"scaleanchor": "x"}
        data += _traces(panel, tall, x, y)
        images.append(
            {
                **{"source": encoded[id(panel.pixels)], "sizing": "stretch", "layer": "below"},
                **{"xref": x, "yref": y, "x": 0, "y": 0, "sizex": 1, "sizey": tall},
            }
        )
        # Fixed to the panel, so that the sides stay marked at any zoom.
        note = {"xref": f"{x} domain", "yref": f"{y} domain", "showarrow": False, "font": {"color": "white"}}
        marker = note | {"y": 0.5, "bgcolor": "rgba(0,0,0,0.6)"}
        notes += [marker | {"text": "R", "x": 0}, marker | {"text": "L", "x": 1}]
        title = panel.title if len(panel.title) < 44 else f"{panel.title[:30]}…{panel.title[-12:]}"
        if titled:
            notes.append(note | {"text": escape(title, False), "x": 0.5, "y": 1, "yanchor": "bottom"})
    return {
        "data": data,
        "layout": layout | {"images": images, "annotations": notes, "plot_bgcolor": "black"},
    }


def legend(change: bool = False) -> str:
    """A colour scale, as HTML."""
    stops = ", ".join(f"{colour} {stop:.0%}" for stop, colour in (_CHANGE if change else _HEAT))
    bar = f'<span class="scale" style="background: linear-gradient(to right, {stops}), #3c3c3c"></span>'
    return f'<p class="zsdx quiet">{"Difference −1" if change else "0"} {bar} {"+1" if change else "1"}</p>'
