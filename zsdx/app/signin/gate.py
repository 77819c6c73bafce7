"""The ASGI middleware that every page, upload, download and click must pass."""

import logging

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from zsdx.app.signin import pages
from zsdx.app.signin.routes import SignInRoutes
from zsdx.app.signin.sessions import COOKIE, Sessions, SignInSession

_HEALTH, _STREAM, _STATIC = "_stcore/health", "_stcore/stream", "static/"
_log = logging.getLogger(__name__)


class SignInGate:
    def __init__(self, app: ASGIApp, sessions: Sessions) -> None:
        self._app, self._sessions, self._routes = app, sessions, SignInRoutes(sessions)
        self._root = f"{sessions.settings.base_path}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == self._root + _HEALTH:
            await self._app(scope, receive, send)
            return
        self._sessions.review()
        connection = HTTPConnection(scope)
        settings, session = self._sessions.settings, self._sessions.find(connection.cookies)
        if connection.url.hostname != settings.host:
            answer = pages.refusal(scope, pages.wrong_address(settings, connection.url.netloc))
        elif connection.headers.get("origin", settings.origin) != settings.origin:
            answer = pages.refusal(scope, pages.wrong_address(settings, connection.headers["origin"]))
        elif scope["path"] in self._routes.paths:
            answer = self._routes
        elif self._sessions.fault:
            answer = pages.refusal(scope, pages.closed())
        elif not session or session.ended:
            answer = pages.refusal(scope, self._welcome(connection, session))
        else:
            pass_on = self._pass_socket if scope["type"] == "websocket" else self._pass_request
            await pass_on(session, scope, receive, send)
            return
        await answer(scope, receive, send)

    def _welcome(self, connection: HTTPConnection, session: SignInSession | None) -> Response:
        if session:
            notice = session.ended
        elif COOKIE in connection.cookies:
            notice = "You were signed out, because zsdx was restarted or your sign-in is too old."
        else:
            notice = ""
        settings, asked = self._sessions.settings, str(connection.url.replace(scheme="", netloc=""))
        return pages.welcome(settings, asked.removeprefix(settings.base_path).lstrip("/"), notice)

    async def _pass_request(self, session: SignInSession, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_while_signed_in() -> Message:
            message = await receive()
            return {"type": "http.disconnect"} if session.ended else message

        async def send_uncached(message: Message) -> None:
            # Or the browser's cache and its Back button would outlast the session.
            if message["type"] == "http.response.start" and not scope["path"].startswith(
                self._root + _STATIC
            ):
                MutableHeaders(scope=message)["Cache-Control"] = "no-store"
            await send(message)

        if scope["path"] == self._root + _STREAM:
            _log.error("zsdx cannot load: the reverse proxy must pass on WebSockets (the Upgrade header).")
        try:
            await self._app(scope, receive_while_signed_in, send_uncached)
        except ClientDisconnect:
            await self._welcome(HTTPConnection(scope), session)(scope, receive, send)

    async def _pass_socket(self, session: SignInSession, scope: Scope, receive: Receive, send: Send) -> None:
        async def receive_while_signed_in() -> Message:
            while (message := await receive())["type"] == "websocket.receive":
                self._sessions.review()
                if session.ended:
                    await WebSocketClose()(scope, receive, send)
                    return {"type": "websocket.disconnect", "code": 1000}
                # While the file is faulty her clicks are dropped, but the line stays open and her films wait.
                if not self._sessions.fault:
                    break
            return message

        await self._app(scope, receive_while_signed_in, send)
