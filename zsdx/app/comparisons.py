"""The panels that the comparison page sets side by side."""

from collections.abc import Sequence

from zsdx.app import figures
from zsdx.app.figures import Panel
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.language.clause import Disease
from zsdx.reports import wording

Row = tuple[str, str, str]
COLUMNS = ("", "Score", "Where")


def on_one_film(session: Session, diseases: Sequence[Disease]) -> tuple[list[Panel], list[Row]]:
    [reading] = model().read([session.worklist.item.seen], diseases)
    names = list(reading.diseases)
    panels = [Panel(wording.heat_title(reading, n), reading.film.pixels, reading.heatmaps[n]) for n in names]
    if len(panels) > 1:
        panels.append(figures.difference(panels[1], panels[0], f"{names[0]} less {names[1]}"))
    return panels, [(name, f"{reading.scores[name]:.2f}", reading.places[name]) for name in names]


def across_films(session: Session, films: Sequence[int], disease: Disease) -> tuple[list[Panel], list[Row]]:
    seen = [session.worklist.items[index].seen for index in films]
    panels, rows = [], []
    for index, film, reading in zip(films, seen, model().read(seen, [disease]), strict=True):
        when, score = film.film.identity.study_date, f"{reading.scores[disease.name]:.2f}"
        title = f"Film {index + 1}{when and f', {when}'}"
        panels.append(figures.aligned(f"{title}: {score}", film, reading.heatmaps[disease.name]))
        about = f"{title}: {film.film.identity.summary()} · {film.film.name}"
        rows.append((about, score, reading.places[disease.name]))
    if len(panels) > 1:
        panels.append(
            figures.difference(panels[0], panels[-1], f"Film {films[-1] + 1} less film {films[0] + 1}")
        )
    return panels, rows
