"""Times the app in Chromium, from the user's action to the drawn result. Linux only.

python benchmarks/reading_room.py [FILMS]
"""

import re
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support import forms
from tests.support.browser import ZSDX, choose, chromium, go, open_page, serving, settle, upload
from tests.support.samples import CHEST, ROOT

REPEATS = 5


def timed(page, action, words):
    """Seconds until the words are on the page, and a heatmap that was not there before."""
    settle(page)
    page.wait_for_timeout(1500)
    page.evaluate("document.querySelectorAll('.hm image').forEach(image => image.dataset.old = 1)")
    start = time.perf_counter()
    action()
    page.wait_for_function(
        "words => document.querySelector('.hm image:not([data-old])')"
        " && document.body.textContent.includes(words)",
        arg=words,
        polling=20,
    )
    return time.perf_counter() - start


def report(what, seconds):
    print(f"| {what} | {statistics.median(seconds):.2f} s | {max(seconds):.2f} s |", flush=True)


def interact(page, count):
    go(page, "Reading room")
    choose(page, re.compile(r"Film \("), "1. ")
    step = page.get_by_role("button", name="Next")
    report(
        f"A change of film, of {count}",
        [timed(page, step.click, f"ID film{n}") for n in range(1, REPEATS + 1)],
    )
    go(page, "Diseases")
    edits = []
    for days in range(REPEATS + 1):
        page.get_by_role("textbox", name="Description").fill(
            f"{'Masses' if days % 2 else 'Haze'} in both lungs. No effusion. Fever for {days} days."
        )
        edits.append(timed(page, lambda: page.keyboard.press("Control+Enter"), f"{days} daysNot used"))
    report(f"An edit, with {count} films", edits[1:])


def own_films(page, files):
    def until(action, words):
        settle(page)
        start = time.perf_counter()
        action()
        page.get_by_text(words).first.wait_for()
        return [time.perf_counter() - start]

    uploaders = page.locator("input[type=file]")
    go(page, "Examples")
    report("Attaching 20 examples", until(lambda: uploaders.first.set_input_files(files[:20]), "Added to"))
    go(page, "Check")
    until(lambda: uploaders.first.set_input_files(files[20:40]), "with the disease: 20")
    report(
        "A check, from its last 20 films",
        until(lambda: uploaders.last.set_input_files(files[40:60]), "AUROC"),
    )
    go(page, "Model")
    page.get_by_role("textbox", name="The site's name").fill("Site")
    adapt = page.get_by_role("button", name="Adapt to").click
    report(f"Adapting to {len(files)} films", until(adapt, re.compile("In use.*adapted")))


def main(count):
    with tempfile.TemporaryDirectory() as folder, chromium() as browser, ExitStack() as running:
        print("| Action | Median | Slowest |\n|---|---|---|")
        launched = time.perf_counter()
        address, process = running.enter_context(
            serving([*ZSDX, "app", "--no-browser", "--port"], ROOT, ZSDX_HOME=folder)
        )
        open_page(browser, address).get_by_text("Try an example film").wait_for()
        report("From launch to the first page", [time.perf_counter() - launched])
        browser.contexts[0].pages[0].wait_for_timeout(8000)  # the model loads behind it
        browser.contexts[0].close()
        uploads = []
        for _ in range(REPEATS + 1):
            page = open_page(browser, address)
            page.get_by_text("Upload frontal").wait_for()
            uploads.append(timed(page, lambda page=page: upload(page, CHEST), "Best fit"))
            page.context.close()
        report("The first upload after launch (7 MB DICOM)", uploads[:1])
        report("An upload (7 MB DICOM)", uploads[1:])
        files = [Path(folder) / f"{n:04}.dcm" for n in range(count)]
        for n, file in enumerate(files):
            file.write_bytes(forms.dicom(forms.bits(12)[n % 20 :, n % 25 :], PatientID=f"film{n}"))
        page = open_page(browser, address)
        page.set_default_timeout(1_800_000)
        page.get_by_text("Upload frontal").wait_for()
        report(
            f"{count} films of 1.8 MB, uploaded and read",
            [timed(page, lambda: upload(page, files), f"Worklist: {count} films")],
        )
        interact(page, count)
        own_films(page, files)
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak, now = (
            int(re.search(rf"{name}:\s+(\d+)", status)[1]) * 1024 / 1e9 for name in ("VmHWM", "VmRSS")
        )
        print(f"\nThe server's memory: {peak:.2f} GB at its peak, and {now:.2f} GB at the end.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
