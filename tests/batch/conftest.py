import pytest

from tests.batch.films import small_film


@pytest.fixture
def films(tmp_path, loaded):
    """A folder of three small DICOM films."""
    (folder := tmp_path / "films").mkdir()
    for number, name in enumerate("abc"):
        (folder / name).write_bytes(small_film(number))
    return folder
