"""How well the shipped model works, from its saved evaluation."""

import streamlit as st

from zsdx.app import figures, markup
from zsdx.app.session import Session
from zsdx.evaluation import accuracy, plots


def show(_: Session) -> None:
    results = accuracy.shipped()
    st.subheader("How well it works", anchor=False)
    st.write(
        f"The shipped model, {results.model}, on films that it was not trained on. "
        "AUROC is the chance that a film "
        "with the disease scores above one without: 0.5 is a coin toss, and 1 is perfect. Bars are 95% "
        "intervals. These are public research films, so expect other figures on yours."
    )
    for tab, (title, rows) in zip(st.tabs(list(results.sections)), results.sections.items(), strict=True):
        with tab:
            if title == accuracy.GENERALISED:
                st.caption("These rows are of a second model that was trained without four labels.")
            for warning in accuracy.warnings(rows):
                markup.text(warning, "notice")
            curves = plots.curves(rows)
            for index, (column, figure) in enumerate(zip(st.columns(3) * len(curves), curves, strict=False)):
                column.plotly_chart(figure, config=figures.CONFIG, key=f"{title}{index}")
            st.plotly_chart(plots.intervals(rows), config=figures.CONFIG, key=title)
            markup.table(title, accuracy.COLUMNS, [row.cells() for row in rows])
