"""The little that must run in the browser. Each script in this folder is a Streamlit component."""

from importlib.resources import files
from typing import Any

import streamlit as st


def mount(name: str, **options: Any) -> None:
    """Run `name`.js in the page. `options` are a component's: its `key`, its `data` and its callbacks."""
    source = files(__name__).joinpath(f"{name}.js").read_text("utf-8")
    st.components.v2.component(f"zsdx_{name}", js=source, isolate_styles=False)(**options)
