"""Files that are made on a click, from all that was typed before it.

`st.download_button` asks for its file apart from the page's other values, and so races the words just typed.
Here the click arrives with them, and the file goes back over the session's own connection, with no address.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from uuid import uuid4

import streamlit as st

from zsdx.app import markup, scripts
from zsdx.errors import ZsdxError


class File(NamedTuple):
    name: str
    content: bytes


@dataclass
class _Queue:
    asked: list[Callable[[], File]] = field(default_factory=list)
    made: dict[str, File] = field(default_factory=dict)
    """Each is sent with every run of the page, until the browser says that it has saved it."""


def _queue() -> _Queue:
    return st.session_state.setdefault("downloads", _Queue())


def button(label: str, make: Callable[[], File], **options: Any) -> None:
    """`make` is called in the next run, and should read the session then, not hold values from this one."""
    st.button(label, on_click=_queue().asked.append, args=(make,), **options)


@st.fragment
def _send() -> None:
    made = _queue().made
    for key, file in made.items():
        data = file.name.encode() + b"\0" + file.content
        scripts.mount("download", key=key, data=data, on_saved_change=lambda key=key: made.pop(key, None))


def deliver() -> None:
    """Make the files that were asked for, and hand them to the browser. Once in each run of a page."""
    queue = _queue()
    while queue.asked:
        try:
            with st.spinner("Making the file"):
                queue.made[uuid4().hex] = queue.asked[0]()
                del queue.asked[0]
        except Exception as error:  # not a click's interruption, after which the next run tries again
            del queue.asked[0]
            if not isinstance(error, ZsdxError):
                raise
            markup.text(str(error), "notice")
    _send()
