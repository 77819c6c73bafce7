"""The lower part of the Diseases page: importing, exporting, and every disease that there is."""

import streamlit as st

from zsdx.app import downloads, markup, outcome, server, widgets
from zsdx.app.editor import Editor
from zsdx.app.library_rows import COLUMNS, library_rows
from zsdx.library import exchange

_DELETED_LISTED = 50


def _exchange(editor: Editor) -> None:
    shelf, key = editor.shelf, f"import{editor.imports}"
    take, give = st.columns([3, 1], vertical_alignment="center")
    take.file_uploader(
        "Import diseases: a TOML file, or a CSV or .xlsx table with Name and Description columns",
        accept_multiple_files=True,
        key=key,
        max_upload_size=exchange.MAX_BYTES // 10**6,
        on_change=lambda: editor.ask(editor.import_files, server.hand_over(widgets.entered(key))),
    )
    with give:
        downloads.button(
            "Export the library",
            lambda: downloads.File("zsdx-diseases.toml", exchange.to_file(shelf.library.exported())),
        )


def _deleted(editor: Editor) -> None:
    if not (deleted := editor.shelf.library.deleted):
        return
    with st.expander(f"Deleted diseases: {len(deleted)}"):
        for entry in deleted[:_DELETED_LISTED]:
            words, button = st.columns([5, 1], vertical_alignment="center")
            with words:
                markup.text(f"{entry.name}: {entry.description}")
            arguments = (editor.bring_back, entry.key)
            button.button("Bring back", f"restore{entry.key}", on_click=editor.ask, args=arguments)


def show(editor: Editor) -> None:
    st.subheader("Library", anchor=False)
    # Above the table, which grows with an import and would push the result out of view.
    _exchange(editor)
    with st.container():
        outcome.show(editor.library_outcome)
        _deleted(editor)
    markup.table("Library", COLUMNS, library_rows(editor.shelf))
    markup.text(f"Saved in {editor.shelf.library.folder}", "quiet")
