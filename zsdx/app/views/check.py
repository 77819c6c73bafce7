"""Measuring a disease on the user's own labelled films."""

import streamlit as st

from zsdx.app import figures, intake, markup, viewer, widgets
from zsdx.app.loaded import model
from zsdx.app.own import Checking
from zsdx.app.session import Session
from zsdx.errors import DataError
from zsdx.evaluation import plots
from zsdx.evaluation.check import Check
from zsdx.language.clause import Disease

_PILES = {True: "Films with the disease", False: "Films without it"}
_MISTAKES = {True: "Lowest scores with the disease", False: "Highest scores without it"}


def _mistakes(checking: Checking, checked: Check, disease: Disease, having: bool) -> None:
    cases = checked.worst(having, 4)
    readings = model().read([checking.piles[having].items[case.number].seen for case in cases], [disease])
    markup.text(_MISTAKES[having], "heading")
    panels = [
        figures.Panel(
            f"{case.score:.2f} · {case.file[-24:]}", reading.film.pixels, reading.heatmaps[disease.name]
        )
        for case, reading in zip(cases, readings, strict=True)
    ]
    viewer.chart(panels, 250, f"mistakes{having}", across=4)


def _results(checking: Checking, disease: Disease) -> None:
    try:
        checked = checking.check(disease)
    except DataError as error:
        markup.text(str(error), "notice")
        return
    words, curve = st.columns([6, 5], gap="medium")
    with words:
        widgets.bound(
            st.slider, "Sensitivity wanted (%)", checking, "sensitivity", min_value=50, max_value=100
        )
        first, *others = checked.summary(checking.sensitivity / 100)
        markup.text(first, "strong")
        markup.text("\n".join(others))
        markup.text(f"{disease.description}\nModel {checked.model_version}", "quiet")
    at = checked.threshold(checking.sensitivity / 100)
    figure = plots.operating(checked.auroc, at.sensitivity.value, at.specificity.value)
    curve.plotly_chart(figure, config=figures.CONFIG, key="roc")
    for having in _PILES:
        _mistakes(checking, checked, disease, having)


def show(session: Session) -> None:
    checking, names = session.checking, session.shelf.names()
    st.subheader("Check a disease on your own films", anchor=False)
    if not names:
        st.info("Describe and save a disease first.")
        return
    checking.name = checking.name if checking.name in names else names[-1]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.bound(st.selectbox, "Disease", checking, "name", options=names, width=420)
        st.button("Clear these films", on_click=checking.clear)
    for column, (having, pile) in zip(st.columns(2), checking.piles.items(), strict=True):
        with column:
            intake.uploader(pile, f"{_PILES[having]}: {len(pile.items)}", f"check{having}")
            intake.read_pending(pile)
            intake.refusals(pile)
    diseases, problems = session.shelf.scorable([checking.name])
    for problem in problems:
        markup.text(problem, "notice")
    if not all(pile.items for pile in checking.piles.values()):
        st.info("Upload some of each, from one hospital. Twenty of each give a first idea. None is saved.")
    elif diseases:
        _results(checking, diseases[0])
