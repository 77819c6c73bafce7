"""Widgets whose values live in the session's own objects, which alone say what is true.

Streamlit has two habits that would break this. A value set through `st.session_state` is sent once, so a
widget that the browser draws later starts from its default. And with each click the browser sends back
every value that it holds, so an old one can pass for a change. Here the value is the widget's default, and
a value that the program changes gets a new widget.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st


@dataclass
class _Drawn:
    """One widget, as the browser has it."""

    value: object
    labels: list[str]
    """Those of its options. The browser names a choice by its label, so new labels need a new widget."""
    key: str = field(default_factory=lambda: uuid4().hex)

    def shows(self, value: object) -> bool:
        if isinstance(value, list) and isinstance(self.value, list):
            return Counter(value) == Counter(self.value)  # an owner may keep choices in its own order
        return value == self.value


def entered(key: str, default: Any = None) -> Any:
    """A widget's value, for its callback. With `st.session_state[key]`, the next click could cut it short."""
    return st.session_state.to_dict().get(key, default)


def _default(widget: Callable[..., Any], value: Any, choices: list[Any]) -> dict[str, Any]:
    match widget.__name__:
        case "selectbox" | "radio":
            return {"index": choices.index(value) if value in choices else None}
        case "multiselect":
            return {"default": [choice for choice in value if choice in choices]}
        case "segmented_control" | "pills":
            return {"default": value if value in choices else None}
    return {"value": value}


def bound(
    widget: Callable[..., Any], label: str, owner: object, field: str, scope: object = "", **options: Any
) -> None:
    """Draw a widget that shows and sets `owner.field`. Owners of one kind need a `scope` each."""
    value, choices = getattr(owner, field), list(options.get("options", ()))
    labels = list(map(options.get("format_func", str), choices))
    name = f"{type(owner).__name__}.{field}.{scope}"
    drawn: _Drawn | None = st.session_state.get(name)
    if not (drawn and drawn.shows(value) and drawn.labels == labels):
        drawn = st.session_state[name] = _Drawn(value, labels)

    def take() -> None:
        if (new := entered(drawn.key, drawn.value)) != drawn.value:
            drawn.value = new
            setattr(owner, field, new)

    widget(label, key=drawn.key, on_change=take, **_default(widget, value, choices), **options)
