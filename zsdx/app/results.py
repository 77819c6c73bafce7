"""The page's results: scores, heatmaps side by side, the evidence, and the report."""

from collections.abc import Sequence

import streamlit as st

import zsdx
from zsdx.app import figures, markup
from zsdx.app.session import Session
from zsdx.reports import wording
from zsdx.scoring.reading import Reading


def _choose(session: Session, readings: list[Reading]) -> Reading:
    def label(index: int) -> str:
        return (
            f"{index + 1}. {readings[index].film.name} (best fit: {next(iter(readings[index].differential))})"
        )

    if len(readings) > 1:
        st.session_state.film = session.current
        st.selectbox(
            f"Film ({len(readings)} read)",
            range(len(readings)),
            format_func=label,
            key="film",
            on_change=lambda: setattr(session, "current", st.session_state.film),
        )
    return readings[session.current]


def _panels(reading: Reading, names: Sequence[str | None], across: int, height: int) -> None:
    """Heatmaps in rows. None stands for the film alone."""
    for start in range(0, len(names), across):
        for column, name in zip(st.columns(across), names[start : start + across], strict=False):
            with column:
                markup.text("Film" if name is None else wording.heat_title(reading, name), "title")
                heat = None if name is None else reading.heatmaps[name]
                st.plotly_chart(
                    figures.film_figure(reading.film.pixels, heat, height),
                    config=figures.CONFIG,
                    key=repr((across, name)),
                )


def _evidence(reading: Reading, name: str) -> None:
    with st.container(border=True):
        markup.text(wording.heat_title(reading, name), "strong")
        markup.text(reading.diseases[name].description)
        markup.text(wording.standing(reading, name), "quiet")
        markup.table(
            f"Evidence for {name}",
            wording.PART_COLUMNS,
            [wording.part_row(part) for part in reading.parts[name]],
        )


def _report(reading: Reading) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        slot = st.empty()
        deidentify = st.checkbox(
            "Leave out the patient's identity", help="Text that is burnt into the picture stays."
        )
    # Made on the click, so that no report waits on the server.
    slot.download_button(
        "Download PDF report",
        lambda: zsdx.pdf_report([reading], deidentify),
        "zsdx-report.pdf",
        "application/pdf",
        type="primary",
        on_click="ignore",
    )


def show(session: Session) -> None:
    if not session.chosen:
        st.info("Pick at least one disease in the sidebar, or describe one.")
        return
    reading = _choose(session, session.readings())
    film, names = reading.film, session.to_compare(reading)
    markup.text(
        " · ".join(filter(None, [film.identity.summary(), film.view and f"{film.view} view", film.name])),
        "strong",
    )
    for note in reading.notes:
        markup.text(note, "notice")
    scores, leading = st.columns([4, 7], gap="medium")
    with scores:
        markup.table("Scores", wording.SCORE_COLUMNS, wording.score_rows(reading))
        _report(reading)
    with leading:
        _panels(reading, [None, names[0]], 2, 350)
        st.html(figures.legend())
        st.caption(f"{wording.HEAT} Drag to zoom. {wording.NUMBERS}")
    if len(names) > 1:
        st.subheader("Heatmaps side by side", anchor=False)
        _panels(reading, names, 3, 330)
    st.subheader("Evidence", anchor=False)
    for name in names:
        _evidence(reading, name)
    st.caption(wording.LIMITS)
