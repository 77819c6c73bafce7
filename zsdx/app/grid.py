"""The worklist's rows and columns, as an HTML table whose clicks come back to the server.

`st.dataframe` sorts in the browser without saying so, cannot be scrolled to a row, and cuts text short.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape

from zsdx.app import scripts, widgets
from zsdx.app.exports import Pairs
from zsdx.app.session import Session
from zsdx.app.sorting import By, Sort
from zsdx.reports import wording

_KEY = "worklist"
_REVIEW = {True: "Agreed", False: "Disagreed", None: ""}


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[str]
    sort: Sort | None = None
    style: str = ""
    """A class in style.css."""


def _columns(pairs: Pairs) -> list[Column]:
    """Without any that is empty, such as the patients' for a folder of PNG files."""
    items, readings = [item for item, _ in pairs], [reading for _, reading in pairs]
    people = [reading.film.identity for reading in readings]
    patients = [" · ".join(filter(None, [who.display_name, who.patient_id])) for who in people]
    fits = [
        wording.best_fit(reading) + (" (refusal overruled)" if item.overruled else "")
        for item, reading in pairs
    ]
    columns = [
        Column("Alert", ["\n".join(reading.alerts) for reading in readings], Sort(By.URGENCY), "urgent"),
        Column("Patient", patients, Sort(By.PATIENT), "words"),
        Column("Best fit", fits, Sort(By.BEST_FIT), "words"),
        Column("Date", [who.study_date for who in people], Sort(By.NEWEST)),
        Column("File", [reading.film.name for reading in readings], Sort(By.FILE), "words"),
        Column("Unexplained", [reading.unexplained for reading in readings], Sort(By.UNEXPLAINED), "words"),
        Column("Review", [_REVIEW[item.agrees] for item in items]),
    ]
    for name, disease in readings[0].diseases.items():
        title = f"{name} (refined)" if wording.refined_by(disease) else name
        columns.append(Column(title, [f"{each.scores[name]:.2f}" for each in readings], Sort(By.SCORE, name)))
    return [column for column in columns if any(column.cells)]


def _head(title: str, sort: Sort | None, in_force: Sort) -> str:
    if sort is None:
        return f"<th>{escape(title)}</th>"
    direction = "descending" if in_force.descends else "ascending"
    state = f' aria-sort="{direction}"' if sort == in_force.forwards else ""
    return f'<th tabindex="0" data-sort="{escape(str(sort))}"{state}>{escape(title)}</th>'


def table_html(pairs: Pairs, sort: Sort) -> str:
    # The sorted column comes first, so that it is in sight, as the alerts after it are.
    columns = sorted(_columns(pairs), key=lambda column: column.sort != sort.forwards)
    heads = _head("#", Sort(), sort) + _head("Film", None, sort)
    heads += "".join(_head(column.title, column.sort, sort) for column in columns)
    rows = "".join(
        f'<tr tabindex="0" data-number="{item.number}"><td>{item.number}</td>'
        f'<td><img alt="" src="{item.thumbnail}"></td>'
        + "".join(f'<td class="{column.style}">{escape(column.cells[row])}</td>' for column in columns)
        + "</tr>"
        for row, (item, _) in enumerate(pairs)
    )
    return f'<table aria-label="Worklist"><thead><tr>{heads}</tr></thead><tbody>{rows}</tbody></table>'


def show(session: Session) -> None:
    worklist, sorts = session.worklist, {str(sort): sort for sort in session.sorts}

    def sort_by(name: str) -> None:
        if sort := sorts.get(name):
            session.sort = replace(sort, backwards=sort == session.sort)

    scripts.mount(
        "grid",
        key=_KEY,
        data={
            "html": table_html(session.results(), session.sort),
            "open": worklist.open_number,
            "sort": str(session.sort),
        },
        on_open_change=lambda: worklist.open(widgets.entered(_KEY)["open"]),
        on_sort_change=lambda: sort_by(widgets.entered(_KEY)["sort"]),
    )
