"""The sign-in file: the OpenID Connect provider, who is allowed, and for how long."""

import math
import tomllib
from dataclasses import dataclass, field
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from zsdx.app.signin.accounts import is_valid_entry
from zsdx.errors import ZsdxError

CALLBACK = "/oauth2callback"
DEFAULT_IDLE_MINUTES = 30
_AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_ZSDX_KEYS = {"allowed", "idle_minutes"}


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Settings:
    redirect_uri: str
    cookie_secret: str = field(repr=False)
    client_id: str
    client_secret: str = field(repr=False)
    server_metadata_url: str
    client_kwargs: dict[str, Any]
    """Further options for Authlib's client, such as `scope` and `prompt`."""
    allowed: list[str]
    idle_minutes: float

    def __post_init__(self) -> None:
        if not isinstance(self.allowed, list) or not self.allowed:
            raise ValueError('allowed must be a list, such as ["*@hospital.example"]')
        for entry in self.allowed:
            if not is_valid_entry(entry):
                raise ValueError(f"{entry!r} in allowed is not an address, sub:ID or entra:TENANT/OBJECT")
        if type(self.idle_minutes) not in (int, float) or not 0 < self.idle_minutes < math.inf:
            raise ValueError("idle_minutes must be a number above 0")
        if not isinstance(self.client_kwargs, dict):
            raise ValueError("client_kwargs must be a table")
        if len(self.cookie_secret) < 32:
            raise ValueError("cookie_secret must be at least 32 random characters")
        for key in ("redirect_uri", "server_metadata_url"):
            url = urlsplit(getattr(self, key))
            schemes = ("https", "http") if _is_loopback(url.hostname or "") else ("https",)
            if url.scheme not in schemes or not url.hostname:
                raise ValueError(f"{key} must start with https://, or it could be overheard")
        if not self.redirect_uri.endswith(CALLBACK):
            raise ValueError(f"redirect_uri must end with {CALLBACK}")

    @property
    def host(self) -> str:
        return urlsplit(self.redirect_uri).hostname or ""

    @property
    def https(self) -> bool:
        return urlsplit(self.redirect_uri).scheme == "https"

    @property
    def origin(self) -> str:
        """As a browser writes it."""
        url = urlsplit(self.redirect_uri)
        return f"{url.scheme}://{url.netloc.lower()}".removesuffix(":443" if self.https else ":80")

    @property
    def base_path(self) -> str:
        """Empty, unless the app is served under a path such as /zsdx."""
        return urlsplit(self.redirect_uri).path.removesuffix(CALLBACK)

    @property
    def home(self) -> str:
        return f"{self.origin}{self.base_path}/"


@lru_cache(maxsize=1)
def _parse(text: str) -> Settings:
    tables = tomllib.loads(text)
    auth, zsdx = tables["auth"], tables.get("zsdx", {})
    if not isinstance(auth, dict) or not isinstance(zsdx, dict):
        raise ValueError("[auth] and [zsdx] must be tables")
    if unknown := zsdx.keys() - _ZSDX_KEYS:
        raise ValueError(f"[zsdx] has no setting called {min(unknown)}")
    return Settings(
        **{key: str(auth[key]) for key in _AUTH_KEYS},
        client_kwargs=auth.get("client_kwargs", {}),
        allowed=zsdx["allowed"],
        idle_minutes=zsdx.get("idle_minutes", DEFAULT_IDLE_MINUTES),
    )


def read_settings(file: Path) -> Settings:
    """What the file says at this moment. Raises `ZsdxError` unless all of it is there and safe."""
    try:
        return _parse(file.read_text("utf-8-sig"))
    except OSError as error:
        raise ZsdxError(f"{file} cannot be read: {error.strerror}.") from None
    except KeyError as missing:
        raise ZsdxError(f"{file} lacks {missing}.") from None
    except ValueError as error:
        raise ZsdxError(f"{file} cannot be used: {error}.") from None
