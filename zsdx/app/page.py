"""The page's inputs: films above, diseases in the sidebar."""

import streamlit as st

from zsdx.app import markup, server
from zsdx.app.session import Session, current, model
from zsdx.errors import ModelError
from zsdx.films.sources import Source, example, in_upload


def _diseases(session: Session) -> None:
    state = st.session_state
    st.subheader("Describe a disease")
    with st.form("describe", border=False):
        st.text_input("Name", key="name", placeholder="Such as: New viral pneumonia")
        st.text_area(
            "Description",
            key="description",
            height=130,
            placeholder="What the film shows, and where: Hazy patches in both lower lungs. No effusion.",
        )
        st.form_submit_button(
            "Add or update disease",
            type="primary",
            on_click=lambda: session.describe(state.name, state.description),
        )
    if session.problem:
        markup.text(session.problem, "notice")
    elif disease := session.written_disease():
        markup.table(
            "How it was understood",
            ("Your words", "Understood as"),
            [(c.text, c.understood()) for c in disease.clauses],
        )
        st.caption("Your diseases last until you close or reload this tab.")
    state.chosen = session.chosen
    st.multiselect(
        "Diseases to look for",
        list(session.descriptions),
        key="chosen",
        on_change=lambda: setattr(session, "chosen", state.chosen),
    )


def _take(session: Session, sources: list[tuple[str, Source]]) -> None:
    bar = st.progress(0.0, "Reading films")
    model()
    for done, _ in enumerate(session.add(sources), 1):
        bar.progress(done / len(sources), f"Read {done} of {len(sources)}")
    session.uploads += 1
    st.rerun()


def _films(session: Session) -> None:
    drop, buttons = st.columns([3, 1], vertical_alignment="bottom")
    # No `type`: DICOM files often have no extension.
    files = drop.file_uploader(
        "Chest X-rays: DICOM, PNG, JPEG, or a ZIP of them",
        accept_multiple_files=True,
        key=f"upload{session.uploads}",
    )
    wants_example = buttons.button("Try an example film", width="stretch")
    if session.films or session.refusals:
        buttons.button("Clear films", on_click=session.clear, width="stretch")
    if files:
        _take(
            session,
            [
                (f"{file.file_id}/{index}", source)
                for file in files
                for index, source in enumerate(in_upload(file.name, file.getvalue()))
            ],
        )
    if wants_example:
        _take(session, [("example", example())])


def _refusals(session: Session) -> None:
    if session.refusals:
        with st.expander(f"Files not read: {len(session.refusals)}", expanded=len(session.refusals) < 6):
            for refusal in session.refusals:
                words, button = st.columns([4, 1], vertical_alignment="center")
                with words:
                    markup.text(f"{refusal.name}: {refusal.reason}", "notice")
                if refusal.film:
                    button.button(
                        "Read it anyway",
                        key=f"overrule{id(refusal)}",
                        on_click=session.overrule,
                        args=(refusal,),
                    )


def show() -> None:
    st.set_page_config("zsdx", layout="wide")
    st.html(markup.STYLE)
    if not server.on_loopback():
        st.error("zsdx has no sign-in, so it serves this computer only. Start it with `zsdx app`.")
        return
    session = current()
    st.subheader("zsdx: describe it, and see where the film shows it", anchor=False)
    st.caption(
        "For research and decision support. Not a cleared medical device. Films stay on this computer."
    )
    try:
        with st.sidebar:
            _diseases(session)
        _films(session)
        _refusals(session)
        if session.films:
            from zsdx.app import results  # imports torch

            results.show(session)
        else:
            st.info("Upload a frontal chest film, or try the example. Scores and heatmaps follow at once.")
            model()  # loads while the user finds a film
    except ModelError as error:
        markup.text(str(error), "notice")
