"""Taking films in, on any page: the uploader, the reading, and the files that were refused."""

from collections.abc import Callable, Iterable

import streamlit as st

from zsdx.app import markup, server, widgets
from zsdx.app.loaded import model
from zsdx.app.worklist import Refusal, Worklist
from zsdx.films.sources import Source, in_upload

_LISTED = 30
_NAMED = 5


def uploader(
    worklist: Worklist,
    label: str,
    name: str,
    folder: bool = False,
    take: Callable[[Iterable[Source]], None] | None = None,
) -> None:
    """`take` gets the files in place of the worklist, and must count the upload on it."""
    key = f"{name}{worklist.uploads}{folder}"

    def hand_over() -> None:
        if files := server.hand_over(widgets.entered(key)):
            (take or worklist.take)(source for file in files for source in in_upload(*file))

    # No `type`: DICOM files often have no extension.
    st.file_uploader(
        label, accept_multiple_files="directory" if folder else True, key=key, on_change=hand_over
    )


def read_pending(worklist: Worklist) -> None:
    if total := len(worklist.pending):
        bar = st.progress(0.0, "Reading films")
        for left in worklist.read_pending(model()):
            bar.progress(max(1 - left / total, 0), f"Read {total - left} of {total}")
            server.give_back_memory()
        st.rerun()
    if repeats := worklist.repeats:
        more = f" and {len(repeats) - _NAMED} more" if len(repeats) > _NAMED else ""
        markup.text(f"Already uploaded, and kept once: {', '.join(repeats[:_NAMED])}{more}.", "done")


def removable(words: str, key: str, remove: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.text(words)
        st.button("Remove", f"remove {key}", on_click=remove)


def _refusal(worklist: Worklist, refusal: Refusal, overrule: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.text(f"{refusal.name}: {refusal.reason}", "notice")
        if overrule and refusal.film:
            st.button(
                "Read it anyway",
                f"overrule{id(refusal)}",
                on_click=worklist.overrule,
                args=(model(), refusal),
            )
        st.button("Remove", f"dismiss{id(refusal)}", on_click=worklist.dismiss, args=(refusal,))


def refusals(worklist: Worklist, overrule: bool = False) -> None:
    """`overrule` offers to read those that the clinician may overrule, and lists them first."""
    every = sorted(worklist.refusals, key=lambda refusal: not (overrule and refusal.film))
    if not every:
        return
    with st.expander(f"Files not read: {len(every)}", expanded=len(every) <= _NAMED):
        for refusal in every[:_LISTED]:
            _refusal(worklist, refusal, overrule)
        if rest := every[_LISTED:]:
            markup.text("\n".join(f"{refusal.name}: {refusal.reason}" for refusal in rest), "notice")
        if len(every) > 1:
            st.button(
                "Remove them all", f"dismiss{id(worklist)}", on_click=worklist.dismiss, args=tuple(every)
            )
