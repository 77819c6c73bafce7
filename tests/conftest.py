from importlib.resources import files
from pathlib import Path

import pytest

import zsdx
from zsdx.learning.datasets import DataFolder

ROOT = Path(__file__).parents[1]
SAMPLES = Path(str(files("data_store") / "data"))
CHEST = SAMPLES / "RG1_UNCR.dcm"
LEG = SAMPLES / "RG3_UNCR.dcm"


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
    return DataFolder(folder)
