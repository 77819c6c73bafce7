"""Starting Streamlit so that patient data stays on this computer."""

import ctypes
import platform
import tomllib
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from streamlit import cli_util, net_util
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from zsdx.app import main
from zsdx.app.signin.local import LocalGate, is_local
from zsdx.app.signin.settings import Settings
from zsdx.errors import ZsdxError

_HERE = Path(__file__).parent


def keep_private() -> None:
    """What Streamlit has no setting for."""
    # It asks an outside host for this computer's public address when a foreign page knocks.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    # Uploads over 1 MB would pass through a temporary file. 0 means never.
    MultiPartParser.spool_max_size = 0


def hand_over(files: Iterable[object] | None) -> list[tuple[str, bytes]]:
    """Each upload's name and content, once. Streamlit would otherwise keep its copy until the tab closes."""
    # After a click that interrupts the reading, the uploader offers what is left of the same files.
    fresh = [file for file in files or () if isinstance(file, UploadedFile)]
    if context := get_script_run_ctx():
        for file in fresh:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
    contents = [(file.name, file.getvalue()) for file in fresh]
    for file in fresh:
        file.truncate(0)  # or the uploader would hold them all until the last is read
    return contents


def give_back_memory() -> None:
    """glibc keeps what one thread has freed from the others, and uploads arrive on a thread of their own."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _with_sign_in(file: Path) -> tuple[Callable[[], None], Middleware, Settings]:
    # Imported here, so that an app without sign-in does not wait for Authlib.
    from zsdx.app.signin import gate, sessions, tabs

    signed_in = sessions.Sessions(file, tabs.close_tab)

    def draw() -> None:
        tabs.show_account(signed_in)
        main()

    return draw, Middleware(gate.SignInGate, signed_in), signed_in.settings


def serve(port: int, browser: bool, host: str, sign_in: Path | None, tls: tuple[Path, Path] | None) -> None:
    sections = tomllib.loads((_HERE / "settings.toml").read_text("utf-8"))
    options = {f"{name}.{key}": value for name, values in sections.items() for key, value in values.items()}
    # Streamlit's own welcome names the port that it listens on, which behind a proxy is not the users'.
    options |= {"server.port": port, "server.address": host, "logger.hideWelcomeMessage": True}
    if not browser:
        options["server.headless"] = True
    if tls:
        options["server.sslCertFile"], options["server.sslKeyFile"] = map(str, tls)
    if sign_in:
        draw, gate, settings = _with_sign_in(sign_in)
        address = settings.home
        options |= {
            "server.allowedHosts": [settings.host],
            "server.baseUrlPath": settings.base_path.strip("/"),
            "browser.serverAddress": settings.host,
        }
    elif tls or not is_local(host):
        raise ZsdxError("Serving other computers needs --sign-in FILE.")
    else:
        draw, gate = main, Middleware(LocalGate)
        address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        print(f"zsdx is at {address}", flush=True)
        if not st.get_option("server.headless"):
            cli_util.open_browser(address)
        yield

    keep_private()
    st.App(draw, middleware=[gate], lifespan=announce).run(config=options)
