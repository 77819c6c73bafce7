"""Where the project and its sample films are."""

from importlib.resources import files
from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLES = Path(str(files("data_store") / "data"))
CHEST = SAMPLES / "RG1_UNCR.dcm"
LEG = SAMPLES / "RG3_UNCR.dcm"
