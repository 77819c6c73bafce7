"""Her own words with each mention marked, and the controls that correct one."""

from collections.abc import Sequence

import streamlit as st

from zsdx.app import markup, scripts, widgets
from zsdx.app.correcting import SIGN, Aspect, Selection, find
from zsdx.app.draft import Draft
from zsdx.app.editor import Editor
from zsdx.app.highlighting import POLARITIES, highlighted
from zsdx.app.loaded import model
from zsdx.language.clause import Clause
from zsdx.language.corrections import IGNORED
from zsdx.language.likeness import likenesses
from zsdx.language.mention import ATTRIBUTES, LIKENESS, OTHER_FINDING, Mention
from zsdx.parallel import chunks

_USUAL = (SIGN, "polarity", "side", "zone")
_PLACE = ("side", "zone", "depth", "spread")
_IN_WORDS = {
    "join": {"and": "As well as the sign before", "or": "Or the sign before"},
    "polarity": POLARITIES,
}
_LABELS = {"polarity": "It is", "join": "Counts"}


def _text(editor: Editor, clauses: Sequence[Clause]) -> None:
    draft, key = editor.draft, "mentions"
    text, links = draft.description, editor.shelf.library.linked(draft.entry).links or ()

    def choose() -> None:
        if span := widgets.entered(key, {}).get("chosen"):
            draft.select(span[0], span[1], text)

    html = highlighted(text, clauses, likenesses(text, dict(links)))
    scripts.mount(
        "mentions", key=key, data={"html": html, "selected": draft.selected}, on_chosen_change=choose
    )


def _missed(draft: Draft, mentions: Sequence[Mention]) -> None:
    """The keyboard's way to words that are not marked."""
    text = draft.description
    key = f"missed {hash((text, draft.selected))}"

    def choose() -> None:
        if span := find(widgets.entered(key, ""), text, mentions):
            draft.select(span[0], span[1], text)

    label = (
        "Click a mark to correct it. To add a sign that was missed, drag over its words, or type them here"
    )
    if st.text_input(label, key=key, on_change=choose).strip():
        markup.text("The description does not have these words. Add them to it first.", "notice")


def _attributes(selection: Selection, names: Sequence[str]) -> None:
    """Two to a row. Those that cannot count for the sign are disabled."""
    sign, vocabulary = selection.mention.sign, model().vocabulary
    has_place = sign in vocabulary and vocabulary[sign].regional
    for pair in chunks(names, 2):
        for column, name in zip(st.columns(2), pair, strict=False):
            if name == SIGN:
                options = sorted({*model().text.signs, OTHER_FINDING})
                in_words = {
                    each: each if vocabulary.sees(each) else f"{each} (cannot be assessed)"
                    for each in options
                }
            else:
                in_words = _IN_WORDS.get(name) or {value: value for value in ATTRIBUTES[name]}
            applies = sign not in ("", IGNORED, LIKENESS) and (has_place or name not in _PLACE)
            widgets.bound(
                column.selectbox,
                _LABELS.get(name, name.capitalize()),
                Aspect(selection, name),
                "value",
                name,
                options=list(in_words),
                format_func=in_words.get,
                disabled=name != SIGN and not applies,
            )


def _controls(selection: Selection, clause: Clause | None) -> None:
    sign = selection.mention.sign
    understood = clause.understood() if clause else "No sign was read here. Choose the one that you mean."
    markup.text(f"“{selection.words}”: {understood}")
    with st.container(horizontal=True):
        if clause and clause.doubtful and sign != LIKENESS:
            st.button("Confirm", type="primary", on_click=selection.confirm)
        if clause and sign != IGNORED:
            st.button("Ignore these words", on_click=selection.ignore)
        if selection.is_corrected:
            st.button("Undo the correction", on_click=selection.undo)
        st.button("Close", type="tertiary", on_click=selection.draft.deselect)
    _attributes(selection, _USUAL)
    with st.expander("Depth, spread, size and more"):
        _attributes(selection, [name for name in ATTRIBUTES if name not in _USUAL])


def show(editor: Editor, clauses: Sequence[Clause]) -> None:
    draft = editor.draft
    by_mention = {clause.mention: clause for clause in clauses if clause.mention}
    _text(editor, clauses)
    if selection := Selection.of(draft, list(by_mention)):
        span = selection.mention.start, selection.mention.end
        with st.container(border=True, key="correction"):
            _controls(selection, next((c for m, c in by_mention.items() if m.overlaps(*span)), None))
    else:
        _missed(draft, list(by_mention))
