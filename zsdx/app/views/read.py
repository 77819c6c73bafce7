"""The reading room's way in: uploads and refusals. The results follow below them."""

from importlib import import_module

import streamlit as st

from zsdx.app import markup, server
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.app.worklist import Worklist
from zsdx.films.sources import example, in_upload

_LISTED = 30


def _uploader(worklist: Worklist) -> None:
    slot, key = st.container(), f"upload{worklist.uploads}"
    folder = st.toggle("Choose a whole folder", key="folder")

    def take() -> None:
        if files := server.hand_over(st.session_state[f"{key}{folder}"]):
            worklist.take(source for file in files for source in in_upload(*file))

    # No `type`: DICOM files often have no extension.
    slot.file_uploader(
        "Chest X-rays: DICOM, PNG, JPEG, or a patient CD's ZIP",
        accept_multiple_files="directory" if folder else True,
        key=f"{key}{folder}",
        on_change=take,
    )


def _read_pending(worklist: Worklist) -> None:
    total, bar = len(worklist.pending), st.progress(0.0, "Reading films")
    model()
    for left in worklist.read_pending():
        bar.progress(1 - left / total, f"Read {total - left} of {total}")
        if left % 20 == 0:
            server.give_back_memory()
    st.rerun()


def _refusals(worklist: Worklist) -> None:
    with st.expander(f"Files not read: {len(worklist.refusals)}", expanded=len(worklist.refusals) < 6):
        doubted = [refusal for refusal in worklist.refusals if refusal.film][:_LISTED]
        for refusal in doubted:
            words, button = st.columns([4, 1], vertical_alignment="center")
            with words:
                markup.text(f"{refusal.name}: {refusal.reason}", "notice")
            button.button(
                "Read it anyway", key=f"overrule{id(refusal)}", on_click=worklist.overrule, args=(refusal,)
            )
        if rest := [f"{r.name}: {r.reason}" for r in worklist.refusals if r not in doubted]:
            markup.text("\n".join(rest), "notice")


def _get_ready(session: Session) -> None:
    """Do the slow first things while the user finds a film."""
    with st.container(key="unseen"):  # has the browser fetch Plotly
        st.plotly_chart({"data": [{"type": "heatmap", "z": [[0]]}]}, height=10, config={"staticPlot": True})
    for disease in session.shelf.scorable(session.shelf.chosen)[0]:
        model().scorer.on_references(disease)
    import_module("zsdx.app.views.results")


def show(session: Session) -> None:
    worklist = session.worklist
    if worklist.items:
        with st.sidebar:
            _uploader(worklist)
            with st.popover("Clear films"):
                st.button("Clear the films and their impressions", on_click=session.clear)
    else:
        st.subheader("Describe a disease, and see where the film shows it", anchor=False)
        _uploader(worklist)
        st.button("Try an example film", on_click=lambda: worklist.take([example()]))
    if worklist.pending:
        _read_pending(worklist)
    if worklist.refusals:
        _refusals(worklist)
    if worklist.items:
        from zsdx.app.views import results  # imports torch

        results.show(session)
    else:
        st.info("Upload frontal chest films, or try the example. Scores and heatmaps follow at once.")
        _get_ready(session)
