"""Who is signed in.

The cookie is only a random key to this table, which is kept in memory. So a session that has ended cannot
be brought back by a copy of its cookie, and a restart ends them all.
"""

import logging
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from zsdx.app.signin.accounts import Account
from zsdx.app.signin.settings import Settings, read_settings
from zsdx.errors import ZsdxError

COOKIE = "zsdx_session"
LONGEST_HOURS = 24
_REMEMBERED_SECONDS = 7 * 24 * 3600
_log = logging.getLogger(__name__)


def idle_time(settings: Settings) -> str:
    return "1 minute" if settings.idle_minutes == 1 else f"{settings.idle_minutes:g} minutes"


def _authority(settings: Settings) -> tuple[str, ...]:
    """What a session rests on. A subject means someone else at another provider."""
    return settings.server_metadata_url, settings.client_id, settings.cookie_secret


@dataclass
class SignInSession:
    """One account's sign-in from one browser, which all that browser's tabs share."""

    account: Account
    id_token: str = field(repr=False)
    started: float = field(default_factory=time.time)
    last_used: float = field(default_factory=time.time)
    key: str = field(default_factory=secrets.token_urlsafe, repr=False)
    tabs: set[str] = field(default_factory=set)
    ended: str = ""
    """Why it ended, in a sentence for the user. Empty while it lasts."""


class Sessions:
    def __init__(self, file: Path, close_tab: Callable[[str], None]) -> None:
        """`close_tab` discards what the app holds for one of a session's `tabs`."""
        self._file, self._close_tab = file, close_tab
        self._by_key: dict[str, SignInSession] = {}
        self.settings = read_settings(file)
        """The last that could be used."""
        self.fault = ""
        """What is wrong with the file. While anything is, nobody may be let through."""

    def find(self, cookies: Mapping[str, str]) -> SignInSession | None:
        """This browser's session, whether or not it has ended."""
        return self._by_key.get(cookies.get(COOKIE, ""))

    def start(self, account: Account, id_token: str, previous: SignInSession | None) -> SignInSession:
        if previous and not previous.ended and previous.account.subject == account.subject:
            # She has signed in from a second tab, and the first keeps its films.
            previous.account, previous.id_token, previous.last_used = account, id_token, time.time()
            return previous
        if previous:
            self._end(previous, "because another account signed in from this browser")
        session = SignInSession(account, id_token)
        self._by_key[session.key] = session
        return session

    def sign_out(self, account: Account) -> None:
        for session in self._by_key.values():
            if session.account.subject == account.subject:
                self._end(session, "in every tab and on every computer")

    def idle_seconds_left(self, session: SignInSession) -> float:
        return session.last_used + 60 * self.settings.idle_minutes - time.time()

    def review(self) -> None:
        """Read the file again, and end each session that it or the clock no longer allows."""
        before = self.settings
        self._reload()
        for session in list(self._by_key.values()):
            age = time.time() - session.started
            if session.ended:
                if age > _REMEMBERED_SECONDS:
                    del self._by_key[session.key]
            elif _authority(self.settings) != _authority(before):
                self._end(session, "because the sign-in settings were changed")
            elif not session.account.is_in(self.settings.allowed):
                self._end(session, "because the account is no longer on the list of those who may use zsdx")
            elif self.idle_seconds_left(session) <= 0:
                self._end(session, f"after {idle_time(self.settings)} without use")
            elif age > LONGEST_HOURS * 3600:
                self._end(session, f"because a sign-in lasts {LONGEST_HOURS} hours at most")

    def _reload(self) -> None:
        try:
            settings = read_settings(self._file)
            if settings.home != self.settings.home:
                raise ZsdxError(f"A new redirect_uri in {self._file} needs a restart.")
        except ZsdxError as error:
            if str(error) != self.fault:
                _log.error("zsdx is closed to everyone until its sign-in file is mended. %s", error)
            self.fault = str(error)
        else:
            self.settings, self.fault = settings, ""

    def _end(self, session: SignInSession, how: str) -> None:
        if not session.ended:
            session.ended = f"{session.account.name} was signed out {how}."
            while session.tabs:
                self._close_tab(session.tabs.pop())
