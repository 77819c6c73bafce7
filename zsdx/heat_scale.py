"""The one colour scale for heatmaps. Reports draw in it, and the film reader knows a heatmap by it."""

import numpy as np

# Heat, then red, green, blue and opacity. Lightness rises throughout, so it reads without colour.
SCALE = (
    (0.0, (60, 20, 110, 0.0)),
    (0.15, (80, 25, 120, 0.0)),
    (0.35, (165, 45, 110, 0.38)),
    (0.6, (235, 100, 45, 0.5)),
    (0.8, (250, 170, 20, 0.55)),
    (1.0, (252, 240, 90, 0.6)),
)
COLOURS = np.stack(
    [
        np.interp(np.linspace(0, 1, 256), [stop for stop, _ in SCALE], channel)
        for channel in (np.array([colour for _, colour in SCALE]) * (1, 1, 1, 255)).T
    ],
    -1,
).astype(np.uint8)
"""Red, green, blue and opacity, for 256 levels of heat."""
