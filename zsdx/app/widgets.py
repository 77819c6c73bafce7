"""Widgets whose values live in the session, so that they outlast a change of page or film."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(
    widget: Callable[..., Any], label: str, owner: object, field: str, scope: object = "", **options: Any
) -> None:
    """Draw a widget that shows and sets `owner.field`. Owners of one kind need a `scope` each."""
    key = f"{type(owner).__name__}.{field}.{scope}"
    # Setting it on every run would wipe out whatever is being typed while the page redraws.
    if key not in st.session_state or st.session_state[key] != getattr(owner, field):
        st.session_state[key] = getattr(owner, field)
    widget(label, key=key, on_change=lambda: setattr(owner, field, st.session_state[key]), **options)
