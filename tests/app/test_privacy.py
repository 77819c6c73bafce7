"""Where patient data goes."""

import io
import os
import socket
import sys

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.support import forms
from tests.support.browser import STREAMLIT, download, open_page, score_of, serving, settle, upload
from tests.support.samples import ROOT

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
