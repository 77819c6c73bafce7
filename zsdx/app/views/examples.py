"""Refining a disease with a few confirmed films."""

import streamlit as st

from zsdx.app import figures, intake, markup, viewer, widgets
from zsdx.app.loaded import model
from zsdx.app.own import KINDS
from zsdx.app.session import Session
from zsdx.reports import wording

_TITLES = {True: "Confirmed films", False: "Films without it (optional)"}


def _pile(session: Session, having: bool) -> None:
    teaching = session.teaching
    pile, kind = teaching.pile(having), KINDS[having]
    intake.read_pending(pile)
    teaching.attach_uploaded(having)
    markup.text(f"{_TITLES[having]}: {teaching.count(having)}", "heading")
    intake.uploader(pile, f"Add {kind} films", f"{kind}{id(pile)}-")
    with st.container(horizontal=True):
        if session.worklist.items:
            arguments = ([session.worklist.item], having)
            st.button(f"Add the open film as {kind}", on_click=teaching.attach, args=arguments)
        if teaching.count(having):
            with st.popover(f"Remove the {kind} films"):
                st.button("Remove them for good", f"remove{kind}", on_click=teaching.detach, args=(having,))
    intake.refusals(pile)


def _on_film(session: Session) -> None:
    diseases, problems = session.shelf.scorable([session.teaching.entry.name])
    for problem in problems:
        markup.text(problem, "notice")
    if not session.worklist.items:
        st.info("Upload a film in the reading room to see here what the examples change.")
    elif diseases:
        name, seen = diseases[0].name, session.worklist.item.seen
        [reading] = model().read([seen], diseases)
        markup.text(f"Score on {seen.film.name}: {reading.scores[name]:.2f}", "strong")
        viewer.chart([figures.Panel("", seen.film.pixels, reading.heatmaps[name])], 370, "refined")
        st.html(figures.legend())
        markup.table("Evidence", wording.PART_COLUMNS, [wording.part_row(p) for p in reading.parts[name]])


def show(session: Session) -> None:
    teaching, names = session.teaching, {entry.key: name for name, entry in session.shelf.entries.items()}
    st.subheader("Refine a disease with a few films", anchor=False)
    if not names:
        st.info("Describe and save a disease first.")
        return
    form, film = st.columns([6, 5], gap="medium")
    with form:
        entry, labels = teaching.entry, hash(tuple(names.items()))
        widgets.bound(
            st.selectbox, "Disease", teaching, "key", labels, options=list(names), format_func=names.get
        )
        markup.text(entry.description)
        said = st.container()
        for having in KINDS:
            _pile(session, having)
        if teaching.count(False) and not teaching.count(True):
            st.info("Negatives count once there is a confirmed film.")
        st.caption(
            "Only embeddings are saved, with no picture and no name. Everyone who uses this library gets "
            "the refined disease. Take the negatives from the same hospital as the confirmed films."
        )
        if teaching.said[0]:
            with said:
                markup.text(*teaching.said)
    with film:
        _on_film(session)
    teaching.said = ("", "")
