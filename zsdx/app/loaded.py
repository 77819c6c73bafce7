"""The model: the one thing that browser sessions share in memory."""

from typing import TYPE_CHECKING

import streamlit as st

import zsdx

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.scoring.model import Model


@st.cache_resource(show_spinner="Loading the model. The first start also downloads the text encoder (90 MB).")
def model() -> "Model":
    return zsdx.load()
