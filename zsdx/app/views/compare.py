"""Heatmaps side by side, and the map of the shared space."""

from dataclasses import replace

import streamlit as st

from zsdx.app import comparisons, figures, markup, space_map, viewer
from zsdx.app.session import Session
from zsdx.errors import DescriptionError
from zsdx.scoring import space

_MOST = 8


def _side_by_side(session: Session, panels: list[figures.Panel], rows: list[comparisons.Row]) -> None:
    viewer.chart(panels, 380, "compare", across=2 if len(panels) == 4 else 3)
    if len(panels) > 1:
        st.html(figures.legend(change=True))
    viewer.controls(session)
    markup.table("Compared", comparisons.COLUMNS, rows)
    st.caption("Drag on any film to zoom them all, and double-click to go back. All have one colour scale.")


def _diseases(session: Session) -> None:
    readings = session.readings()
    reading = readings[session.worklist.current] if readings else None
    top = [name for name in reading.scores if not reading.diseases[name].is_of_absence] if reading else []
    names = st.multiselect(
        "Diseases",
        list(session.shelf.entries),
        top[:2],
        key="compared",
        max_selections=_MOST,
        persist_state="session",
    )
    diseases, problems = session.shelf.scorable(names)
    for problem in problems:
        markup.text(problem, "notice")
    if diseases:
        _side_by_side(session, *comparisons.on_one_film(session, diseases))


def _wordings(session: Session) -> None:
    entries = session.shelf.entries
    name = st.selectbox(
        "Disease", list(entries), min(2, len(entries) - 1), key="worded", persist_state="session"
    )
    known = session.shelf.library.wordings(entries[name].key)
    diseases = []
    for column, label, entry in zip(st.columns(2), "AB", (known[0], known[:2][-1]), strict=True):
        words = column.text_area(
            f"Wording {label}", entry.description, key=f"wording {label} {entry}", persist_state="session"
        )
        diseases.append(session.shelf.disease(replace(entry, name=f"Wording {label}", description=words)))
        with column:
            markup.text("\n".join(clause.understood() for clause in diseases[-1].clauses), "quiet")
    _side_by_side(session, *comparisons.on_one_film(session, diseases))


def _films(session: Session) -> None:
    worklist, entries = session.worklist, session.shelf.entries
    which, what = st.columns([3, 1])
    same = worklist.same_patient()
    films = which.multiselect(
        "Films, the earliest first",
        range(len(worklist.items)),
        same[-_MOST:],
        worklist.label,
        key=f"films {worklist.uploads} {same}",
        max_selections=_MOST,
    )
    name = what.selectbox(
        "Disease", list(entries), min(1, len(entries) - 1), key="followed", persist_state="session"
    )
    if len(films) < 2:
        st.info("The worklist has no other film with this patient's identity. Choose films above.")
    if not set(films) <= set(same):
        st.warning("The files do not show that these films are all of the patient named above.")
    if films:
        _side_by_side(
            session, *comparisons.across_films(session, films, session.shelf.disease(entries[name]))
        )
        st.caption("Each film is cut to its lungs. Breath, posture and view also change a heatmap.")


def _space(session: Session) -> None:
    worklist, (diseases, _) = session.worklist, session.shelf.scorable(list(session.shelf.entries))
    described, films = space.flatten(worklist.batch(), diseases)
    labels = [worklist.label(index) for index in range(len(films))]
    spots = {disease.name: point for disease, point in zip(diseases, described, strict=True)}
    st.plotly_chart(
        space_map.figure(spots, films, labels, worklist.current), config=figures.CONFIG, key="space"
    )
    st.caption(
        "Diseases that the model scores alike lie close together, and a film lies among those that fit it. "
        "Many directions are flattened to two, so nearness is only a hint. Go by the differential."
    )


_KINDS = {
    "Diseases on one film": _diseases,
    "Two wordings": _wordings,
    "A patient's films": _films,
    "Map of diseases and films": _space,
}


def show(session: Session) -> None:
    if not session.worklist.items or not session.shelf.entries:
        wanted = "save a disease" if session.worklist.items else "upload a film in the reading room"
        st.info(f"To compare heatmaps, first {wanted}.")
        return
    viewer.banner(session.worklist.item.seen.film)
    kind = st.segmented_control(
        "Compare",
        list(_KINDS),
        default=next(iter(_KINDS)),
        required=True,
        key="comparison",
        persist_state="session",
        label_visibility="collapsed",
    )
    try:
        _KINDS[kind](session)
    except DescriptionError as error:
        markup.text(str(error), "notice")
