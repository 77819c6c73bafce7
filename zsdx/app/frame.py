"""What is around every page: the navigation, and the choice of film and diseases."""

from importlib import import_module

import streamlit as st

from zsdx.app import downloads, loaded, markup, scripts, stale, widgets
from zsdx.app.session import Session, current
from zsdx.config import DISCLAIMER
from zsdx.errors import ModelError

_PAGES = {
    "read": "Reading room",
    "describe": "Diseases",
    "compare": "Compare",
    "examples": "Examples",
    "check": "Check",
    "models": "Model",
    "accuracy": "How well it works",
}


def page(module: str) -> st.Page:  # type: ignore[valid-type]
    # Imported when it is opened, so that the first page waits for no other.
    def show() -> None:
        import_module(f"zsdx.app.views.{module}").show(current())

    return st.Page(show, title=_PAGES[module], url_path=module, default=module == "read")


def _choose_film(session: Session) -> None:
    worklist, order = session.worklist, session.order()
    labels = {item.number: item.label for item in order}
    widgets.bound(
        st.selectbox,
        f"Film ({len(order)} read)",
        worklist,
        "open_number",
        options=list(labels),
        format_func=labels.get,
    )
    back, forward = st.container(key="repeatable").columns(2)
    for column, label, by, end in ((back, "Previous", -1, order[0]), (forward, "Next", 1, order[-1])):
        column.button(
            label, width="stretch", disabled=worklist.item is end, on_click=worklist.step, args=(order, by)
        )


def _sidebar(session: Session) -> None:
    st.subheader("zsdx", anchor=False)
    st.caption(DISCLAIMER)
    with st.container():
        if (folder := loaded.choice().folder) != loaded.SHIPPED:
            markup.text(f"Model: {loaded.title(folder)}", "quiet")
    with st.container():  # so that what follows keeps its place, and stays open
        if len(session.worklist.items) > 1:
            _choose_film(session)
    with st.popover("Choose diseases", width="stretch"):
        names = list(session.shelf.entries)
        widgets.bound(
            st.multiselect, "Diseases to look for", session.shelf, "chosen", options=names, width=560
        )


def _warnings(session: Session) -> None:
    """What changes the results of every page."""
    warnings = list(session.shelf.library.problems)
    if loaded.choice().lost:
        in_use = loaded.title(loaded.choice().folder)
        warnings.append(
            f"The model that you had chosen is no longer there. In use: {in_use}. Choose one on Model."
        )
    with st.container():
        if warnings:
            markup.text("\n".join(warnings), "notice")


def show() -> None:
    st.set_page_config("zsdx", layout="wide")
    st.html(markup.STYLE)
    opened = st.navigation([page(module) for module in _PAGES], position="top")
    session = current()
    session.shelf.refresh()
    try:
        session.editor.act()
        with st.container(key="corner"):
            finished = st.container()
            scripts.mount("double_click")
            scripts.mount("zoom")
            loaded.remember()
            downloads.deliver()
        with st.sidebar:
            _sidebar(session)
        _warnings(session)
        opened.run()
        if session.worklist.items:
            with finished:
                stale.mark_drawn(session.worklist.item.seen.film)
    except ModelError as error:
        markup.text(str(error), "notice")
