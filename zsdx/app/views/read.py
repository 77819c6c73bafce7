"""The reading room's way in: uploads and refusals. The results follow below them."""

import sys
import time
from importlib import import_module

import streamlit as st

from zsdx.app import intake, markup
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.app.worklist import Worklist
from zsdx.films.sources import example


def _uploader(worklist: Worklist) -> None:
    slot = st.container()
    folder = st.toggle("Choose a whole folder", key="folder")
    with slot:
        intake.uploader(worklist, "Chest X-rays: DICOM, PNG, JPEG, or a patient CD's ZIP", "upload", folder)


def _get_ready(session: Session) -> None:
    """Do the slow first things while the user finds a film."""
    # Importing torch stalls the server, from which the browser has yet to fetch the uploader.
    if "torch" not in sys.modules:
        time.sleep(0.5)
    with st.container(key="unseen"):  # has the browser fetch Plotly
        st.plotly_chart({"data": [{"type": "heatmap", "z": [[0]]}]}, height=10, config={"staticPlot": True})
    for disease in session.shelf.asked()[0]:
        model().scorer.on_references(disease)
    import_module("zsdx.app.views.results")


def _removing(session: Session) -> None:
    worklist, item = session.worklist, session.worklist.item
    st.button(
        "Remove this film", f"remove{item.number}", on_click=worklist.remove, args=(item, session.order())
    )
    with st.popover("Clear films"):
        st.button("Clear the films and their impressions", on_click=session.clear)


def _undoing(worklist: Worklist) -> None:
    if worklist.removed:
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.text(f"Film {worklist.removed.number} was removed.", "done")
            st.button("Undo", on_click=worklist.restore)


def show(session: Session) -> None:
    worklist = session.worklist
    if worklist.items:
        with st.sidebar:
            _uploader(worklist)
            _removing(session)
    else:
        st.subheader("Describe a disease, and see where the film shows it", anchor=False)
        _uploader(worklist)
        st.button("Try an example film", on_click=lambda: worklist.take([example()]))
    with st.container():  # so that the results keep their place, and their state, as these come and go
        intake.read_pending(worklist)
        _undoing(worklist)
        intake.refusals(worklist, overrule=True)
    if worklist.items:
        from zsdx.app.views import results  # imports torch

        results.show(session)
    else:
        st.info("Upload frontal chest films, or try the example. Scores and heatmaps follow at once.")
        _get_ready(session)
