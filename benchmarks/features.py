"""Times each feature on the command line and in Python, on a small input and a large one. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops

import zsdx

FILM = Path(str(files("data_store") / "data" / "RG1_UNCR.dcm"))
SHORT = "Hazy patches in both lower lungs. No effusion."
LONG = " ".join(
    f"Hazy patches in both lower lungs for {n} days. There may be {n} nodules in the right upper zone, "
    f"or a cavity. No effusion on day {n}."
    for n in range(30)
)


def command(*arguments):
    start, quiet = time.perf_counter(), dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen([sys.executable, "-m", "zsdx", *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss * 1024 / 1e9:.2f} GB"


def call(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return f"{time.perf_counter() - start:.2f} s"


def row(what, measure, *sizes):
    print(f"| {what} | {' | '.join(map(measure, sizes))} |", flush=True)


def on_the_command_line(root):
    def copies(count):
        folder = root / f"copies{count}"
        if not folder.exists():
            folder.mkdir()
            for number in range(count):
                (folder / f"{number}.dcm").symlink_to(FILM)
        return folder

    def report(count):
        return command("score", copies(count), "--pdf", root / "report.pdf", "--dicom", root / "dicom")

    row("`zsdx --help`; `zsdx score --help`", lambda more: command(*more, "--help"), [], ["score"])
    row("`zsdx score`, 1 and 100 DICOM files of 7 MB", lambda n: command("score", copies(n)), 1, 100)
    row(
        "The same as JSON lines, 100 and 1,000",
        lambda n: command("score", copies(n), "--format", "jsonl"),
        100,
        1000,
    )
    row("With `--pdf` and `--dicom`, 1 and 20", report, 1, 20)


def in_python(root):
    model, film = zsdx.load(), zsdx.read_film(FILM)
    random = np.random.default_rng(0)
    for number in range(500):  # each with its own shadows, or they would count as one example
        shadows = Image.fromarray(random.integers(0, 40, (16, 16), np.uint8)).resize(film.pixels.shape[::-1])
        picture = ImageChops.add(Image.fromarray(film.pixels), shadows)
        picture.save(root / f"{number}.bmp")
    seen, disease = list(model.see_files(root.glob("*.bmp"))), model.describe("A", SHORT)
    readings = model.read(seen, [model.describe(*pair) for pair in model.library.items()])
    row("`describe`, 50 and 4,000 characters", lambda text: call(model.describe, "A", text), SHORT, LONG)
    row(
        "An edit: `describe` and `read`, 1 and 500 seen films",
        lambda n: call(lambda: model.read(seen[:n], [model.describe("A", SHORT)])),
        1,
        500,
    )
    row(
        "`refine` and `read`, 1 and 100 examples of each kind",
        lambda n: call(lambda: model.read(seen[:1], [model.refine(disease, seen[:n], seen[-n:])])),
        1,
        100,
    )
    row(
        "`check`, 20 and 500 seen films",
        lambda n: call(lambda: zsdx.check(model, disease, seen[:n], seen[-n:]).summary(0.9)),
        10,
        250,
    )
    row(
        "`adapt` and `read`, 50 and 500 seen films",
        lambda n: call(lambda: model.adapt("A", seen[:n]).read(seen[:n], [disease])),
        50,
        500,
    )
    row("`pdf_report` of 16 diseases, 1 and 20 films", lambda n: call(zsdx.pdf_report, readings[:n]), 1, 20)


if __name__ == "__main__":
    print("| Feature | Small | Large |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["ZSDX_HOME"] = temporary
        on_the_command_line(Path(temporary))
        in_python(Path(temporary))
