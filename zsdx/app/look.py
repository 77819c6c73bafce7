"""How the viewer shows a film.

It is done in the page's style, and not in the figure, since a changed figure would lose its zoom.
"""

from dataclasses import dataclass
from enum import StrEnum


class Overlay(StrEnum):
    HEATMAP = "Heatmap"
    CONTOURS = "Contours"
    OFF = "Off"


@dataclass
class Look:
    overlay: Overlay = Overlay.HEATMAP
    opacity: int = 100
    level: int = 128
    window: int = 256
    invert: bool = False

    def _greys(self) -> str:
        """Each filter clips, so the one that narrows the range goes first."""
        level, window = self.level / 256, self.window / 256
        if 2 * level >= window:
            return f"brightness({0.5 / level:.4f}) contrast({2 * level / window:.4f})"
        gain = 1 + (1 - 2 * level) / window
        return f"contrast({1 / window / gain:.4f}) brightness({gain:.4f})"

    def style(self) -> str:
        layers = "".join(
            f".stApp .{layer} {{ opacity: {self.opacity if self.overlay is overlay else 0}% }}"
            for overlay, layer in ((Overlay.HEATMAP, "heatmaplayer"), (Overlay.CONTOURS, "contourlayer"))
        )
        return (
            f"<style>.imagelayer image {{ filter: {self._greys()} invert({self.invert:d}) }} {layers}</style>"
        )
