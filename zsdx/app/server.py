"""Starting Streamlit so that patient data stays on this computer."""

import ctypes
import platform
import tomllib
from collections.abc import Iterable
from pathlib import Path

from starlette.formparsers import MultiPartParser
from streamlit import net_util
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile
from streamlit.web import bootstrap

from zsdx.app import access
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


def _shared(host: str, sign_in: Path | None, tls: tuple[Path, Path] | None) -> dict[str, object]:
    if not sign_in:
        if tls or host not in access.LOOPBACK:
            raise ZsdxError("Serving other computers needs --sign-in FILE. docs/privacy.md shows how.")
        return {}
    name = access.public_name(sign_in)
    files = dict(zip(("server.sslCertFile", "server.sslKeyFile"), map(str, tls or ()), strict=False))
    return files | {
        "secrets.files": [str(sign_in)],
        "server.allowedHosts": [name],
        "browser.serverAddress": name,
    }


def serve(port: int, browser: bool, host: str, sign_in: Path | None, tls: tuple[Path, Path] | None) -> None:
    settings = tomllib.loads((_HERE / "settings.toml").read_text("utf-8"))
    options = {
        f"{section}.{key}": value for section, values in settings.items() for key, value in values.items()
    }
    options |= {"server.port": port, "server.address": host} | _shared(host, sign_in, tls)
    options |= {} if browser else {"server.headless": True}
    keep_private()
    bootstrap.load_config_options(options)
    bootstrap.run(str(_HERE / "script.py"), False, [], options)
