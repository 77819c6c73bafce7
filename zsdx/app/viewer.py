"""The parts of the page that show a film, wherever one is shown."""

from collections.abc import Sequence

import streamlit as st

from zsdx.app import figures, markup, stale, widgets
from zsdx.app.look import Look, Overlay
from zsdx.app.session import Session
from zsdx.films import Film


def banner(film: Film, alerts: Sequence[str] = (), number: int | None = None) -> None:
    """Whose film it is, pinned to the top of the window."""
    about = [f"Film {number}" if number else "", film.identity.summary(), film.view and f"{film.view} view"]
    html = markup.paragraph(" · ".join(filter(None, [*about, film.name])), "strong")
    if alerts:
        html += markup.paragraph(". ".join(alerts) + ". Look at this film first.", "alert")
    # In one element, so that the rule arrives with the name.
    st.container(key="patient").html(html + stale.hiding_rule(film))


def chart(panels: Sequence[figures.Panel], height: int, key: str, across: int = 3) -> None:
    st.plotly_chart(figures.films(panels, height, across), config=figures.CONFIG, key=key)


@st.fragment
def controls(session: Session) -> None:
    look = session.look
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.bound(
            st.segmented_control,
            "Overlay",
            look,
            "overlay",
            options=list(Overlay),
            required=True,
            label_visibility="collapsed",
        )
        widgets.bound(st.toggle, "Invert", look, "invert")
        st.button("Reset", on_click=setattr, args=(session, "look", Look()), type="tertiary")
        st.html(figures.legend(), width="content")
    opacity, level, window = st.columns(3, gap="medium")
    widgets.bound(opacity.slider, "Opacity", look, "opacity", min_value=0, max_value=100, format="%d%%")
    widgets.bound(level.slider, "Level", look, "level", min_value=1, max_value=255)
    widgets.bound(window.slider, "Window", look, "window", min_value=16, max_value=512)
    # The empty span keeps it here, where it is replaced on each change.
    st.html(f"<span hidden></span>{look.style()}")
