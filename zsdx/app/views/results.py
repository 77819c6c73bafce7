"""The reading room's results for one film: the viewer, the findings, the report and the evidence."""

from dataclasses import dataclass

import streamlit as st

from zsdx.app import downloads, exports, figures, markup, viewer, widgets
from zsdx.app.session import BEST_FIT, Session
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
            help=exports.DEIDENTIFY_HELP,
        )
    with st.container(horizontal=True):
        downloads.button(
            "Download PDF report",
            lambda: exports.film_pdf(item, session.reading_of(item), session.deidentify),
            type="primary",
        )
        why_not = "For DICOM films only. It joins the patient's study, so it cannot be de-identified."
        disabled = session.deidentify or not reading.film.in_study
        downloads.button(
            "DICOM for PACS",
            lambda: exports.film_dicom(item, session.reading_of(item)),
            disabled=disabled,
            help=why_not if disabled else None,  # a tooltip would cover the controls above it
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


@dataclass
class _HeatmapChoice:
    """The chosen disease stays from film to film. Until there is one, each film shows its best fit."""

    session: Session
    reading: Reading

    @property
    def name(self) -> str:
        chosen = self.session.heatmap
        return chosen if chosen in self.reading.scores else wording.leading(self.reading)

    @name.setter
    def name(self, name: str) -> None:
        self.session.heatmap = name

    def label(self, name: str) -> str:
        title = "each film's best fit" if name == BEST_FIT else wording.heat_title(self.reading, name)
        return f"Heatmap of {title}"


def _film(session: Session, reading: Reading) -> None:
    picture, words = st.container(key="stacking").columns([6, 5], gap="medium")
    with picture:
        choice = _HeatmapChoice(session, reading)
        widgets.bound(
            st.selectbox,
            "Heatmap of",
            choice,
            "name",
            options=[*reading.scores, BEST_FIT],
            format_func=choice.label,
            label_visibility="collapsed",
        )
        name = choice.name
        viewer.chart([figures.Panel("", reading.film.pixels, reading.heatmaps[name])], 500, "film")
        viewer.controls(session)
    with words:
        with st.container():  # so that the impression's box keeps its place, and what is being typed in it
            first, *others = wording.findings(reading)
            markup.text(first, "strong")
            for sentence in others:
                markup.text(sentence)
            for note in (*reading.notes, *wording.caveats(reading)):
                markup.text(note, "notice")
        markup.table("Scores", *wording.score_table(reading))
        markup.text(" ".join(wording.provenance(reading)), "quiet")
        _report(session, reading)
    _evidence(reading, name)
    st.caption(f"{wording.NUMBERS} {wording.HEAT} Drag on a film to zoom, and double-click to go back.")
    cautions = [f"{n}: {wording.caution(d)}" for n, d in reading.diseases.items() if wording.caution(d)]
    markup.text("\n".join([wording.LIMITS, *cautions]), "quiet")


def show(session: Session) -> None:
    worklist, readings = session.worklist, session.readings()
    with st.container():
        for problem in session.shelf.asked()[1]:
            markup.text(problem, "notice")
        if not readings:
            st.info("Choose at least one disease in the sidebar.")
            return
        if len(readings) > 1:
            table.show(session, readings)
        table.unexplained(session, readings)
    reading = readings[worklist.current]
    viewer.banner(reading.film, reading.alerts, worklist.open_number)
    _film(session, reading)
