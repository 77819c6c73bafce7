"""Plotly figures: the film as a JPEG, with the heatmap over it at its own small grid."""

from base64 import b64encode

import numpy as np
import plotly.graph_objects as go
from PIL import Image

from zsdx.reports.overlay import SCALE, jpeg
from zsdx.vision.framing import Floats, Pixels

# Only these buttons: Plotly's own set can upload the figure to a cloud.
CONFIG = {"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]]}
_COLOURS = [(stop, "rgba({},{},{},{})".format(*colour)) for stop, colour in SCALE]


def film_figure(pixels: Pixels, heat: Floats | None, height: int) -> go.Figure:
    rows, columns = pixels.shape
    picture = Image.fromarray(pixels)
    picture.thumbnail((1024, 1024) if heat is None else (640, 640))
    figure = go.Figure(go.Scatter(x=[], y=[]))
    figure.add_layout_image(
        source="data:image/jpeg;base64," + b64encode(jpeg(picture)).decode(),
        xref="x",
        yref="y",
        x=0,
        y=0,
        sizex=columns,
        sizey=rows,
        sizing="stretch",
        layer="below",
    )
    if heat is not None:
        dy, dx = rows / heat.shape[0], columns / heat.shape[1]
        figure.add_heatmap(
            z=heat.astype(np.float32),
            x0=dx / 2,
            dx=dx,
            y0=dy / 2,
            dy=dy,
            zmin=0,
            zmax=1,
            zsmooth="best",
            colorscale=_COLOURS,
            showscale=False,
            hovertemplate="%{z:.2f}<extra></extra>",
        )
    for side, x in (("R", 0.04), ("L", 0.96)):
        figure.add_annotation(
            text=side,
            x=x * columns,
            y=0.95 * rows,
            showarrow=False,
            font_color="white",
            bgcolor="rgba(0,0,0,0.6)",
        )
    figure.update_xaxes(range=(0, columns), visible=False)
    figure.update_yaxes(range=(rows, 0), visible=False, scaleanchor="x")
    figure.update_layout(
        height=height, margin=dict.fromkeys("lrtb", 0), showlegend=False, plot_bgcolor="rgba(0,0,0,0)"
    )
    return figure


def legend() -> str:
    """The colour scale, as HTML."""
    stops = ", ".join(f"{colour} {stop:.0%}" for stop, colour in _COLOURS)
    bar = f"background: linear-gradient(to right, {stops}), #3c3c3c"
    return f'<p class="zsdx quiet">0 <span class="scale" style="{bar}"></span> 1</p>'
