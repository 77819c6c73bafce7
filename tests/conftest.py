import os
import shutil
import tempfile

import pytest

import zsdx
from tests.support.browser import STREAMLIT, chromium, open_page, serving
from tests.support.samples import CHEST, ROOT
from zsdx.data.datasets import DataFolder

# The tests, and the programs that they start, must not touch the real library.
_HOME = tempfile.TemporaryDirectory()
os.environ["ZSDX_HOME"] = _HOME.name


@pytest.fixture(scope="session")
def model():
    return zsdx.load()


@pytest.fixture(scope="session")
def chest():
    return zsdx.read_film(CHEST)


@pytest.fixture(scope="session")
def library(model):
    return [model.describe(name, text) for name, text in model.library.items()]


@pytest.fixture(scope="session")
def reading(model, chest, library):
    return model.read([chest], library)[0]


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the labelled films, in ../shared/data")
    return DataFolder.read(folder)


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """The running app's address, its process, and the folder that it keeps the library in."""
    home = tmp_path_factory.mktemp("home")
    with serving(STREAMLIT, ROOT, ZSDX_HOME=str(home)) as running:
        yield (*running, home)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(app, browser):
    """A new browser session, with a library that holds only the built-in diseases."""
    shutil.rmtree(app[2] / "library", ignore_errors=True)
    opened = open_page(browser, app[0])
    yield opened
    crashed = opened.get_by_test_id("stException").count()
    opened.context.close()
    assert not crashed


@pytest.fixture
def loaded(model, monkeypatch):
    """Commands that are run in this process take the session's model, and do not load it again."""
    load = zsdx.load
    monkeypatch.setattr(zsdx, "load", lambda folder=None: load(folder) if folder else model)
