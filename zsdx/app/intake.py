"""Taking films in, on any page: the uploader, the reading, and the files that were refused."""

import streamlit as st

from zsdx.app import markup, server, widgets
from zsdx.app.loaded import model
from zsdx.app.worklist import Worklist
from zsdx.films.sources import in_upload

_LISTED = 30


def uploader(worklist: Worklist, label: str, name: str, folder: bool = False) -> None:
    key = f"{name}{worklist.uploads}{folder}"

    def take() -> None:
        if files := server.hand_over(widgets.entered(key)):
            worklist.take(source for file in files for source in in_upload(*file))

    # No `type`: DICOM files often have no extension.
    st.file_uploader(label, accept_multiple_files="directory" if folder else True, key=key, on_change=take)


def read_pending(worklist: Worklist) -> None:
    if total := len(worklist.pending):
        bar = st.progress(0.0, "Reading films")
        for left in worklist.read_pending(model()):
            bar.progress(max(1 - left / total, 0), f"Read {total - left} of {total}")
            server.give_back_memory()
        st.rerun()


def refusals(worklist: Worklist, overrule: bool = False) -> None:
    if not worklist.refusals:
        return
    with st.expander(f"Files not read: {len(worklist.refusals)}", expanded=len(worklist.refusals) < 6):
        doubted = [refusal for refusal in worklist.refusals if refusal.film and overrule][:_LISTED]
        for refusal in doubted:
            words, button = st.columns([4, 1], vertical_alignment="center")
            with words:
                markup.text(f"{refusal.name}: {refusal.reason}", "notice")
            arguments = (model(), refusal)
            button.button(
                "Read it anyway", f"overrule{id(refusal)}", on_click=worklist.overrule, args=arguments
            )
        if rest := [f"{r.name}: {r.reason}" for r in worklist.refusals if r not in doubted]:
            markup.text("\n".join(rest), "notice")
