"""Choosing a model, removing one, and adapting one to the user's site."""

import streamlit as st

from zsdx.app import loaded, markup, outcome, widgets
from zsdx.app.session import Session
from zsdx.errors import ModelError
from zsdx.library import models
from zsdx.scoring.site import LEAST_FILMS


def _in_use() -> None:
    try:
        markup.text(f"In use in this tab: model {loaded.model().version}", "strong")
    except ModelError as error:  # the rest of the page lets her choose another
        markup.text(str(error), "notice")


def _choose(session: Session) -> None:
    page, chosen, (folders, problems) = session.models, loaded.choice(), loaded.offered()
    st.subheader("Model", anchor=False)
    _in_use()
    if page.picked not in folders:
        page.picked = chosen.folder if chosen.folder in folders else loaded.default()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.bound(
            st.selectbox, "Model", page, "picked", options=folders, format_func=loaded.title, width=620
        )
        use = st.button("Use this model", disabled=page.picked == chosen.folder and not chosen.lost)
        # A new key closes it, so that it is never left open over another model.
        with st.popover(
            "Remove", disabled=page.picked in (loaded.SHIPPED, loaded.default()), key=f"remove {page.picked}"
        ):
            markup.text(loaded.title(page.picked))
            remove = st.button("Remove this model for good", key=f"confirm {page.picked}")
    with st.container():
        outcome.show(page.outcome)
        for problem in problems:
            markup.text(problem, "notice")
    markup.text(f"A model from zsdx train is offered here once its folder is in {models.folder()}", "quiet")
    if use or remove:
        with st.spinner("Reading the films again" if use else "Removing the model"):
            (page.use if use else page.remove)(session.worklists())
        st.rerun()


def _adapt(session: Session) -> None:
    page, count = session.models, len(session.worklist.items)
    st.subheader("Adapt to your site", anchor=False)
    st.write(
        "This saves a copy of the model that draws each film's signs towards those of your films that look "
        "most like it. It needs no labels, keeps no picture or name, and every report then names the site. "
        "It helps at some sites and hurts at others, so compare both models on the Check page."
    )
    widgets.bound(st.text_input, "The site's name", page, "site", width=420)
    if count < LEAST_FILMS:
        st.info(f"Upload at least {LEAST_FILMS} of the site's films in the reading room. There are {count}.")
    if st.button(f"Adapt to the worklist's {count} films", type="primary", disabled=count < LEAST_FILMS):
        with st.spinner("Adapting the model"):
            page.adapt(session.worklist, session.worklists())
        st.rerun()


def show(session: Session) -> None:
    _choose(session)
    _adapt(session)
