import json
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, open_page, score_of, serving
from tests.support.samples import CHEST, ROOT


@pytest.mark.skipif(
    sys.platform == "win32" or not (ROOT / ".git").exists(), reason="needs a POSIX git checkout"
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_scores_and_serves(source, tmp_path, reading, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        copy = shutil.copytree(
            ROOT, tmp_path / "copy", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build")
        )
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", tmp_path, copy], check=True, capture_output=True
        )
        [target] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    programs = tmp_path / "env" / "bin"
    subprocess.run([programs / "pip", "install", "--quiet", "--no-deps", target], check=True, cwd=tmp_path)
    # The dependencies are borrowed, since torch is gigabytes. This does not bring the checkout in.
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        [programs / "python", "-c", "import zsdx; print(zsdx.__file__)"], cwd=tmp_path, text=True
    )
    assert where.startswith(str(packages))
    line = subprocess.check_output([programs / "zsdx", "score", CHEST, "--format", "jsonl"], cwd=tmp_path)
    assert json.loads(line)["scores"] == pytest.approx(reading.scores, abs=1e-4)
    with (
        serving([programs / "zsdx", "app", "--no-browser", "--port"], tmp_path) as (address, _),
        chromium() as browser,
    ):
        page = open_page(browser, address)
        page.get_by_role("button", name="Try an example film").click()
        expect(score_of(page, "COVID-19")).to_have_text(f"{reading.scores['COVID-19']:.2f}")
