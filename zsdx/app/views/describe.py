"""The description editor, and the library below it."""

import streamlit as st

from zsdx.app import figures, markup, server, viewer, widgets
from zsdx.app.editor import NEW, Editor
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.errors import DescriptionError
from zsdx.evaluation import accuracy
from zsdx.language.clause import Disease
from zsdx.library import exchange
from zsdx.reports import wording


def _add_sign(editor: Editor) -> None:
    if sign := st.session_state.sign:
        editor.append(f"{sign.name.capitalize()}.")
    st.session_state.sign = None


def _form(editor: Editor) -> None:
    choices, draft, key = editor.choices, editor.draft, editor.key
    which, name = st.columns(2)
    # Streamlit knows a choice by its label, so a renaming needs a new widget.
    labels = hash(tuple(choices.items()))
    widgets.bound(
        which.selectbox, "Disease", editor, "key", labels, options=list(choices), format_func=choices.get
    )
    widgets.bound(name.text_input, "Name", draft, "name", key, placeholder="Such as: New viral pneumonia")
    widgets.bound(
        st.text_area,
        "Description",
        draft,
        "description",
        key,
        height=130,
        placeholder="What the film shows, and where: Hazy patches in both lower lungs. No effusion.",
    )
    signs, caution = st.columns(2)
    signs.selectbox(
        "Signs that the model knows",
        [sign for sign in model().vocabulary if sign.trained],
        None,
        lambda sign: sign.name + ("" if sign.checked else " (not checked)"),
        key="sign",
        placeholder="Add one",
        on_change=_add_sign,
        args=(editor,),
    )
    widgets.bound(caution.text_input, "Caution", draft, "caution", key, placeholder="Shown with its scores")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Save", type="primary", on_click=editor.ask, args=("save",))
        st.button("Save as a copy", on_click=editor.ask, args=("copy",), disabled=key == NEW)
        st.button("Delete", on_click=editor.ask, args=("delete",), disabled=key == NEW)
        if draft.changed:
            st.button("Discard changes", on_click=editor.ask, args=("discard",), type="tertiary")


def _on_film(session: Session, disease: Disease) -> list[tuple[str, ...]]:
    """Draws the film under the words as they stand, and returns each clause's row."""
    seen, draft = session.worklist.item.seen, session.editor.draft
    [reading] = model().read([seen], [disease])
    score = f"Score on this film: {reading.scores[disease.name]:.2f}"
    saved, _ = session.shelf.scorable([draft.start.name] * (draft.start.name in session.shelf.entries))
    if saved and draft.description != draft.start.description:
        score += f" (saved wording: {model().read([seen], saved)[0].scores[saved[0].name]:.2f})"
    markup.text(", ".join(filter(None, [score, reading.places[disease.name]])), "strong")
    viewer.chart([figures.Panel("", seen.film.pixels, reading.heatmaps[disease.name])], 370, "draft")
    st.html(figures.legend())
    return [wording.part_row(part) for part in reading.parts[disease.name]]


def _preview(session: Session, words: st.delta_generator.DeltaGenerator) -> None:
    editor = session.editor
    if not editor.draft.description.strip():
        st.info("Write what the film shows, and where. Then press Ctrl+Enter, or click elsewhere.")
        return
    try:
        disease = editor.preview()
    except DescriptionError as error:
        markup.text(str(error), "notice")
        return
    if session.worklist.items:
        rows = _on_film(session, disease)
    else:
        st.info("Upload a film in the reading room to see each edit's score and heatmap here.")
        rows = [(clause.text, clause.understood()) for clause in disease.clauses]
    with words:
        if alike := editor.lookalikes(disease):
            markup.text(
                f"The model can hardly tell this from: {', '.join(alike)}. Add what sets it apart.", "notice"
            )
        markup.table("How it was understood", wording.PART_COLUMNS[: len(rows[0])], rows)


def _history(editor: Editor) -> None:
    earlier = editor.shelf.library.wordings(editor.key)[1:]
    if earlier:
        with st.expander(f"Earlier wordings: {len(earlier)}"):
            for number, entry in enumerate(earlier[:50]):
                words, button = st.columns([5, 1], vertical_alignment="center")
                with words:
                    markup.text(entry.saved[:16].replace("T", " ") or "As shipped", "quiet")
                    markup.text(entry.description)
                arguments = (editor.draft, "description", entry.description)
                button.button("Use this wording", f"wording{number}", on_click=setattr, args=arguments)


def _library(editor: Editor) -> None:
    library, key = editor.shelf.library, f"import{editor.imports}"
    st.subheader("Library", anchor=False)
    for problem in library.problems:
        markup.text(problem, "notice")
    rows = [
        (
            name,
            entry.description,
            wording.kind(entry.description) + ", with examples" * bool(library.examples(entry)),
            accuracy.of_words(entry.description),
        )
        for name, entry in library.entries.items()
    ]
    markup.table("Library", ("Disease", "Description", "Kind", "Measured AUROC (95% interval)"), rows)
    markup.text(f"Saved in {library.folder}", "quiet")
    take, give = st.columns([3, 1], vertical_alignment="center")
    take.file_uploader(
        "Import diseases: a TOML file, or a CSV file with Name and Description columns",
        accept_multiple_files=True,
        key=key,
        max_upload_size=exchange.MAX_BYTES // 10**6,
        on_change=lambda: editor.take(server.hand_over(st.session_state[key])),
    )
    give.download_button(
        "Export the library",
        lambda: exchange.to_file(library.entries.values()),
        "zsdx-diseases.toml",
        "application/toml",
        on_click="ignore",
    )
    if library.deleted:
        with st.expander(f"Deleted diseases: {len(library.deleted)}"):
            for entry in library.deleted[:50]:
                words, button = st.columns([5, 1], vertical_alignment="center")
                with words:
                    markup.text(f"{entry.name}: {entry.description}")
                button.button("Bring back", f"restore{entry.key}", on_click=editor.restore, args=(entry,))


def show(session: Session) -> None:
    editor = session.editor
    if session.worklist.items:
        viewer.banner(session.worklist.item.seen.film)
    form, film = st.columns([6, 5], gap="medium")
    with form:
        _form(editor)
        with st.container(horizontal=True, vertical_alignment="center"):
            if editor.said[0]:
                markup.text(*editor.said)
            if editor.undo:
                st.button("Undo", on_click=editor.restore, args=(editor.undo,))
    clauses = st.container()
    with film:
        _preview(session, clauses)
    _history(editor)
    _library(editor)
    editor.said = ("", "")
