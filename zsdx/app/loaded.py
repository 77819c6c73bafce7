"""The models: the one thing that browser sessions share in memory."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

import zsdx
from zsdx.config import MODEL_VARIABLE
from zsdx.library import models

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.model.model import Model

SHIPPED = ""


@st.cache_resource(
    show_spinner="Loading the model. The first start also downloads the text encoder (90 MB).", max_entries=4
)
def _load(folder: str) -> "Model":
    return zsdx.load(folder)


def offered() -> dict[str, str]:
    """Titles by folder. Only these can be opened from a browser."""
    folders = dict.fromkeys(filter(None, [os.environ.get(MODEL_VARIABLE), *map(str, models.saved())]))
    return {SHIPPED: "The shipped model"} | {folder: models.title(Path(folder)) for folder in folders}


def chosen() -> str:
    return str(st.session_state.get("model folder", os.environ.get(MODEL_VARIABLE, SHIPPED)))


def choose(folder: str) -> None:
    """For this browser session. Raises `ModelError`, and changes nothing, if it cannot be loaded."""
    st.session_state["model"], st.session_state["model folder"] = _load(folder), folder


def model() -> "Model":
    # A session holds on to its own, so that its films and diseases never meet another.
    if "model" not in st.session_state:
        choose(chosen())
    held: Model = st.session_state["model"]
    return held
