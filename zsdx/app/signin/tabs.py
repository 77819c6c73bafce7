"""A signed-in browser tab: whose it is, its Sign out button, and discarding it."""

from html import escape
from pathlib import Path

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx

from zsdx.app.signin.routes import LOGOUT, WATCH_SCRIPT
from zsdx.app.signin.sessions import Sessions, idle_time


def show_account(sessions: Sessions) -> None:
    """Tie this tab to its session, so that it ends with it. Call this before anything else is drawn."""
    session, context = sessions.find(st.context.cookies), get_script_run_ctx()
    if not session or not context:
        st.stop()
    session.tabs.add(context.session_id)
    if session.ended:
        st.stop()
    base = escape(sessions.settings.base_path)
    st.html(Path(__file__).with_name("tabs.css"))
    st.html(
        f'<script id="zsdx-watch" type="module" src="{base}{WATCH_SCRIPT}"></script>',
        unsafe_allow_javascript=True,
    )
    # A plain form, which works however busy the page is.
    st.sidebar.html(
        f'<form class="zsdx-account" method="post" action="{base}{LOGOUT}">'
        f"<span>{escape(session.account.name)}</span><button>Sign out</button>"
        f"<small>Ends after {idle_time(sessions.settings)} without use.</small></form>"
    )


def close_tab(streamlit_session: str) -> None:
    """Stop its script, and drop its films, uploads and downloads from memory."""
    runtime = get_instance()
    runtime.close_session(streamlit_session)
    # Closing only marks a download, which goes at the next sweep.
    runtime.media_file_mgr.remove_orphaned_files()
