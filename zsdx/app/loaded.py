"""The models, which are the one thing that browser sessions share in memory, and each session's choice."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

import zsdx
from zsdx.app import scripts, widgets
from zsdx.config import MODEL_VARIABLE
from zsdx.errors import LibraryError
from zsdx.library import models

if TYPE_CHECKING:  # this imports torch, which the first page does not wait for
    from zsdx.model.model import Model

SHIPPED = ""


@dataclass
class Choice:
    folder: str
    model: "Model | None" = None
    """Once it is loaded. A session holds on to its own, so that its films and diseases never meet another."""
    lost: str = ""
    """What the browser remembers of a model that is no longer offered, until she chooses one."""


@st.cache_resource(
    show_spinner="Loading the model. The first start also downloads the text encoder (440 MB).", max_entries=4
)
def load(folder: str) -> "Model":
    return zsdx.load(folder)


def default() -> str:
    """The folder of the model that the app was started with."""
    return os.environ.get(MODEL_VARIABLE, SHIPPED)


def title(folder: str) -> str:
    return "The shipped model" if folder == SHIPPED else models.title(Path(folder))


def offered() -> tuple[list[str], list[str]]:
    """The only folders that can be opened from a browser, and why any may be missing."""
    try:
        saved, problems = list(map(str, models.saved())), []
    except LibraryError as error:
        saved, problems = [], [str(error)]
    return list(dict.fromkeys([SHIPPED, default(), *saved])), problems


def _token(text: str) -> str:
    """Stands for a folder in a cookie, where its site's name does not belong."""
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _cookie() -> str:
    """An app that is started with another model, or on another library, starts afresh."""
    return f"zsdx_model_{_token(f'{models.folder()} {default()}')}"


def _remembered() -> Choice:
    token = st.context.cookies.get(_cookie(), _token(default()))
    folders = {_token(folder): folder for folder in offered()[0]}
    return Choice(folders[token]) if token in folders else Choice(default(), lost=token)


def choice() -> Choice:
    if "model" not in st.session_state:
        st.session_state["model"] = _remembered()
    held: Choice = st.session_state["model"]
    return held


def remember() -> None:
    """Have the browser keep the choice, so that it outlasts a reload."""
    chosen = choice()
    scripts.mount("remember", data={"name": _cookie(), "value": chosen.lost or _token(chosen.folder)})


def model() -> "Model":
    chosen = choice()
    if chosen.model is None:
        chosen.model = load(chosen.folder)
    return chosen.model


def model_in_callback() -> "Model":
    """`model()` reads the session's state in a way that lets the next click cut a callback short."""
    chosen: Choice | None = widgets.entered("model")
    return chosen.model if chosen and chosen.model else model()
