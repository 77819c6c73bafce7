"""The pages that stand in for the app. They are plain HTML, so nothing of the app runs for a stranger."""

from html import escape
from http import HTTPStatus
from pathlib import Path
from string import Template

from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Scope
from starlette.websockets import WebSocketClose

from zsdx.app.signin.sessions import idle_time
from zsdx.app.signin.settings import Settings

LOGIN = "/auth/login"
_PAGE = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Referrer-Policy": "same-origin",
}


def _page(status: HTTPStatus, heading: str, notice: str, action: str = "", advice: str = "") -> HTMLResponse:
    """`action` is HTML, and the rest is text."""
    parts = [
        f'<p role="alert">{escape(notice)}</p>' if notice else "",
        action,
        f'<p class="quiet"><b>For the administrator:</b> {escape(advice)}</p>' if advice else "",
    ]
    return HTMLResponse(_PAGE.substitute(heading=escape(heading), body="".join(parts)), status, _HEADERS)


def refusal(scope: Scope, page: Response) -> ASGIApp:
    """The page, unless the request is for a WebSocket, which can only be closed."""
    return WebSocketClose() if scope["type"] == "websocket" else page


def _sign_in_form(settings: Settings, destination: str, reauthenticate: bool) -> str:
    fields = {"next": destination, "reauthenticate": "yes"} if reauthenticate else {"next": destination}
    inputs = "".join(f'<input type="hidden" name="{k}" value="{escape(v)}">' for k, v in fields.items())
    return f'<form action="{escape(settings.base_path)}{LOGIN}">{inputs}<button>Sign in</button></form>'


def welcome(settings: Settings, destination: str, notice: str = "") -> HTMLResponse:
    """`notice` says why the last session ended. The next person at this computer may be someone else."""
    terms = f'<p class="quiet">A session ends after {idle_time(settings)} without use.</p>'
    form = _sign_in_form(settings, destination, reauthenticate=bool(notice))
    return _page(HTTPStatus.UNAUTHORIZED, "Zero-shot chest X-ray reading", notice, form + terms)


def failed(settings: Settings, cause: str, advice: str) -> HTMLResponse:
    form = _sign_in_form(settings, "", reauthenticate=True)
    return _page(HTTPStatus.FORBIDDEN, "Signing in did not work", cause, form, advice)


def closed() -> HTMLResponse:
    notice = "The sign-in settings cannot be used, so nobody is let in. Please tell your administrator."
    advice = "The server's log says what is wrong with the sign-in file. zsdx opens again once it is mended."
    return _page(HTTPStatus.SERVICE_UNAVAILABLE, "zsdx is closed for now", notice, advice=advice)


def wrong_address(settings: Settings, asked: str) -> HTMLResponse:
    link = f'<p><a href="{escape(settings.home)}">{escape(settings.home)}</a></p>'
    advice = "The address comes from redirect_uri. A reverse proxy must pass on the Host header."
    notice = f"zsdx does not answer to {asked}. Its address is:"
    return _page(HTTPStatus.FORBIDDEN, "Wrong address", notice, link, advice)


def sign_in_not_set_up(cause: str) -> HTMLResponse:
    advice = "Start it with: zsdx app --sign-in FILE"
    return _page(HTTPStatus.FORBIDDEN, "Sign-in is not set up", cause, advice=advice)
