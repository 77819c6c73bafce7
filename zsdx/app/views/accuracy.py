"""How well the shipped model works, from its saved evaluation."""

import streamlit as st

from zsdx.app import figures, markup
from zsdx.app.session import Session
from zsdx.evaluation import accuracy, plots, tables
from zsdx.evaluation.results import Results, warnings

_SOURCES = (
    "NIH is the US hospital whose other patients trained the model, RSNA a society of radiologists, Cohen a "
    "collection from journals, and Shenzhen a Chinese hospital. Your films will differ: Check measures them."
)
_CURVE_PIXELS = 290


def _summary(results: Results) -> None:
    markup.table(
        tables.DETECTIONS, tables.DETECTION_COLUMNS, tables.detection_rows(results, tables.per_hundred)
    )
    markup.text(tables.unvalidated(results), "notice")
    markup.text(f"{tables.DETECTION_RULE} {_SOURCES} The shipped model, {results.model}.", "quiet")


def _section(results: Results, title: str) -> None:
    rows = results.sections[title]
    markup.text(tables.introduction(results, title))
    for warning in warnings(rows):
        markup.text(warning, "notice")
    markup.table("Measures", tables.TERM_COLUMNS, tables.term_rows(rows))
    markup.table(title, tables.COLUMNS, [row.cells() for row in rows])
    markup.text("An interval, or a bar, is where the figure would likely lie with more films.", "quiet")
    for index, figure in enumerate(plots.intervals(rows)):
        st.plotly_chart(figure, config=figures.CONFIG, key=f"intervals{index}")
    with st.container(horizontal=True):
        for index, figure in enumerate(plots.curves(rows)):
            st.plotly_chart(figure, width=_CURVE_PIXELS, config=figures.CONFIG, key=f"curve{index}")


def show(_: Session) -> None:
    results = accuracy.shipped()
    summary, detail = st.tabs(["What it finds", "In detail"])
    with summary:
        _summary(results)
    with detail:
        _section(results, st.selectbox("Topic", list(results.sections)))
