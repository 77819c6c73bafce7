"""Sign-in with the real app, in Chromium, over HTTPS."""

import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    STREAMLIT,
    ZSDX,
    download,
    free_port,
    press,
    score_of,
    serving,
    settle,
    upload,
)
from tests.support.programs import need
from tests.support.provider import sign_in_settings
from tests.support.samples import CHEST, ROOT

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="stands in for another address with 127.0.0.2"
)
APP = [*ZSDX, "app", "--no-browser"]
ANN, PATIENT = "ann@ward.test", "9RG1"


@pytest.fixture
def tls(tmp_path):
    need("openssl", "openssl")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = ["req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=zsdx"]
    subprocess.run(
        ["openssl", *request, "-out", certificate, "-keyout", key],
        check=True,
        capture_output=True,
    )
    return certificate, key


@pytest.fixture
def proxy(tmp_path, tls):
    """nginx with the manual's configuration. Gives its address, and the port where it expects the app."""
    need("nginx", "nginx-light")
    public, private = free_port(), free_port()
    server = Path(__file__).with_name("nginx.conf").read_text()
    server = server.replace(":8501", f":{private}").replace("listen 443", f"listen 127.0.0.2:{public}")
    server = server.replace("/etc/zsdx", str(tmp_path))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    spools = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f" http {{ access_log off; {spools} {server} }}"
    )
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        yield f"https://127.0.0.2:{public}", private
        nginx.terminate()


@pytest.fixture
def context(browser):
    with browser.new_context(ignore_https_errors=True, viewport={"width": 1366, "height": 900}) as opened:
        opened.set_default_timeout(120_000)  # the first page waits for the model
        yield opened


def tab(context, address):
    page = context.new_page()
    page.goto(address)
    return page


def sign_in(page, name):
    press(page.get_by_role("button", name="Sign in"))
    page.locator("input[name=email]").fill(name)
    page.keyboard.press("Enter")


def expect_shut_out(page, words):
    expect(page.get_by_role("alert").filter(has_text=words)).to_be_visible()
    expect(page.locator("#root")).to_have_count(0)


def test_behind_nginx_a_session_ends_in_every_tab(context, provider, proxy, tmp_path):
    (home, port), file = proxy, tmp_path / "sign-in.toml"
    file.write_text(sign_in_settings(provider.url, home))
    with serving([*APP, "--sign-in", file, "--port"], tmp_path, port=port):
        first = tab(context, f"{home}/describe")
        sign_in(first, "visitor@else.test")
        expect_shut_out(first, "visitor@else.test is not on the list")
        first.goto(f"{home}/describe")
        sign_in(first, ANN)
        expect(first.get_by_text(ANN)).to_be_visible()
        expect(first).to_have_url(f"{home}/describe")

        second = tab(context, home)
        upload(second, CHEST)
        expect(score_of(second, "Normal")).to_be_visible(timeout=120_000)
        patient = second.get_by_text(PATIENT).first
        settle(second)

        # A slip in the file hides the patient and admits nobody. Mending it brings her back.
        file.write_text(file.read_text().replace('test"]', 'test"'))
        expect(second.get_by_text("closed for now")).to_be_visible()
        expect(patient).to_be_hidden()
        assert httpx2.get(home, verify=False).status_code == 503
        file.write_text(sign_in_settings(provider.url, home))
        expect(patient).to_be_visible()

        assert download(second, "PDF").startswith(b"%PDF")
        cookies = {cookie["name"]: cookie["value"] for cookie in context.cookies()}
        assert httpx2.get(home, verify=False, cookies=cookies).status_code == 200

        press(first.get_by_role("button", name="Sign out"))
        for page in (second, first):
            expect_shut_out(page, f"{ANN} was signed out")
        assert "id_token_hint" in provider.last_asked["/logout"]
        assert httpx2.get(home, verify=False, cookies=cookies).status_code == 401
        first.go_back()
        expect_shut_out(first, f"{ANN} was signed out")

        # The next person at this computer must say who he is, and finds nothing of hers.
        sign_in(second, "bo@ward.test")
        expect(second.get_by_text("bo@ward.test")).to_be_visible()
        assert provider.last_asked["/authorize"]["prompt"] == "login"
        expect(patient).to_have_count(0)

        file.write_text(sign_in_settings(provider.url, home, allowed=[ANN]))
        expect_shut_out(second, "bo@ward.test was signed out because the account is no longer on the list")


