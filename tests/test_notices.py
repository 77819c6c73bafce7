import json
import pickle
from dataclasses import replace

from zsdx.notices import Notice, NoticeKind


def test_a_notice_is_its_text_and_keeps_its_kind_between_processes():
    notice = pickle.loads(pickle.dumps(Notice(NoticeKind.CHILD, "A child.")))
    assert (notice, notice.kind, json.dumps(notice)) == ("A child.", NoticeKind.CHILD, '"A child."')


def test_a_reading_gives_the_files_notices_and_then_its_own(model, chest):
    notices = (Notice(NoticeKind.HEADER, "From the header."),)
    [reading] = model.read([replace(chest, pixels=255 - chest.pixels, age=4, notices=notices)], [])
    assert [note.kind for note in reading.notes] == [NoticeKind.HEADER, NoticeKind.CHILD, NoticeKind.INVERTED]
