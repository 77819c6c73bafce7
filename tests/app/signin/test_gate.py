"""The gate and a real provider, in front of a small app that records what reaches it."""

import time
from contextlib import suppress
from html import unescape

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from tests.support.provider import METADATA, providing, sign_in_settings
from zsdx.app.signin.gate import SignInGate
from zsdx.app.signin.sessions import Sessions

HOME, STREAM, WATCH = "https://zsdx.test", "wss://zsdx.test/_stcore/stream", "wss://zsdx.test/auth/watch"
ANN, BO = "ann@ward.test", "bo@ward.test"
REQUESTS = [
    ("GET", "/"),
    ("GET", "/media/a.pdf"),
    ("PUT", "/_stcore/upload_file/a/b"),
    ("GET", "/_stcore/metrics"),
]


class Site:
    def __init__(self, provider, file):
        self.provider, self.file = provider, file
        self.clicks, self.closed_tabs = [], []
        self.configure()
        self.start()

    def configure(self, **options):
        self.file.write_text(sign_in_settings(self.provider.url, HOME, **options))

    def start(self):
        async def stream(socket):
            await socket.accept()
            with suppress(WebSocketDisconnect):
                while True:
                    self.clicks.append(await socket.receive_text())
                    await socket.send_text("done")

        async def page(request):
            await request.body()
            return PlainTextResponse("patient")

        routes = [
            WebSocketRoute("/_stcore/stream", stream),
            Route("/{path:path}", page, methods=["GET", "PUT"]),
        ]
        self.sessions = Sessions(self.file, self.closed_tabs.append)
        self.app = Starlette(routes=routes, middleware=[Middleware(SignInGate, self.sessions)])

    def browser(self, cookies=None):
        return TestClient(self.app, HOME, cookies=cookies, follow_redirects=False)

    def callback(self, browser, name, **query):
        """Where the provider sends this browser, once `name` has signed in there."""
        there = httpx2.URL(browser.get("/auth/login", params=query).headers["location"])
        return httpx2.get(there.copy_add_param("email", name)).headers["location"]

    def attempt(self, name):
        browser = self.browser()
        return browser, browser.get(self.callback(browser, name))

    def signed_in(self, name):
        browser, _ = self.attempt(name)
        assert browser.get("/").text == "patient"
        self.sessions.find(browser.cookies).tabs.add(name)
        return browser


