"""Heatmaps side by side, and the map of every film against every disease."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import streamlit as st

from zsdx.app import comparisons, figures, markup, score_map, viewer, widgets
from zsdx.app.comparing import FILMS_AT_ONCE, Series, View
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.app.worklist import Item, Worklist
from zsdx.errors import DescriptionError, LibraryError
from zsdx.language.clause import Disease
from zsdx.library import Entry
from zsdx.reports import remarks, wording
from zsdx.scoring import space
from zsdx.scoring.examples import Refined

_MOST_DISEASES = 8


def _side_by_side(
    session: Session, columns: Sequence[str], panels: list[figures.Panel], rows: list[comparisons.Row]
) -> None:
    viewer.chart(panels, 380, "compare", across=2 if len(panels) == 4 else 3)
    if any(panel.change for panel in panels):
        st.html(figures.legend(change=True))
    viewer.controls(session)
    markup.table("Compared", columns, rows)
    st.caption("Drag on any film to zoom them all, and double-click to go back. All have one colour scale.")


def _film_notices(items: Sequence[Item]) -> None:
    with st.container():
        if notices := comparisons.film_notices(items):
            markup.text("\n".join(notices), "notice")


def _scorable(session: Session, names: list[str]) -> list[Disease]:
    diseases, problems = session.shelf.scorable(names)
    for problem in problems:
        markup.text(problem, "notice")
    return diseases


def _choose_disease(session: Session, field: str, first: int) -> Entry:
    """Draws the list for one of the page's fields, which starts at the library's disease number `first`."""
    names = session.shelf.saved_names()
    if getattr(session.comparing, field) not in names:
        setattr(session.comparing, field, list(names)[: first + 1][-1])
    widgets.bound(
        st.selectbox, "Disease", session.comparing, field, options=list(names), format_func=names.get
    )
    return session.shelf.entries[names[getattr(session.comparing, field)]]


def _leading_diseases(session: Session) -> list[str]:
    """The keys of the two that the open film shows most."""
    if not (readings := session.readings()):
        return []
    reading, keys = readings[session.worklist.current], {n: key for key, n in session.shelf.names().items()}
    return [keys[name] for name in reading.scores if not reading.diseases[name].is_of_absence][:2]


def _diseases(session: Session) -> None:
    comparing, names = session.comparing, session.shelf.names()
    chosen = _leading_diseases(session) if comparing.diseases is None else comparing.diseases
    comparing.diseases = [key for key in chosen if key in names]
    widgets.bound(
        st.multiselect,
        "Diseases",
        comparing,
        "diseases",
        options=list(names),
        format_func=names.get,
        max_selections=_MOST_DISEASES,
    )
    if diseases := [each for key in comparing.diseases for each in _scorable(session, [names[key]])]:
        _side_by_side(
            session, comparisons.DISEASE_COLUMNS, *comparisons.on_one_film(session.worklist, diseases)
        )


def _wordings(session: Session) -> None:
    known = session.shelf.library.wordings(_choose_disease(session, "worded", 2).key)
    columns = dict(zip("AB", st.columns(2), strict=True))
    drafts = {
        label: session.comparing.wording(label, start)
        for label, start in zip(columns, (known[0], known[:2][-1]), strict=True)
    }
    for label, draft in drafts.items():
        widgets.bound(columns[label].text_area, f"Wording {label}", draft, "description", f"wording {label}")
    diseases = []
    for label, draft in drafts.items():
        diseases.append(session.shelf.disease(replace(draft.entry, name=f"Wording {label}")))
        with columns[label]:
            if draft.dropped:
                markup.text(draft.dropped_notice, "notice")
            markup.text("\n".join(clause.understood() for clause in diseases[-1].clauses), "quiet")
    _side_by_side(session, comparisons.DISEASE_COLUMNS, *comparisons.on_one_film(session.worklist, diseases))


def _order_and_page(worklist: Worklist, series: Series) -> None:
    if series.is_unordered_pair:
        question = "The files do not say which film is the earlier. To see the change, choose it."
        widgets.bound(
            st.selectbox, question, series, "earlier", options=series.in_order, format_func=worklist.label
        )
    elif len(series.chosen) > 1 and not series.span:
        st.info(
            "The files do not say which film is the earliest, so no change is drawn. Keep two, and say which."
        )
    pages = series.pages
    series.page = min(series.page, len(pages) - 1)
    if len(pages) > 1:
        widgets.bound(
            st.segmented_control,
            f"Pictures of the {len(series.chosen)} films, by date",
            series,
            "page",
            options=range(len(pages)),
            format_func=lambda page: (
                f"{page * FILMS_AT_ONCE + 1} to {page * FILMS_AT_ONCE + len(pages[page])}"
            ),
            required=True,
        )


def _films(session: Session) -> None:
    worklist, series = session.worklist, session.comparing.series(session.worklist)
    which, what = st.columns([2, 1])
    widgets.bound(
        which.multiselect,
        "Films",
        series,
        "chosen",
        options=range(len(worklist.items)),
        format_func=worklist.label,
    )
    with what:
        disease = session.shelf.disease(_choose_disease(session, "followed", 1))
    with st.container():
        if len(series.chosen) < 2:
            st.info("Choose two or more films above. Those with this patient's identity are chosen at first.")
        if not set(series.chosen) <= set(worklist.same_patient()):
            st.warning("The files do not show that these films are all of the patient named above.")
        if not series.chosen:
            return
        _order_and_page(worklist, series)
        _film_notices([worklist.items[index] for index in series.in_order])
    _side_by_side(session, comparisons.FILM_COLUMNS, *comparisons.across_films(worklist, series, disease))
    st.caption(
        "Films are in the order of their dates, with undated ones last, and each is cut to its lungs. "
        "Breath, posture and view also change a heatmap."
    )
    markup.text(f"{disease.name}: {wording.standing(disease)}", "quiet")


def _map(session: Session) -> None:
    worklist, order = session.worklist, session.order()
    diseases, problems = session.shelf.asked()
    for problem in problems:
        markup.text(problem, "notice")
    if not diseases:
        st.info("Choose the diseases to look for in the sidebar.")
        return
    names = [f"{d.name} (refined)" if isinstance(d, Refined) else d.name for d in diseases]
    scores = np.array([worklist.batch().scores(disease) for disease in diseases]).T
    rows = [worklist.items.index(item) for item in order]
    labels = [f"{comparisons.WARNING} {item.label}" if item.seen.notes else item.label for item in order]
    films = score_map.grid(labels, names, scores[rows], order.index(worklist.item))
    markup.text("Each film's scores", "heading")
    _film_notices(worklist.items)
    st.plotly_chart(films, config=figures.CONFIG, key="scores")
    st.caption("The diseases are those chosen in the sidebar. The open film is framed.")
    markup.text("\n".join(remarks.caution_lines(diseases)), "quiet")
    markup.text("How alike the diseases are to the model", "heading")
    alike = score_map.grid(names, names, space.correlations(model().scorer, diseases))
    st.plotly_chart(alike, config=figures.CONFIG, key="alike")
    st.caption(
        "The correlation of two diseases' scores over the model's reference films. "
        "Near 1, it can hardly tell them apart."
    )


_VIEWS = {View.DISEASES: _diseases, View.WORDINGS: _wordings, View.FILMS: _films, View.MAP: _map}


def show(session: Session) -> None:
    if not session.worklist.items or not session.shelf.entries:
        wanted = "save a disease" if session.worklist.items else "upload a film in the reading room"
        st.info(f"To compare heatmaps, first {wanted}.")
        return
    viewer.banner(session.worklist.item.seen.film, number=session.worklist.item.number)
    widgets.bound(
        st.segmented_control,
        "Compare",
        session.comparing,
        "view",
        options=list(View),
        required=True,
        label_visibility="collapsed",
    )
    if session.comparing.view in (View.DISEASES, View.WORDINGS):
        _film_notices([session.worklist.item])
    try:
        _VIEWS[session.comparing.view](session)
    except (DescriptionError, LibraryError) as error:
        markup.text(str(error), "notice")
    markup.text(f"Model {model().version}", "quiet")
