import pytest

from zsdx.data.datasets import Box, DataFolder
from zsdx.errors import DataError


def test_a_label_table_opens_as_a_spreadsheet_saved_it(tmp_path):
    (tmp_path / "films.csv").write_bytes(
        "\ufeffOur films;;;\r\n\r\nFILE ;Patient;Split;Labels\r\n"
        "a\\1.png;Ö;Train;pleural thickening, MASS\r\n;;;\r\n2.png;2;train;covid-19\r\n".encode()
    )
    (tmp_path / "boxes.csv").write_text("File;Label;X;Y;W;H\na/1.png;mass;0,1;0,2;0,3;0,4")
    [record] = DataFolder.read(tmp_path).to_fit("train")
    assert (record.path, record.labels) == (tmp_path / "a" / "1.png", {"Pleural_Thickening", "Mass"})
    assert record.boxes == (Box("Mass", 0.1, 0.2, 0.3, 0.4),)
    (tmp_path / "boxes.csv").write_text("file,label,x,y,w,h\na/1.png,Mass,100,200,30,40")
    with pytest.raises(DataError, match="must be fractions"):
        DataFolder.read(tmp_path)
