"""The worklist, at the top of the reading room."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from zsdx.app import downloads, exports, frame, grid, markup, sorting, widgets
from zsdx.app.session import Session
from zsdx.reports import wording
from zsdx.scoring.reading import Reading

_NUMBERED = 30


def _buttons(session: Session) -> None:
    def export(form: Callable[..., downloads.File]) -> downloads.File:
        return form(session.results(), session.worklist.refusals, session.deidentify)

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
    downloads.button("Worklist as CSV", partial(export, exports.worklist_csv))
    downloads.button("Worklist as PDF", partial(export, exports.worklist_pdf))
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
    with st.expander(f"Worklist: {len(readings)} films", expanded=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            _buttons(session)
        grid.show(session)
        markup.text(" ".join(wording.provenance(readings[0])), "quiet")
