"""What is around every page: the navigation, and the choice of film and diseases."""

from importlib import import_module

import streamlit as st

from zsdx.app import downloads, markup, scripts, widgets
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
    worklist = session.worklist
    order = session.order()
    widgets.bound(
        st.selectbox,
        f"Film ({len(order)} read)",
        worklist,
        "current",
        options=order,
        format_func=worklist.label,
    )
    back, forward = st.container(key="repeatable").columns(2)
    at = order.index(worklist.current)
    for column, label, step in ((back, "Previous", -1), (forward, "Next", 1)):
        there = 0 <= at + step < len(order)
        column.button(
            label,
            width="stretch",
            disabled=not there,
            on_click=setattr,
            args=(worklist, "current", order[at + step * there]),
        )


def _sidebar(session: Session) -> None:
    st.subheader("zsdx", anchor=False)
    st.caption(DISCLAIMER)
    if len(session.worklist.items) > 1:
        _choose_film(session)
    with st.popover("Choose diseases", width="stretch"):
        names = list(session.shelf.entries)
        widgets.bound(
            st.multiselect, "Diseases to look for", session.shelf, "chosen", options=names, width=560
        )


def show() -> None:
    st.set_page_config("zsdx", layout="wide")
    st.html(markup.STYLE)
    opened = st.navigation([page(module) for module in _PAGES], position="top")
    session = current()
    session.shelf.refresh()
    try:
        session.editor.act()
        with st.container(key="corner"):
            scripts.mount("double_click")
            downloads.deliver()
        with st.sidebar:
            _sidebar(session)
        opened.run()
    except ModelError as error:
        markup.text(str(error), "notice")
