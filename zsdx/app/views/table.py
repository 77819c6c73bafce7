"""The worklist, as a table at the top of the reading room."""

import streamlit as st

from zsdx.app import exports, frame, markup, widgets
from zsdx.app.session import Session
from zsdx.reports import wording
from zsdx.scoring.reading import Reading

_ROW = 40


def _columns(pairs: exports.Pairs, numbers: list[int]) -> dict[str, list[object]]:
    who = [reading.film.identity for _, reading in pairs]
    return {
        "#": [number + 1 for number in numbers],
        "Film": [item.thumbnail for item, _ in pairs],
        "Patient": [" · ".join(filter(None, [w.name, w.patient_id])) for w in who],
        "Date": [w.study_date for w in who],
        "File": [reading.film.name for _, reading in pairs],
        "Best fit": [wording.best_fit(reading) for _, reading in pairs],
        "Alert": ["; ".join(reading.alerts) for _, reading in pairs],
        "Unexplained": [reading.unexplained for _, reading in pairs],
        "Review": [{True: "Agreed", False: "Disagreed", None: ""}[item.agrees] for item, _ in pairs],
    }


def _buttons(session: Session, pairs: exports.Pairs) -> None:
    refusals = [(refusal.name, refusal.reason) for refusal in session.worklist.refusals]
    widgets.bound(
        st.selectbox,
        "Sort by",
        session,
        "sort",
        options=session.sorts,
        format_func=lambda sort: "Sort: " + " of ".join(filter(None, sort)),
        label_visibility="collapsed",
        width=300,
    )
    st.download_button(
        "Worklist as CSV",
        lambda: exports.table(pairs, refusals, session.deidentify),
        "zsdx-worklist.csv",
        "text/csv",
        on_click="ignore",
    )
    st.download_button(
        "Worklist as PDF",
        lambda: exports.pdf(pairs, session.deidentify),
        "zsdx-worklist.pdf",
        "application/pdf",
        on_click="ignore",
    )
    widgets.bound(st.checkbox, "De-identify", session, "deidentify", "worklist")


def unexplained(session: Session, readings: list[Reading]) -> None:
    """The abnormal films that no description explains, in groups that may be one new disease."""
    if not (groups := session.unexplained()):
        return
    with st.expander(f"Unexplained by any description: {sum(map(len, groups.values()))} of {len(readings)}"):
        for shown, films in groups.items():
            words, first, describe = st.columns([6, 1, 1], vertical_alignment="center")
            with words:
                numbers = ", ".join(str(index + 1) for index in films[:30]) + " …" * (len(films) > 30)
                markup.text(f"{shown}: film{'s' * (len(films) > 1)} {numbers}")
            first.button(
                "Show", f"show{shown}", on_click=setattr, args=(session.worklist, "current", films[0])
            )
            if describe.button("Describe", f"describe{shown}"):
                session.worklist.current = films[0]
                session.describe(shown)
                st.switch_page(frame.page("describe"))


def show(session: Session, readings: list[Reading]) -> None:
    worklist, order = session.worklist, session.order()
    pairs = [(worklist.items[index], readings[index]) for index in order]
    # A disease may have the name of another column, so its key is its number.
    scores = {str(index): name for index, name in enumerate(readings[0].diseases)}
    if session.sort[1]:
        scores = dict(sorted(scores.items(), key=lambda pair: pair[1] != session.sort[1]))
    columns, config = _columns(pairs, order), st.column_config
    fixed = list(columns)
    columns |= {key: [reading.scores[name] for _, reading in pairs] for key, name in scores.items()}

    def choose() -> None:
        selection = st.session_state.worklist["selection"]
        rows = [row for row, _ in selection["cells"]] or selection["rows"]
        worklist.current = order[rows[0]] if rows else worklist.current

    with st.expander(f"Worklist: {len(order)} films", expanded=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            _buttons(session, pairs)
        st.session_state.worklist = {"selection": {"rows": [order.index(worklist.current)], "cells": []}}
        st.dataframe(
            columns,
            height=min(len(order), 5) * _ROW + 38,
            row_height=_ROW,
            key="worklist",
            on_select=choose,
            selection_mode=["single-row", "single-cell"],
            # An empty column, such as the patients' for a folder of PNG files, is left out.
            column_order=[key for key in fixed if any(columns[key])] + list(scores),
            column_config={
                "Film": config.ImageColumn(width=50),
                "File": config.TextColumn(width=150),
                **{key: config.NumberColumn(name, format="%.2f") for key, name in scores.items()},
            },
        )
