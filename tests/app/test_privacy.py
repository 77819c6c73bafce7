"""Where patient data goes, and who may see it."""

import io
import os
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.support import forms
from tests.support.browser import STREAMLIT, download, free_port, open_page, score_of, serving, settle, upload
from tests.support.provider import providing
from tests.support.samples import CHEST, ROOT

ZSDX = [sys.executable, "-m", "zsdx", "app", "--no-browser"]
KNOCK = (
    "GET /_stcore/stream HTTP/1.1\r\nHost: {}\r\nOrigin: http://elsewhere.invalid\r\nConnection: Upgrade\r\n"
    "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
)
# Records, and stops, every attempt to reach another computer. Records every file opened for writing.
WATCH = """
import os, sys
log = open(os.environ["WATCH_LOG"], "a", buffering=1)

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[0] if "get" in event else arguments[1]
        if (address[0] if isinstance(address, tuple) else address) not in ("127.0.0.1", "localhost"):
            log.write(f"connect {address}\\n")
            raise OSError("offline")
    elif event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        log.write(f"write {arguments[0]}\\n")

sys.addaudithook(watch)
"""


@pytest.mark.parametrize("command", [[*ZSDX, "--port"], STREAMLIT], ids=["zsdx app", "streamlit run"])
def test_nothing_is_sent_logged_or_written(command, browser, model, tmp_path, capfd):
    (tmp_path / "sitecustomize.py").write_text(WATCH)
    log, secret = tmp_path / "log", "Quillfeather"
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    with serving(command, ROOT, PYTHONPATH=path, WATCH_LOG=str(log), PYTHONDONTWRITEBYTECODE="1") as (
        address,
        _,
    ):
        # A foreign web page that knocks before anyone has opened the app.
        with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as line:
            line.sendall(KNOCK.format(address.removeprefix("http://")).encode())
            assert b" 403 " in line.recv(100)
        page = open_page(browser, address)
        page.get_by_text("Upload frontal").wait_for()
        settle(page)
        started = len(log.read_text())
        # Over the megabyte from which an upload would be spooled to disk.
        film = forms.patient(secret, secret, pixels=forms.bits(8).repeat(2, 0).repeat(2, 1))
        files = {f"{secret}.dcm": film, f"{secret}-cut.dcm": film[:5000]}
        upload(page, [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()])
        expect(score_of(page, "Normal")).to_be_visible()
        assert secret.encode() in download(page, "DICOM for PACS")
        assert secret in PdfReader(io.BytesIO(download(page, "PDF"))).pages[0].extract_text()
        page.context.close()
    assert "connect" not in log.read_text()
    assert log.read_text()[started:] == ""
    assert secret not in "".join(capfd.readouterr())


def settings(provider, port, allowed='["*@ward.test"]'):
    return (
        f'[auth]\nredirect_uri = "http://127.0.0.2:{port}/oauth2callback"\ncookie_secret = "{"s" * 32}"\n'
        f'client_id = "zsdx"\nclient_secret = "x"\n'
        f'server_metadata_url = "{provider}/.well-known/openid-configuration"\n[zsdx]\nallowed = {allowed}\n'
    )


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for another address with 127.0.0.2")
def test_another_address_needs_a_listed_account(browser, tmp_path):
    with providing() as provider:
        file = tmp_path / "sign-in.toml"
        port = free_port()
        file.write_text(settings(provider, port))
        command = [*ZSDX, "--host", "127.0.0.2", "--sign-in", file, "--port"]
        with serving(command, tmp_path, "127.0.0.2", port) as (address, _):
            for account in ("visitor@elsewhere.test", "reader@ward.test"):
                page = open_page(browser, f"{address}/describe")
                expect(page.get_by_role("button", name="Sign in")).to_be_visible()
                expect(page.locator("input[type=file], table")).to_have_count(0)
                page.get_by_role("button", name="Sign in").click()
                page.locator("input[name=email]").fill(account)
                page.keyboard.press("Enter")
                if account.startswith("visitor"):
                    expect(page.get_by_text("not on the list")).to_be_visible()
                    expect(page.locator("input[type=file]")).to_have_count(0)
            upload(page, CHEST)
            expect(score_of(page, "Normal")).to_be_visible()
            page.get_by_role("button", name="Sign out").click()
            expect(page.get_by_text("9RG1")).to_have_count(0)


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for another address with 127.0.0.2")
def test_streamlit_run_on_another_address_shows_nothing(browser):
    command = [
        *STREAMLIT[:-1],
        "--server.address=127.0.0.2",
        "--server.allowedHosts=127.0.0.2",
        "--server.port",
    ]
    with serving(command, ROOT, "127.0.0.2") as (address, _):
        page = open_page(browser, address)
        expect(page.get_by_text("serves this computer only")).to_be_visible()
        expect(page.locator("input[type=file]")).to_have_count(0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "needs --sign-in"),
        ("[auth]", "lacks 'redirect_uri'"),
        (settings("http://localhost", 1, "[]"), "must be a list"),
        (settings("http://localhost", 1).replace("127.0.0.2", "zsdx.invalid"), "must start with https"),
    ],
    ids=["no file", "empty", "nobody", "plain http"],
)
def test_unsafe_serving_is_refused_before_it_starts(content, cause, tmp_path):
    (tmp_path / "a.toml").write_text(content or "")
    option = ["--sign-in", tmp_path / "a.toml"] if content else []
    done = subprocess.run([*ZSDX, "--host", "127.0.0.2", *option], capture_output=True, text=True, timeout=60)
    assert (done.returncode, cause in done.stderr) == (2, True)
