"""The command line, a running app, and Chromium to drive it."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

STREAMLIT = [
    sys.executable,
    *["-m", "streamlit", "run", "streamlit_app.py", "--server.headless=true", "--server.port"],
]
ZSDX = [sys.executable, "-m", "zsdx"]
# How long a person holds the mouse's button down. The page has time to change under it.
PRESS_MS = 100
expect.set_options(timeout=90_000)


def run(*arguments, **environment):
    command = [*ZSDX, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, folder, host="127.0.0.1", port=None, **environment):
    """Runs `command` with a free port appended, and yields the app's address and process."""
    port = port or free_port()
    process = subprocess.Popen([*map(str, command), str(port)], cwd=folder, env=os.environ | environment)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if process.poll() is not None or not probe.connect_ex((host, port)):
                    break
            time.sleep(0.1)
        yield f"http://{host}:{port}", process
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
    page.set_default_timeout(90_000)
    page.goto(address)
    return page


def named(files):
    """Files for `upload`, from their contents by name."""
    return [{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()]


def upload(page, files):
    page.locator("input[type=file]").set_input_files(files)


def settle(page):
    """Waits until the page has been redrawn."""
    page.wait_for_timeout(400)
    page.wait_for_selector('[data-test-script-state="notRunning"]')


def press(target, **options):
    """Clicks as a person does, and does not wait for the result."""
    target.click(delay=PRESS_MS, **options)


def double_press(target):
    """Two presses on one spot, whatever lies there by the second."""
    target.hover()
    for count in (1, 2):
        target.page.mouse.down(click_count=count)
        target.page.wait_for_timeout(PRESS_MS)
        target.page.mouse.up(click_count=count)
        target.page.wait_for_timeout(PRESS_MS)


def go(page, title):
    press(page.get_by_role("link", name=title, exact=True))
    settle(page)


def click(page, label):
    press(page.get_by_role("button", name=label, exact=True))
    settle(page)


def double_click(page, label):
    double_press(page.get_by_role("button", name=label, exact=True))
    settle(page)


def expand(page, title):
    """Opens an expander, and waits until its content has stopped moving under the mouse."""
    press(page.get_by_text(title))
    page.wait_for_function("!document.getAnimations().some(each => each.effect.target.matches('details'))")


def choose(page, label, option):
    press(page.get_by_role("combobox", name=label))
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def write(page, name, words):
    page.get_by_role("textbox", name="Name").fill(name)
    page.get_by_role("textbox", name="Description").fill(words)


def download_named(page, label):
    """The file's name and its content."""
    with page.expect_download() as started:
        press(page.get_by_role("button", name=label))
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def download(page, label):
    return download_named(page, label)[1]


def plot(page, key, expression):
    """A JavaScript expression of `plot`, the Plotly figure with this key."""
    settle(page)
    figure = page.locator(f".st-key-{key} .js-plotly-plot")
    figure.locator(".main-svg").first.wait_for()
    return figure.evaluate(f"plot => {expression}")


def score_of(page, name):
    """The cell that holds a disease's score."""
    row = page.get_by_role("table", name="Scores").locator(
        "tr", has=page.get_by_role("cell", name=name, exact=True)
    )
    return row.locator("td").nth(1)
