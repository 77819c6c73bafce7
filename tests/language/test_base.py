import pytest

import zsdx
from zsdx.language.base import BaseEncoder


def test_a_changed_tokenizer_is_refused(tmp_path):
    base = BaseEncoder()
    for file in base.find().iterdir():
        (tmp_path / file.name).symlink_to(file)
    assert base.find(tmp_path) == tmp_path
    tokenizer = tmp_path / "tokenizer.json"
    changed = tokenizer.read_text("utf-8").replace('"left"', '"lefx"')
    tokenizer.unlink()
    tokenizer.write_text(changed, "utf-8")
    with pytest.raises(zsdx.ModelError, match=base.revision):
        base.find(tmp_path)
