"""Refining a disease with a few confirmed films."""

from concurrent.futures import wait
from functools import partial

import streamlit as st

from zsdx.app import figures, intake, markup, outcome, viewer, widgets
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.app.teaching import KINDS, Teaching
from zsdx.errors import LibraryError
from zsdx.library import Entry
from zsdx.reports import wording
from zsdx.scoring.examples import Refined

_TITLES = {True: "Confirmed films", False: "Films without it (optional)"}


def _pile(session: Session, entry: Entry, having: bool) -> None:
    teaching, kind = session.teaching, KINDS[having]
    pile, saved = teaching.pile(entry, having), teaching.saved(entry, having)
    markup.text(f"{_TITLES[having]}: {len(saved)}", "heading")
    upload = partial(teaching.upload, model(), entry, having)
    intake.uploader(pile, f"Add {kind} films", f"{kind} {entry.key} ", take=upload)
    with st.container(horizontal=True):
        if session.worklist.items:
            arguments = (model(), entry, having, session.worklist.item)
            st.button(f"Add the open film as {kind}", on_click=teaching.add, args=arguments)
        if saved:
            with st.popover(f"Remove the {kind} films"):
                st.button(
                    "Remove them for good", f"remove{kind}", on_click=teaching.remove, args=(entry, saved)
                )
    with st.container():
        if saved:
            with st.expander(f"Each {kind} film"):
                for example in saved:
                    label = teaching.label(example, session.worklist)
                    intake.removable(label, example.path.name, partial(teaching.remove, entry, [example]))
    with st.container():
        intake.refusals(pile)


def _on_film(session: Session, entry: Entry) -> None:
    diseases, problems = session.shelf.scorable([entry.name])
    for problem in problems:
        markup.text(problem, "notice")
    if not session.worklist.items:
        st.info("Upload a film in the reading room to see here what the examples change.")
    elif diseases:
        [disease], seen = diseases, session.worklist.item.seen
        [reading] = model().read([seen], diseases)
        score = f"Score on this film: {reading.scores[disease.name]:.2f}"
        if isinstance(disease, Refined):
            score += (
                f" (words alone: {model().read([seen], [disease.unrefined])[0].scores[disease.name]:.2f})"
            )
        markup.text(score, "strong")
        viewer.chart([figures.Panel("", seen.film.pixels, reading.heatmaps[disease.name])], 370, "refined")
        st.html(figures.legend())
        markup.text(f"{wording.standing(disease)}\nModel {reading.model_version}", "quiet")
        markup.table(
            "Evidence", wording.PART_COLUMNS, [wording.part_row(p) for p in reading.parts[disease.name]]
        )


def _form(session: Session, entry: Entry) -> None:
    teaching = session.teaching
    try:
        for having in KINDS:
            _pile(session, entry, having)
        if teaching.saved(entry, False) and not teaching.saved(entry, True):
            st.info("Negatives count once there is a confirmed film.")
    except LibraryError as error:
        markup.text(str(error), "notice")
    st.caption(
        "Only embeddings are saved, with no picture and no name. To tell which film an example is of, upload "
        "that film in the reading room. Everyone who uses this library gets the refined disease. Take the "
        "negatives from the same hospital as the confirmed films."
    )


def _await_uploads(teaching: Teaching) -> None:
    line = st.empty()
    while jobs := teaching.unfinished():
        line.info(
            f"Reading and saving the films: {max(teaching.left, 1)} to go. It goes on if you leave this page."
        )
        wait(jobs, timeout=0.3)
    st.rerun()


def show(session: Session) -> None:
    teaching, names = session.teaching, session.shelf.saved_names()
    if session.worklist.items:
        viewer.banner(session.worklist.item.seen.film, number=session.worklist.item.number)
    st.subheader("Refine a disease with a few films", anchor=False)
    if not names:
        st.info("Describe and save a disease first.")
        return
    entry, is_saving = teaching.entry, bool(teaching.unfinished())
    form, film = st.container(key="stacking").columns([6, 5], gap="medium")
    with form:
        widgets.bound(st.selectbox, "Disease", teaching, "key", options=list(names), format_func=names.get)
        markup.text(entry.description)
        status = st.container()
        _form(session, entry)
    with film:
        _on_film(session, entry)
    with status:
        if is_saving:
            _await_uploads(teaching)
        outcome.show(teaching.outcomes.get(entry.key))
