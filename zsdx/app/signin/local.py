"""The gate of an app that has no sign-in, and so must serve no other computer."""

from pathlib import Path

import streamlit as st
from starlette.types import ASGIApp, Receive, Scope, Send

from zsdx.app.signin import pages

_LOCAL_ADDRESSES = ("127.0.0.1", "localhost", "::1")


def is_local(address: str | None) -> bool:
    return address in _LOCAL_ADDRESSES


def _objection() -> str:
    if not is_local(st.get_option("server.address")):
        return "Without sign-in, zsdx serves this computer only."
    # Whoever put a list there counts on it, and may have a proxy in front.
    has_secrets = any(Path(file).is_file() for file in st.get_option("secrets.files"))
    if has_secrets and (not st.secrets.load_if_toml_exists() or "zsdx" in st.secrets):
        return "Streamlit's secrets.toml has sign-in settings or cannot be read, and zsdx does not use it."
    return ""


class LocalGate:
    def __init__(self, app: ASGIApp) -> None:
        self._app, self._objection = app, _objection()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._objection and scope["type"] != "lifespan":
            await pages.refusal(scope, pages.sign_in_not_set_up(self._objection))(scope, receive, send)
        else:
            await self._app(scope, receive, send)
