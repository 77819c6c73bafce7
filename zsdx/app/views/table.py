"""The worklist, at the top of the reading room."""

import streamlit as st

from zsdx.app import downloads, exports, frame, grid, markup, sorting, widgets
from zsdx.app.session import Session
from zsdx.reports import wording
from zsdx.scoring.reading import Reading

_NUMBERED = 30


def _buttons(session: Session, pairs: exports.Pairs) -> None:
    worklist = session.worklist
    widgets.bound(
        st.selectbox,
        "Sort by",
        session,
        "sort",
        options=list(dict.fromkeys([*session.sorts, session.sort])),
        format_func=lambda sort: f"Sort: {sort}",
        label_visibility="collapsed",
        width=300,
    )
    downloads.button(
        "Worklist as CSV", lambda: exports.worklist_csv(pairs, worklist.refusals, session.deidentify)
    )
    downloads.button(
        "Worklist as PDF", lambda: exports.worklist_pdf(pairs, worklist.refusals, session.deidentify)
    )
    widgets.bound(st.checkbox, "De-identify", session, "deidentify", "worklist", help=exports.DEIDENTIFY_HELP)


def _group(session: Session, shown: str, numbers: list[int]) -> None:
    listed = ", ".join(map(str, numbers[:_NUMBERED])) + (" …" if len(numbers) > _NUMBERED else "")
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.text(f"{shown}: {'films' if len(numbers) > 1 else 'film'} {listed}")
        st.button("Show", f"show{shown}", on_click=session.worklist.open, args=(numbers[0],))
        if st.button("Describe", f"describe{shown}"):
            session.worklist.open(numbers[0])
            session.describe(shown)
            st.switch_page(frame.page("describe"))


def unexplained(session: Session, readings: list[Reading]) -> None:
    """The abnormal films that no description explains, in groups that may be one new disease."""
    if not (groups := sorting.unexplained_groups(readings)):
        return
    with st.expander(f"Unexplained by any description: {sum(map(len, groups.values()))} of {len(readings)}"):
        for shown, places in groups.items():
            _group(session, shown, [session.worklist.items[place].number for place in places])


def show(session: Session, readings: list[Reading]) -> None:
    reading_of = dict(zip(session.worklist.items, readings, strict=True))
    pairs = [(item, reading_of[item]) for item in session.order()]
    with st.expander(f"Worklist: {len(pairs)} films", expanded=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            _buttons(session, pairs)
        grid.show(session, pairs)
        markup.text(" ".join(wording.provenance(readings[0])), "quiet")