@pytest.fixture
def site(provider, tmp_path):
    return Site(provider, tmp_path / "sign-in.toml")


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on by some minutes."""

    def move(minutes):
        now = time.time() + 60 * minutes
        monkeypatch.setattr(time, "time", lambda: now)

    return move


def assert_shut_out(browser, words, status=401):
    for method, path in REQUESTS:
        answer = browser.request(method, path)
        assert answer.status_code == status
        assert words in unescape(answer.text)
    with pytest.raises(WebSocketDisconnect), browser.websocket_connect(STREAM):
        pass


def test_a_stranger_reaches_only_the_sign_in_page_and_the_health_check(site):
    assert_shut_out(site.browser(), "session ends after 30 minutes without use")
    assert_shut_out(site.browser({"zsdx_session": "made-up"}), "Sign in")
    assert site.browser().get("/_stcore/health").status_code == 200


@pytest.mark.parametrize("destination", ["describe?model=a", "/else.test", "@else.test"])
def test_signing_in_leads_back_to_the_page_on_this_site(site, destination):
    browser = site.browser()
    answer = browser.get(site.callback(browser, ANN, next=destination))
    assert answer.headers["location"] == f"{HOME}/{destination}"
    cookie = next(text for text in answer.headers.get_list("set-cookie") if text.startswith("zsdx_session"))
    assert set(cookie.split("; ")[1:]) == {"HttpOnly", "Path=/", "SameSite=lax", "Secure"}
    assert browser.get("/media/a.pdf").headers["cache-control"] == "no-store"


def replacing(old, new):
    return lambda file: file.write_text(file.read_text().replace(old, new))


def make_unreadable(file):
    """Permissions would not stop root."""
    file.unlink()
    file.symlink_to(file)


DAMAGE = {
    "missing bracket": replacing('test"]', 'test"'),
    "empty list": replacing('["*@ward.test"]', "[]"),
    "text for the list": replacing('["*@ward.test"]', '"*@ward.test"'),
    "misspelt table": replacing("[zsdx]", "[zsxd]"),
    "no auth": replacing("[auth]", "[other]"),
    "new address": replacing(HOME, "https://new.test"),
    "emptied": lambda file: file.write_text(""),
    "UTF-16": lambda file: file.write_text(file.read_text(), "utf-16"),
    "deleted": lambda file: file.unlink(),
    "unreadable": make_unreadable,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_closes_the_app_and_loses_nobodys_work(site, damage, caplog):
    ann, halfway = site.signed_in(ANN), site.browser()
    callback = site.callback(halfway, BO)
    damage(site.file)
    assert halfway.get(callback).status_code == site.browser().get("/auth/login").status_code == 503
    for browser in (site.browser(), halfway, ann):
        assert_shut_out(browser, "nobody is let in", 503)
    assert [str(site.file) in message for message in caplog.messages] == [True]

    site.file.unlink(missing_ok=True)
    site.configure()
    assert (ann.get("/").text, site.closed_tabs) == ("patient", [])
    assert_shut_out(halfway, "Sign in")


def test_clicks_in_an_open_tab_are_dropped_while_the_file_is_damaged(site):
    with site.signed_in(ANN).websocket_connect(STREAM) as tab:
        site.file.unlink()
        tab.send_text("save")
        deadline = time.monotonic() + 30
        while not site.sessions.fault and time.monotonic() < deadline:
            time.sleep(0.01)
        site.configure()
        tab.send_text("later")
        tab.receive_text()
    assert site.clicks == ["later"]


ENDINGS = {
    "signed out in every tab": lambda site, ann, wait: ann.post("/auth/logout"),
    "no longer on the list": lambda site, ann, wait: site.configure(allowed=[BO]),
    "after 30 minutes without use": lambda site, ann, wait: wait(30.1),
    "settings were changed": lambda site, ann, wait: replacing("s" * 32, "t" * 32)(site.file),
    "another account signed in": lambda site, ann, wait: ann.get(site.callback(ann, BO)),
}


@pytest.mark.parametrize("reason", ENDINGS)
def test_an_ended_session_stops_its_open_tabs_and_every_copy_of_its_cookie(site, wait, reason):
    ann = site.signed_in(ANN)
    cookies = dict(ann.cookies)
    with ann.websocket_connect(STREAM) as tab:
        tab.send_text("before")
        tab.receive_text()
        ENDINGS[reason](site, ann, wait)
        tab.send_text("after")
        with pytest.raises(WebSocketDisconnect):
            tab.receive_text()
    assert (site.clicks, site.closed_tabs) == (["before"], [ANN])
    site.configure()
    assert_shut_out(site.browser(cookies), reason)
    assert ANN in site.browser(cookies).get("/").text
    site.start()
    assert_shut_out(site.browser(cookies), "restarted")


def test_signing_out_reaches_her_other_computer_and_the_provider_but_no_colleague(site):
    ann, elsewhere, bo = site.signed_in(ANN), site.signed_in(ANN), site.signed_in(BO)
    back = httpx2.get(ann.post("/auth/logout").headers["location"]).headers["location"]
    assert site.provider.last_asked["/logout"]["id_token_hint"] == site.sessions.find(ann.cookies).id_token
    assert ann.get(back).headers["location"] == f"{HOME}/"
    assert_shut_out(elsewhere, f"{ANN} was signed out")
    assert bo.get("/").text == "patient"


def test_signing_out_needs_neither_the_file_nor_the_provider(site):
    ann = site.signed_in(ANN)
    site.file.unlink()
    site.provider.faults[METADATA] = (502, "")
    assert "It may still remember you" in ann.post("/auth/logout").text
    site.configure()
    assert_shut_out(ann, f"{ANN} was signed out")


def test_an_upload_under_way_stops_at_sign_out(site):
    ann = site.signed_in(ANN)

    def film():
        site.sessions.sign_out(site.sessions.find(ann.cookies).account)
        yield b"pixels"

    assert ann.put("/_stcore/upload_file/a/b", content=film()).status_code == 401


def test_signing_in_again_from_a_second_tab_keeps_the_first(site):
    ann = site.signed_in(ANN)
    ann.get(site.callback(ann, ANN))
    assert (ann.get("/").text, site.closed_tabs) == ("patient", [])


def test_only_her_own_use_puts_off_the_idle_time_and_only_for_a_day(site, wait):
    site.configure(idle_minutes=600)
    working, away = site.signed_in(ANN), site.signed_in(BO)
    for _ in range(2):
        wait(590)
        away.get("/")
        with working.websocket_connect(WATCH) as watch:
            assert watch.receive_json()["secondsLeft"] == pytest.approx(600, abs=60)
            watch.send_text("used")
            while watch.receive_json()["secondsLeft"] < 600 * 60:
                pass
    assert_shut_out(away, "after 600 minutes without use")
    assert working.get("/").text == "patient"
    wait(300)
    assert_shut_out(working, "24 hours at most")


def test_another_site_or_host_name_gets_nothing(site):
    ann, foreign = site.signed_in(ANN), {"origin": "https://else.test"}
    assert ann.post("/auth/logout", headers=foreign).status_code == 403
    with pytest.raises(WebSocketDisconnect), ann.websocket_connect(STREAM, headers=foreign):
        pass
    assert "must pass on the Host header" in ann.get("/", headers={"host": "127.0.0.1:8501"}).text
    assert ann.get("/").text == "patient"


@pytest.mark.parametrize(
    ("userinfo", "status"),
    [
        ({"email": ANN, "email_verified": "true"}, 303),
        ({"email": "other@else.test", "email_verified": True}, 403),
        ({"email_verified": True}, 403),
        ({"sub": "someone else", "email": ANN, "email_verified": True}, 403),
        ({}, 403),
    ],
)
def test_userinfo_verifies_only_the_address_that_it_gives(site, userinfo, status):
    site.provider.claims["ann"], site.provider.userinfo["ann"] = {"email": ANN}, userinfo
    assert site.attempt("ann")[1].status_code == status


@pytest.mark.parametrize(
    ("claims", "faults", "words"),
    [
        ({"email": "<b>@else.test", "email_verified": True}, {}, "&lt;b&gt;@else.test is not on the list"),
        ({"email": ANN}, {}, f"does not say whether the address {ANN} is verified"),
        ({"email": ANN}, {"/userinfo": (500, "")}, f"{ANN} could not be checked"),
        ({"exp": 1}, {}, "expired"),
        ({"aud": "another app"}, {}, "proof of identity that is not valid"),
        ({"iss": "https://else.test"}, {}, "proof of identity that is not valid"),
        ({"nonce": "another"}, {}, "proof of identity that is not valid"),
        ({}, {"/token": (401, {"error": "invalid_client"})}, "client_secret"),
        ({}, {"/token": (200, {"access_token": "a", "token_type": "Bearer"})}, "no ID token"),
        ({}, {"/token": (200, "<html>")}, "cannot read"),
        ({}, {"/keys": (503, "")}, "answered with error 503"),
    ],
)
def test_a_failed_sign_in_says_why_on_the_page_and_in_the_log(site, claims, faults, words, caplog):
    site.provider.claims["ann"], site.provider.faults = claims, faults
    browser, answer = site.attempt("ann")
    assert (answer.status_code, browser.get("/").status_code) == (403, 401)
    assert words in answer.text
    assert unescape(words) in caplog.text


def test_a_cancelled_or_borrowed_sign_in_says_so(site):
    browser = site.browser()
    cancelled = browser.get("/oauth2callback?error=access_denied&error_description=Not+assigned").text
    assert "was cancelled" in cancelled
    assert "Not assigned" in cancelled
    assert "too old or was already used" in browser.get(site.callback(site.browser(), ANN)).text
    assert_shut_out(browser, "Sign in")


def test_a_provider_that_is_wrong_or_down_is_named(site):
    site.provider.faults[METADATA] = (200, {"issuer": "https://else.test/{tenantid}/v2.0"})
    assert "must begin with its issuer" in site.browser().get("/auth/login").text
    with providing() as stopped:
        site.file.write_text(sign_in_settings(stopped.url, HOME))
    assert f"{stopped.server_port} cannot be reached" in site.browser().get("/auth/login").text
