"""The panels that the Compare page sets side by side, and the rows below them."""

from collections import defaultdict
from collections.abc import Sequence

from zsdx.app import figures
from zsdx.app.comparing import Series
from zsdx.app.figures import Panel
from zsdx.app.loaded import model
from zsdx.app.timeline import Taken
from zsdx.app.worklist import Item, Worklist
from zsdx.language.clause import Disease
from zsdx.reports import wording

Row = tuple[str, ...]
DISEASE_COLUMNS = ("Disease", "Score", "Where", "Kind")
FILM_COLUMNS = ("Film", "Score", "Where", "Patient and file")
WARNING = "⚠"


def film_notices(items: Sequence[Item]) -> list[str]:
    """Each notice once, with the numbers of the films that have it."""
    numbers: dict[str, list[str]] = defaultdict(list)
    for item in items:
        for notice in item.seen.notes:
            numbers[notice].append(str(item.number))
    return [
        f"{WARNING} {'Film' if len(films) == 1 else 'Films'} {', '.join(films)}: {notice}"
        for notice, films in numbers.items()
    ]


def on_one_film(worklist: Worklist, diseases: Sequence[Disease]) -> tuple[list[Panel], list[Row]]:
    [reading] = model().read([worklist.item.seen], diseases)
    names = list(reading.diseases)
    panels = [Panel(wording.heat_title(reading, n), reading.film.pixels, reading.heatmaps[n]) for n in names]
    if len(panels) > 1:
        panels.append(figures.difference(panels[1], panels[0], f"{names[0]} less {names[1]}"))
    return panels, [
        (name, f"{reading.scores[name]:.2f}", reading.places[name], wording.standing(disease))
        for name, disease in reading.diseases.items()
    ]


def across_films(worklist: Worklist, series: Series, disease: Disease) -> tuple[list[Panel], list[Row]]:
    """The panels of the series' open page and of the change over it all, and a row for every film."""
    items = {index: worklist.items[index] for index in series.in_order}
    readings = dict(zip(items, model().read([item.seen for item in items.values()], [disease]), strict=True))

    def title(index: int) -> str:
        return f"Film {items[index].number}, {Taken.of(items[index].seen.film)}"

    def score(index: int) -> str:
        return f"{readings[index].scores[disease.name]:.2f}"

    def panel(index: int) -> Panel:
        heat = readings[index].heatmaps[disease.name]
        return figures.aligned(f"{title(index)}: {score(index)}", items[index].seen, heat)

    panels = [panel(index) for index in series.pages[series.page]]
    if series.span:
        first, last = series.span
        change = f"Change from film {items[first].number} to film {items[last].number}"
        panels.append(figures.difference(panel(first), panel(last), change))
    return panels, [
        (title(i), score(i), each.places[disease.name], f"{each.film.identity.summary()} · {each.film.name}")
        for i, each in readings.items()
    ]
