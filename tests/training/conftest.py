import csv

import pytest
from PIL import Image, ImageDraw


@pytest.fixture
def folder(tmp_path, chest):
    """A data folder of one film, whose copies are labelled in two ways."""
    root = tmp_path / "data"
    root.mkdir()
    Image.fromarray(chest.pixels).resize((200, 212)).save(root / "film.png")
    mask = Image.new("L", (200, 212))
    for left in (25, 110):
        ImageDraw.Draw(mask).ellipse((left, 20, left + 65, 160), 255)
    mask.save(root / "mask.png")
    rows = [("film.png", "anatomy", "No Finding", "mask.png"), ("film.png", "gate-train", "", "")]
    rows += [("film.png", split, label, "") for split in ("train", "val") for label in ("No Finding", "Mass")]
    # These files do not exist, so training fails if it ever opens one.
    rows += [
        ("held-out.png", split, label, "")
        for split in ("train", "val")
        for label in ("COVID-19", "Mass|Tuberculosis")
    ]
    with (root / "films.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("patient", "file", "split", "labels", "lung_mask"), *((i, *row) for i, row in enumerate(rows))]
        )
    (root / "boxes.csv").write_text("file,label,x,y,w,h\nfilm.png,Mass,0.2,0.3,0.2,0.2\n")
    return root


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for name in ("train._BATCH", "train._GPU_BATCH", "survey._BATCH"):
        monkeypatch.setattr(f"zsdx.training.{name}", 4)
