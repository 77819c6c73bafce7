"""The reading room's results for one film: the viewer, the findings, the report and the evidence."""

import streamlit as st

from zsdx.app import downloads, exports, figures, markup, viewer, widgets
from zsdx.app.session import Session
from zsdx.app.views import table
from zsdx.reports import wording
from zsdx.scoring.reading import Reading


def _report(session: Session, reading: Reading) -> None:
    item = session.worklist.item
    widgets.bound(st.text_area, "Your impression", item, "impression", id(item), height=80, max_chars=5000)
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.bound(
            st.segmented_control,
            "Do you agree with the model?",
            item,
            "agrees",
            id(item),
            options=(True, False),
            format_func=lambda agrees: "Agree" if agrees else "Disagree",
            label_visibility="collapsed",
        )
        widgets.bound(
            st.checkbox,
            "De-identify",
            session,
            "deidentify",
            help="Leaves out the patient, the dates and the file's name. Text burnt into the picture stays.",
        )
    with st.container(horizontal=True):
        downloads.button(
            "Download PDF report",
            lambda: downloads.File("zsdx-report.pdf", exports.pdf([(item, reading)], session.deidentify)),
            type="primary",
        )
        downloads.button(
            "DICOM for PACS",
            lambda: downloads.File("zsdx-dicom.zip", exports.dicom(item, reading)),
            disabled=session.deidentify or not reading.film.in_study,
            help="For DICOM films only. It joins the patient's study, so it cannot be de-identified.",
        )


def _evidence(reading: Reading, name: str) -> None:
    disease, parts = reading.diseases[name], reading.parts[name]
    markup.text(f"Evidence for {wording.heat_title(reading, name)}", "heading")
    markup.text(disease.description)
    markup.text(wording.standing(disease), "quiet")
    markup.table(f"Evidence for {name}", wording.PART_COLUMNS, [wording.part_row(part) for part in parts])
    panels = [
        figures.Panel(wording.part_title(part), reading.film.pixels, part.heatmap)
        for part in parts
        if part.heatmap is not None
    ]
    if len(panels) > 1:
        viewer.chart(panels[:12], 270, "clauses", across=4)


def _film(session: Session, reading: Reading) -> None:
    picture, words = st.columns([6, 5], gap="medium")
    with picture:
        name = st.selectbox(
            "Heatmap of",
            names := list(reading.scores),
            names.index(wording.leading(reading)),
            lambda name: f"Heatmap of {wording.heat_title(reading, name)}",
            key=f"shown{id(session.worklist.item)}",
            label_visibility="collapsed",
        )
        viewer.chart([figures.Panel("", reading.film.pixels, reading.heatmaps[name])], 500, "film")
        viewer.controls(session)
    with words:
        first, *others = wording.findings(reading)
        markup.text(first, "strong")
        for sentence in others:
            markup.text(sentence)
        for note in (*reading.notes, *wording.reminders(reading)):
            markup.text(note, "notice")
        markup.table("Scores", wording.SCORE_COLUMNS, wording.score_rows(reading))
        _report(session, reading)
    _evidence(reading, name)
    st.caption(f"{wording.NUMBERS} {wording.HEAT} Drag on a film to zoom, and double-click to go back.")
    cautions = [f"{n}: {wording.caution(d)}" for n, d in reading.diseases.items() if wording.caution(d)]
    markup.text("\n".join([wording.LIMITS, *cautions]), "quiet")


def show(session: Session) -> None:
    for problem in session.shelf.asked()[1]:
        markup.text(problem, "notice")
    readings = session.readings()
    if not readings:
        st.info("Choose at least one disease in the sidebar.")
        return
    if len(readings) > 1:
        table.show(session, readings)
    table.unexplained(session, readings)
    reading = readings[session.worklist.current]
    viewer.banner(reading.film, reading.alerts)
    _film(session, reading)