# Streamlit serves its pictures and files at addresses that belong to no session.
WITH_MEDIA = """
import streamlit as st
from zsdx import cli
from zsdx.app import server

server.main = lambda: st.download_button("Report", lambda: b"patient", "report.txt", on_click="ignore")
cli.main()
"""


def test_a_downloads_address_dies_with_the_session(context, provider, tmp_path):
    port, file = free_port(), tmp_path / "sign-in.toml"
    file.write_text(sign_in_settings(provider.url, f"http://127.0.0.1:{port}"))
    command = [sys.executable, "-c", WITH_MEDIA, "app", "--no-browser", "--sign-in", file, "--port"]
    with serving(command, tmp_path, port=port) as (home, _):
        page = tab(context, home)
        sign_in(page, ANN)
        page.get_by_role("button", name="Report").wait_for()
        settle(page)  # a rerun would replace the file that the button is about to ask for
        with page.expect_download() as started:
            press(page.get_by_role("button", name="Report"))
        report = started.value.url
        assert context.request.get(report).body() == b"patient"
        assert httpx2.get(report).status_code == 401
        press(page.get_by_role("button", name="Sign out"))
        expect_shut_out(page, f"{ANN} was signed out")
        assert context.request.get(report).status == 401
        sign_in(page, "bo@ward.test")
        expect(page.get_by_text("bo@ward.test")).to_be_visible()
        assert context.request.get(report).status == 404


def test_with_its_own_https_a_restart_and_idleness_end_the_session(context, provider, tls, tmp_path):
    port, file = free_port(), tmp_path / "sign-in.toml"
    home = f"https://127.0.0.2:{port}/xray"
    file.write_text(sign_in_settings(provider.url, home))
    command = [*APP, "--host", "127.0.0.2", "--sign-in", file, "--tls", *tls, "--port"]
    with serving(command, tmp_path, "127.0.0.2", port):
        page = tab(context, home)
        with page.expect_websocket(lambda socket: socket.url.endswith("/xray/auth/watch")):
            sign_in(page, ANN)
        expect(page.get_by_text("Ends after 30 minutes without use")).to_be_visible()
    expect(page.get_by_text("Patients are hidden")).to_be_visible()
    expect(page.get_by_text(ANN)).to_be_hidden()

    with serving(command, tmp_path, "127.0.0.2", port):
        expect_shut_out(page, "zsdx was restarted")
        sign_in(page, ANN)
        expect(page.get_by_text(ANN)).to_be_visible()
        file.write_text(sign_in_settings(provider.url, home, idle_minutes=1.05))
        expect(page.get_by_text("You will be signed out in")).to_be_visible()
        page.mouse.move(600, 400)
        expect(page.get_by_text("You will be signed out in")).to_be_hidden()
        file.write_text(sign_in_settings(provider.url, home, idle_minutes=0.05))
        expect_shut_out(page, f"{ANN} was signed out after 0.05 minutes without use")


@pytest.mark.parametrize(
    ("host", "secrets", "words"),
    [("127.0.0.2", "", "serves this computer only"), ("127.0.0.1", "[zsdx]", "has sign-in settings")],
)
def test_streamlit_run_serves_nobody_where_sign_in_is_called_for(host, secrets, words, tmp_path):
    (tmp_path / "secrets.toml").write_text(secrets)
    options = [f"--server.address={host}", f"--secrets.files={tmp_path / 'secrets.toml'}"]
    with serving([*STREAMLIT[:-1], *options, "--server.port"], ROOT, host) as (address, _):
        answer = httpx2.get(address, timeout=60)
    assert answer.status_code == 403
    assert words in answer.text
