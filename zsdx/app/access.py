"""Who may use the app: anyone at this computer or, with sign-in set up, the people on its list."""

import tomllib
from fnmatch import fnmatchcase
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
from streamlit import config

from zsdx.errors import ZsdxError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NEEDED = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def public_name(sign_in: Path) -> str:
    """The host name that users reach the app by, once the sign-in settings are found to be safe."""
    try:
        settings = tomllib.loads(sign_in.read_text("utf-8"))
        auth = {key: str(settings["auth"][key]) for key in _NEEDED}
        allowed = settings["zsdx"]["allowed"]
    except KeyError as missing:
        raise ZsdxError(f"{sign_in} lacks {missing}. docs/privacy.md shows the file.") from None
    except (ValueError, TypeError) as error:
        raise ZsdxError(f"{sign_in} cannot be read: {error}") from None
    if not isinstance(allowed, list) or not allowed:
        raise ZsdxError(f'In {sign_in}, allowed must be a list, such as ["*@hospital.example"].')
    if len(auth["cookie_secret"]) < 32:
        raise ZsdxError(f"In {sign_in}, cookie_secret must be at least 32 random characters.")
    for key in ("redirect_uri", "server_metadata_url"):
        address = urlsplit(auth[key])
        if address.scheme != "https" and not _is_local(address.hostname or ""):
            raise ZsdxError(f"In {sign_in}, {key} must start with https://, or it could be overheard.")
    return urlsplit(auth["redirect_uri"]).hostname or ""


def _allowed() -> list[str]:
    patterns = st.secrets.get("zsdx", {}).get("allowed") if st.secrets.load_if_toml_exists() else None
    return [str(pattern).casefold() for pattern in patterns] if isinstance(patterns, list) else []


def admit() -> bool:
    """Whether this browser may go on. If not, the page says why, or offers to sign in."""
    allowed = _allowed()
    if not allowed:
        local = config.get_option("server.address") in LOOPBACK
        if not local:
            st.error("Without sign-in, zsdx serves this computer only. Start it with `zsdx app`.")
        return local
    if not st.user.get("is_logged_in"):
        st.subheader("zsdx: zero-shot chest X-ray reading", anchor=False)
        st.button("Sign in", on_click=st.login, type="primary")
        return False
    email = str(st.user.get("email", "")).casefold() if st.user.get("email_verified", True) is True else ""
    admitted = bool(email) and any(fnmatchcase(email, pattern) for pattern in allowed)
    if not admitted:
        st.error("This account is not on the list of those who may use zsdx here.")
    (st.sidebar if admitted else st).button("Sign out", on_click=st.logout, type="tertiary")
    return admitted
