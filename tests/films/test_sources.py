"""Which files a folder or an archive gives."""

import io
import os
import zipfile

from zsdx.films.sources import in_paths, in_upload


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(root, *paths):
    return [os.path.relpath(source.name, root) for source in in_paths([root / path for path in paths])]


def test_links_are_followed_but_into_no_folder_twice(tmp_path):
    touch(tmp_path, "a/film", "b/film", "outside")
    for link, target in (("a/link", "b"), ("a/other", "b"), ("b/link", "a"), ("a/up", ".")):
        (tmp_path / link).symlink_to(tmp_path / target)
    assert found(tmp_path, "a") == ["a/film", "a/link/film"]
    assert found(tmp_path, "b", "a", "a/film") == ["b/film", "b/link/film"]


def test_a_list_that_repeats_a_file_gets_a_result_for_each_mention(tmp_path):
    touch(tmp_path, "film")
    assert found(tmp_path, "film", "film") == ["film", "film"]


def test_whatever_cannot_be_opened_is_refused_by_name(tmp_path, monkeypatch):
    (tmp_path / "dangling").symlink_to("nowhere")
    (tmp_path / "itself").symlink_to("itself")
    (tmp_path / "locked").mkdir()
    os.mkfifo(tmp_path / "pipe")
    listdir = os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listdir(path / "x" if path.name == "locked" else path))
    reasons = [source.attempt().reason for source in in_paths([tmp_path])]
    causes = ["No such file", "symbolic links", "folder cannot be opened", "a pipe"]
    assert [cause in reason for cause, reason in zip(causes, reasons, strict=True)] == [True] * 4


def test_only_housekeeping_files_are_passed_over_and_not_folders_of_their_names(tmp_path):
    films = ["DicomDir/IM2", "IM1", "Thumbs.db/IM3"]
    strays = ["DicomDir/DICOMDIR", ".DS_Store", "._IM1", "__MACOSX/IM1", ".zsdx-0.partial"]
    touch(tmp_path, *films, *strays)
    assert found(tmp_path, ".") == films
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in (*films, *strays):
            archive.writestr(name, "")
    assert [source.name for source in in_upload("cd", packed.getvalue())] == [f"cd/{name}" for name in films]
    assert [source.name for name in (*films, *strays) for source in in_upload(name, b"")] == films
