from pathlib import Path

import numpy as np
import pytest

from zsdx.data import targets
from zsdx.data.datasets import Record
from zsdx.data.painting import paint
from zsdx.data.sign_table import DEFAULT_TABLE, SignTable
from zsdx.errors import DataError

TABLE = SignTable.read()


def edited(tmp_path, old, new):
    (tmp_path / "signs.toml").write_text(DEFAULT_TABLE.read_text().replace(old, new))
    return SignTable.read(tmp_path / "signs.toml")


def likely(table, *labels, rsna="", drained=False):
    record = Record(Path(), "1", "train", frozenset(labels), rsna_class=rsna)
    target, _ = targets.sign_targets(table, record, 0, drained)
    return {
        name: round(float(p), 2) for name, p in zip(table.vocabulary.names, target, strict=True) if p > 0.1
    }


def test_the_shipped_model_has_the_tables_signs(model):
    assert model.vocabulary == TABLE.vocabulary


def test_labels_become_targets():
    assert likely(TABLE, "No Finding") == {}
    assert likely(TABLE, "Effusion") == {
        "any abnormality": 1,
        "lung opacity": 0.4,
        "atelectasis": 0.25,
        "pleural effusion": 1,
    }
    assert likely(TABLE, "Emphysema", drained=True) == {"any abnormality": 1, "gas in the chest wall": 1}
    assert likely(TABLE, "Mass", rsna="Normal") == {"any abnormality": 0.2, "lung opacity": 0.32, "mass": 0.4}


def test_a_newly_mapped_sign_is_taught_by_its_name(tmp_path):
    assert "wide mediastinum" not in likely(TABLE, "Wide_Mediastinum")
    table = edited(tmp_path, "mapped = false", "mapped = true")
    assert likely(table, "Wide_Mediastinum") == {"any abnormality": 1, "wide mediastinum": 1}


def test_the_table_says_which_signs_are_painted():
    random, lungs = np.random.default_rng(0), np.zeros((2, 64, 64), np.float32)
    lungs[0, 10:54, 8:28] = lungs[1, 10:54, 36:56] = 1
    square = (200 - 150 * lungs.max(axis=0)).astype(np.uint8)
    painted = {name for _ in range(100) for name in paint(random, square, lungs).shown}
    assert painted == {row.name for row in TABLE.rows if row.painted}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('lies = "pleura"', 'lies = "plura"', "`lies` of pleural effusion must be one of"),
        ("painted =", "paint =", "paint"),
        ('name = "mass"', 'name = "nodule"', "nodule is listed twice"),
        ('name = "any abnormality"', 'name = "any"', "first sign must be any abnormality"),
    ],
)
def test_a_faulty_table_names_the_cause(old, new, cause, tmp_path):
    with pytest.raises(DataError, match=cause):
        edited(tmp_path, old, new)
