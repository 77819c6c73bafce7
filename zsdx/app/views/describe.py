"""The description editor, with the library below it."""

from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from zsdx.app import figures, markup, outcome, viewer, widgets
from zsdx.app.editor import NEW, Editor, followed_in_words, listed
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.app.views import library, mentions
from zsdx.errors import DescriptionError, LibraryError
from zsdx.language.clause import Disease
from zsdx.library import edits
from zsdx.reports import wording

_EARLIER_WORDINGS = 50


def _sign_list(editor: Editor) -> None:
    draft = editor.draft
    key = f"sign {hash(draft.entry)}"  # a new, empty list after each choice

    def add() -> None:
        if sign := widgets.entered(key):
            editor.ask(draft.append, f"{sign.name.capitalize()}.")

    st.selectbox(
        "Signs that the model knows",
        [sign for sign in model().vocabulary if sign.trained],
        None,
        lambda sign: sign.name if sign.checked else f"{sign.name} (not checked)",
        key=key,
        placeholder="Add one",
        on_change=add,
    )


def _form(editor: Editor) -> None:
    choices, draft, key = editor.choices, editor.draft, editor.key
    which, name = st.columns(2)
    widgets.bound(which.selectbox, "Disease", editor, "key", options=list(choices), format_func=choices.get)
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
    with signs:
        _sign_list(editor)
    widgets.bound(caution.text_input, "Caution", draft, "caution", key, placeholder="Shown with its scores")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Save", type="primary", on_click=editor.ask, args=(editor.save, draft))
        st.button("Save as a copy", on_click=editor.ask, args=(editor.save_copy, draft), disabled=key == NEW)
        is_saved = editor.shelf.library.get(key) is not None
        st.button("Delete", on_click=editor.ask, args=(editor.delete, draft), disabled=not is_saved)
        if draft.changed:
            st.button("Discard changes", on_click=editor.ask, args=(editor.discard, draft), type="tertiary")
        if draft.entry.corrections:
            st.button("Undo all corrections", on_click=draft.undo_corrections, type="tertiary")


def _changed_elsewhere(editor: Editor) -> None:
    draft, saved = editor.draft, editor.shelf.library.get(editor.key)
    if not saved:
        if editor.key != NEW:
            markup.text("This disease was deleted in another tab. Saving it brings it back.", "notice")
    elif clashes := draft.clashes(editor.shelf.library):
        theirs = [f"Its {field} there: {getattr(saved, field) or 'none'}" for field in clashes]
        if edits.Field.DESCRIPTION in clashes and saved.corrections:
            theirs.append(f"Its corrections there: {len(saved.corrections)}")
        advice = (
            "Another tab saved this disease while you were editing it. Replace that, save a copy, or discard."
        )
        markup.text("\n".join([advice, *theirs]), "notice")
        st.button("Replace it with mine", on_click=editor.ask, args=(editor.save_over, draft, saved))
    elif draft.followed:
        markup.text(followed_in_words(draft), "notice")


def _status(editor: Editor) -> None:
    if editor.outcome:
        with st.container(horizontal=True, vertical_alignment="center"):
            outcome.show(editor.outcome)
            if editor.deleted:
                st.button("Undo", on_click=editor.ask, args=(editor.undo_delete, editor.deleted))
    if editor.draft.dropped:
        markup.text(editor.draft.dropped_notice, "notice")
    _changed_elsewhere(editor)
    if borrowers := editor.shelf.library.borrowers(editor.key):
        markup.text(f"Likened to this disease, and changed with its words: {listed(borrowers)}.", "quiet")


def _on_film(session: Session, disease: Disease) -> list[tuple[str, ...]]:
    """Draws the film under the words as they stand, and returns each clause's row."""
    seen, draft = session.worklist.item.seen, session.editor.draft
    [reading] = model().read([seen], [disease])
    score = f"Score on this film: {reading.scores[disease.name]:.2f}"
    if session.shelf.library.get(draft.start.key) and edits.Field.DESCRIPTION.differs(
        draft.start, draft.entry
    ):
        for saved in session.shelf.scorable([draft.start.name])[0]:
            score += f" (saved wording: {model().read([seen], [saved])[0].scores[saved.name]:.2f})"
    markup.text(", ".join(filter(None, [score, reading.places[disease.name]])), "strong")
    viewer.chart([figures.Panel("", seen.film.pixels, reading.heatmaps[disease.name])], 370, "draft")
    st.html(figures.legend())
    markup.text(f"{wording.standing(disease)}\nModel {reading.model_version}", "quiet")
    return [wording.part_row(part) for part in reading.parts[disease.name]]


def _preview(session: Session, marks: DeltaGenerator, below: DeltaGenerator) -> None:
    """Draws the film where it is called, her marked words in `marks`, and the clauses in `below`."""
    editor = session.editor
    if not editor.draft.description.strip():
        st.info("Write what the film shows, and where. Then press Ctrl+Enter, or click elsewhere.")
        return
    try:
        disease = editor.preview()
    except (DescriptionError, LibraryError) as error:
        markup.text(str(error), "notice")
        with marks, suppress(DescriptionError):  # a sign that was missed may be all that it lacks
            mentions.show(editor, editor.explain())
        return
    with marks:
        mentions.show(editor, disease.clauses)
    if session.worklist.items:
        rows = _on_film(session, disease)
    else:
        st.info("Upload a film in the reading room to see each edit's score and heatmap here.")
        rows = [(clause.text, clause.understood()) for clause in disease.clauses]
    with below:
        if alike := editor.lookalikes(disease):
            markup.text(
                f"The model can hardly tell this from: {listed(alike)}. Add what sets it apart.", "notice"
            )
        markup.table("How it was understood", wording.PART_COLUMNS[: len(rows[0])], rows)


def _history(editor: Editor) -> None:
    if not (earlier := editor.shelf.library.wordings(editor.key)[1:]):
        return
    with st.expander(f"Earlier wordings: {len(earlier)}"):
        for number, entry in enumerate(earlier[:_EARLIER_WORDINGS]):
            words, button = st.columns([5, 1], vertical_alignment="center")
            with words:
                when = entry.saved[:16].replace("T", " ") or "As shipped"
                markup.text(
                    f"{when}, corrections: {len(entry.corrections)}" if entry.corrections else when, "quiet"
                )
                markup.text(entry.description)
            arguments = (editor.draft.use_wording, entry)
            button.button("Use this wording", f"wording{number}", on_click=editor.ask, args=arguments)


def show(session: Session) -> None:
    editor = session.editor
    if session.worklist.items:
        viewer.banner(session.worklist.item.seen.film, number=session.worklist.item.number)
    form, film = st.container(key="stacking").columns([6, 5], gap="medium")
    with form:
        _form(editor)
        with st.container():
            _status(editor)
        marks = st.container()
    clauses = st.container()
    with film.container(key="preview"):
        _preview(session, marks, clauses)
    with st.container():
        _history(editor)
    library.show(editor)
