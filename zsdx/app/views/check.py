"""Measuring a disease on the user's own labelled films."""

from functools import partial

import streamlit as st

from zsdx.app import figures, intake, markup, viewer, widgets
from zsdx.app.checking import Checking
from zsdx.app.loaded import model
from zsdx.app.session import Session
from zsdx.errors import DataError
from zsdx.evaluation import plots
from zsdx.evaluation.check import Check
from zsdx.reports import wording

_PILES = {True: "Films with the disease", False: "Films without it"}
_MISTAKES = {True: "Lowest scores with the disease", False: "Highest scores without it"}
_WORST = 4


def _pile(checking: Checking, having: bool) -> None:
    pile = checking.pile(having)
    intake.uploader(pile, f"{_PILES[having]}: {len(pile.items)}", f"check {having} {checking.key} ")
    intake.read_pending(pile)
    with st.container():
        if pile.items:
            listed = st.expander("Each film with the disease" if having else "Each film without it")
            with listed.container(height=300 if len(pile.items) > 6 else "content", border=False):
                for item in pile.items:
                    intake.removable(
                        item.label, f"{having} {item.number} {checking.key}", partial(pile.remove, item)
                    )
    intake.refusals(pile)


def _mistakes(checking: Checking, checked: Check, having: bool) -> None:
    cases, name = checked.worst(having, _WORST), checked.disease.name
    items = [checking.item(case) for case in cases]
    readings = model().read([item.seen for item in items], [checked.disease])
    markup.text(_MISTAKES[having], "heading")
    panels = [
        figures.Panel(f"Film {item.number}: {case.score:.2f}", reading.film.pixels, reading.heatmaps[name])
        for case, item, reading in zip(cases, items, readings, strict=True)
    ]
    viewer.chart(panels, 250, f"mistakes{having}", across=_WORST)
    rows = [
        (str(item.number), f"{case.score:.2f}", case.identity.summary(), case.file)
        for case, item in zip(cases, items, strict=True)
    ]
    markup.table(_MISTAKES[having], ("Film", "Score", "Patient", "File"), rows)


def _results(checking: Checking, checked: Check) -> None:
    words, curve = st.container(key="stacking").columns([6, 5], gap="medium")
    sensitivity = checking.sensitivity / 100
    with words:
        widgets.bound(
            st.slider, "Sensitivity wanted (%)", checking, "sensitivity", min_value=50, max_value=100
        )
        first, *others = checked.summary(sensitivity)
        markup.text(first, "strong")
        markup.text("\n".join([*others, *wording.cautions(checked.disease)]))
        markup.text(f"Model {checked.model_version}", "quiet")
    at = checked.threshold(sensitivity)
    figure = plots.operating(checked.auroc, at.sensitivity.value, at.specificity.value)
    curve.plotly_chart(figure, config=figures.CONFIG, key="roc")
    for having in _PILES:
        _mistakes(checking, checked, having)


def show(session: Session) -> None:
    checking, names = session.checking, session.shelf.names()
    st.subheader("Check a disease on your own films", anchor=False)
    if not names:
        st.info("Describe and save a disease first.")
        return
    if checking.key not in names:
        checking.key = [*names][-1]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        widgets.bound(
            st.selectbox, "Disease", checking, "key", options=list(names), format_func=names.get, width=420
        )
        st.button("Clear these films", on_click=checking.clear, args=(checking.key,))
    for column, having in zip(st.columns(2), _PILES, strict=True):
        with column:
            _pile(checking, having)
    diseases, problems = session.shelf.scorable([names[checking.key]])
    for problem in problems:
        markup.text(problem, "notice")
    if not all(checking.pile(having).items for having in _PILES):
        st.info(
            "Upload some of each, from one hospital. Twenty of each give a first idea. "
            "Each disease has its own films here, and none is saved."
        )
    elif diseases:
        try:
            _results(checking, checking.check(diseases[0]))
        except DataError as error:
            markup.text(str(error), "notice")
