"""What a browser may ask without being signed in: to sign in or out, and whether its session lasts."""

import asyncio
import logging
import time
from contextlib import suppress
from pathlib import Path

from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route, Router, WebSocketRoute
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from zsdx.app.signin import pages
from zsdx.app.signin.provider import Provider, SignInError
from zsdx.app.signin.sessions import COOKIE, Sessions
from zsdx.app.signin.settings import CALLBACK

LOGOUT = "/auth/logout"
WATCH_SCRIPT = "/auth/watch.js"
_WATCH = "/auth/watch"
_ATTEMPT_SECONDS = 3600
_log = logging.getLogger(__name__)


class SignInRoutes:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        base = sessions.settings.base_path
        routes: list[Route | WebSocketRoute] = [
            Route(base + pages.LOGIN, self._begin),
            Route(base + CALLBACK, self._finish),
            Route(base + LOGOUT, self._sign_out, methods=["POST"]),
            Route(base + WATCH_SCRIPT, FileResponse(Path(__file__).with_name("watch.js"))),
            WebSocketRoute(base + _WATCH, self._watch),
        ]
        self.paths = {route.path for route in routes}
        self._router = Router(routes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A signed cookie of its own ties the provider's answer to the browser that asked.
        settings = self._sessions.settings
        app = SessionMiddleware(
            self._router, settings.cookie_secret, "zsdx_attempt", _ATTEMPT_SECONDS, https_only=settings.https
        )
        await app(scope, receive, send)

    async def _begin(self, request: Request) -> Response:
        if self._sessions.fault:
            return pages.closed()
        request.session["next"] = request.query_params.get("next", "")
        try:
            return await Provider(self._sessions.settings).begin(
                request, "reauthenticate" in request.query_params
            )
        except SignInError as error:
            return self._refuse(error.cause, error.advice)

    async def _finish(self, request: Request) -> Response:
        sessions, settings = self._sessions, self._sessions.settings
        if not {"code", "error"} & request.query_params.keys():  # back from signing out at the provider
            return _redirect(settings.home)
        try:
            account, id_token = await Provider(settings).finish(request)
        except SignInError as error:
            return self._refuse(error.cause, error.advice)
        sessions.review()  # the file may have changed while the provider answered
        if sessions.fault:
            return pages.closed()
        if not account.is_in(sessions.settings.allowed):
            return self._refuse(*account.why_refused(sessions.settings.allowed))
        session = sessions.start(account, id_token, sessions.find(request.cookies))
        response = _redirect(settings.home + request.session.pop("next", ""))
        response.set_cookie(COOKIE, session.key, secure=settings.https, httponly=True, samesite="lax")
        return response

    async def _sign_out(self, request: Request) -> Response:
        settings, session = self._sessions.settings, self._sessions.find(request.cookies)
        if not session or session.ended:
            return _redirect(settings.home)
        self._sessions.sign_out(session.account)
        try:
            return _redirect(await Provider(settings).sign_out_url(session.id_token) or settings.home)
        except SignInError as error:
            warning = f"{error.cause} It may still remember you, so close the browser."
            return pages.welcome(settings, "", f"{session.ended} {warning}")

    async def _watch(self, socket: WebSocket) -> None:
        """Tell watch.js each second how its session stands. Whatever it sends means that she is at work."""
        await socket.accept()
        session, used = self._sessions.find(socket.cookies), False
        with suppress(WebSocketDisconnect):
            while True:
                self._sessions.review()
                if not session or session.ended:
                    await socket.send_json({"ended": True})
                    await socket.close()
                    return
                if used:
                    session.last_used = time.time()
                paused, left = bool(self._sessions.fault), self._sessions.idle_seconds_left(session)
                await socket.send_json({"started": session.started, "paused": paused, "secondsLeft": left})
                used = False
                with suppress(TimeoutError):
                    used = bool(await asyncio.wait_for(socket.receive_text(), 1))

    def _refuse(self, cause: str, advice: str) -> Response:
        _log.warning("Sign-in failed: %r", f"{cause} {advice}".strip())
        return pages.failed(self._sessions.settings, cause, advice)


def _redirect(url: str) -> Response:
    return RedirectResponse(url, 303, {"Cache-Control": "no-store"})
