"""Choosing a model, and adapting one to the user's site."""

import streamlit as st

from zsdx.app import loaded, markup, own
from zsdx.app.session import Session
from zsdx.errors import ZsdxError
from zsdx.library import models
from zsdx.scoring.site import LEAST_FILMS


def _use(session: Session, folder: str) -> None:
    with st.spinner("Reading the films again"):
        session.use(folder)
    st.rerun()


def _choose(session: Session) -> None:
    offered = loaded.offered()
    st.subheader("Model", anchor=False)
    markup.text(f"In use in this tab: model {loaded.model().version}", "strong")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        at = [*offered].index(loaded.chosen()) if loaded.chosen() in offered else 0
        folder = st.selectbox("Model", list(offered), at, offered.__getitem__, width=620)
        if st.button("Use this model", disabled=folder == loaded.chosen()):
            _use(session, folder)
    markup.text(f"A model from zsdx train is offered here once its folder is in {models.folder()}", "quiet")


def _adapt(session: Session) -> None:
    count = len(session.worklist.items)
    st.subheader("Adapt to your site", anchor=False)
    st.write(
        "This saves a copy of the model that draws each film's signs towards those of your films that look "
        "most like it. It needs no labels, keeps no picture or name, and every report then names the site. "
        "It helps at some sites and hurts at others, so compare both models on the Check page."
    )
    site = st.text_input("The site's name", width=420)
    if count < LEAST_FILMS:
        st.info(f"Upload at least {LEAST_FILMS} of the site's films in the reading room. There are {count}.")
    if st.button(f"Adapt to the worklist's {count} films", type="primary", disabled=count < LEAST_FILMS):
        _use(session, own.save_adapted(site, session.worklist))


def show(session: Session) -> None:
    for part in (_choose, _adapt):
        try:
            part(session)
        except (ZsdxError, OSError) as error:
            markup.text(str(error), "notice")
