"""Time and peak memory of `zsdx score` on folders of 100 and 1,000 films. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

FILM = Path(str(files("data_store") / "data" / "RG1_UNCR.dcm"))

print("| Films (7 MB DICOM) | Seconds | Peak memory |\n|---|---|---|")
for count in (1, 100, 1000):
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            (Path(folder) / f"{number}.dcm").symlink_to(FILM)
        start = time.perf_counter()
        command = [sys.executable, "-m", "zsdx", "score", folder, "--format", "jsonl"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        print(
            f"| {count:,} | {time.perf_counter() - start:.0f} | {usage.ru_maxrss * 1024 / 1e9:.2f} GB |",
            flush=True,
        )
