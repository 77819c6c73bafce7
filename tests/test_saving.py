import errno
import os
import re
import stat

import pytest

from zsdx.errors import WriteError
from zsdx.saving import write_together, write_whole


def fills_the_disk():
    yield b"half"
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_failed_write_names_the_file_and_leaves_the_earlier_ones(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    write_together({first: b"1", second: b"2"})
    with pytest.raises(WriteError, match=re.escape(f"{second} cannot be written: No space left")):
        write_together({first: b"new", second: fills_the_disk()})
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"first": b"1", "second": b"2"}


def test_a_file_has_its_name_only_once_it_is_whole(tmp_path):
    def content():
        yield b"start"
        assert [path.name[0] for path in tmp_path.iterdir()] == ["."]
        yield b" end"

    write_whole(tmp_path / ("n" * 255), content())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"start end"]


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (report := tmp_path / "report").touch(0o600)
    (link := tmp_path / "latest").symlink_to(report)
    write_whole(link, b"new")
    assert (link.is_symlink(), report.read_bytes(), stat.S_IMODE(report.stat().st_mode)) == (
        True,
        b"new",
        0o600,
    )


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(WriteError, match="not an ordinary file"):
        write_whole(pipe, b"new")
    assert pipe.is_fifo()
