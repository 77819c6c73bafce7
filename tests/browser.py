"""A running app, and Chromium to drive it."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@contextmanager
def serving(command, folder, **environment):
    """Runs `command` with a free port appended, and yields the app's address and process."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    process = subprocess.Popen([*map(str, command), str(port)], cwd=folder, env=os.environ | environment)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if process.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    names = (os.environ.get("ZSDX_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium on PATH or in ZSDX_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])


def open_page(browser, address, width=1366, height=900):
    page = browser.new_context(viewport={"width": width, "height": height}).new_page()
    page.set_default_timeout(60_000)
    page.goto(address)
    return page


def upload(page, files):
    page.locator("input[type=file]").set_input_files(files)


def describe(page, name, words):
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("textbox", name="Description").fill(words)
    page.get_by_role("button", name="Add or update disease").click()


def score_of(page, name):
    """The cell that holds a disease's score."""
    row = page.get_by_role("table", name="Scores").locator(
        "tr", has=page.get_by_role("cell", name=name, exact=True)
    )
    return row.locator("td").nth(1)
