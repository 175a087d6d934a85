"""Each file in the notes folder is used, or else named with a reason."""

import errno
import logging
import os
import sys
from pathlib import Path

import pytest

from bridge.knowledge.index import Index
from tests.harness import write

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs the file names of Linux")


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


@pytest.fixture
def index(notes, tmp_path, cleanup):
    index = Index(notes, lambda: tmp_path / "index", logging.getLogger())
    cleanup.callback(index.close)
    return index


def found(index, question="lava"):
    return [passage.file for passage in index.search(question)]


@pytest.mark.parametrize(
    "name", ["ルール\u3000一覧.md", "our\xa0rules.txt", "🧑\u200d🌾.md", "🫩.md", "a\u3000b/c.md"]
)
def test_any_name_will_do(notes, index, name):
    write(notes / name, "No lava.")

    assert found(index) == [name]


@linux_only
def test_a_name_that_cannot_be_shown_is_escaped(notes, index):
    write(notes / os.fsdecode(b"\xef\n.md"), "No lava.")
    write(notes / os.fsdecode(b"\xf0\n.md"), "No lava.")

    assert sorted(found(index)) == [r"\udcef\n.md", r"\udcf0\n.md"]


@pytest.mark.parametrize(
    "data",
    [
        *("No lava.".encode(form) for form in ("utf-16", "utf-16-le", "utf-16-be", "utf-32-le")),
        "Лава".encode("utf-16-le"),
        "Лава: lava".encode("cp1251"),
        "溶岩 lava".encode("shift_jis"),
        b"PK\x03\x04\x14\x00 lava",
        b"lava " * 1000 + bytes(100),
    ],
    ids=range(9),
)
def test_what_is_not_utf8_text_is_refused_by_name_once(notes, index, caplog, data):
    write(notes / "a.txt", "Lava is fine.")
    index.update()
    write(notes / "a.txt", data)

    assert found(index) == found(index) == index.first(1) == []
    assert caplog.text.count("a.txt is left out: the file is not UTF-8 text.") == 1
    assert "Notepad, choose File > Save as, set Encoding to UTF-8, and click Save." in caplog.text


@pytest.mark.parametrize("space", ["\xa0", "\u3000"])
def test_a_heading_may_have_any_space(notes, index, space):
    write(notes / "a.md", f"##{space}Rules\nNo lava.")

    assert [passage.source for passage in index.search("lava")] == ["a.md (Rules)"]


def test_a_stray_control_code_costs_no_note(notes, index):
    write(notes / "a.txt", "\ufeff\x1b[1mNo lava\x1b[0m, as pas\x02ted.\r\n\x0c\x1a")

    assert found(index) == ["a.txt"]


@pytest.mark.parametrize(
    ("name", "reason", "is_warned"),
    [
        ("rules.docx", "only .md and .txt", True),
        ("rules", "only .md and .txt", True),
        (".rules.md", "starts with a dot", True),
        ("map.PNG", "only .md and .txt", False),
        ("rules.md~", "only .md and .txt", False),
        ("._rules.md", "starts with a dot", False),
        (".git/rules.md", "starts with a dot", False),
    ],
)
def test_any_other_file_is_listed_and_a_likely_note_is_warned_of(
    notes, index, caplog, name, reason, is_warned
):
    write(notes / name, "No lava.")

    assert found(index) == []
    assert reason in index.left_out[name.partition("/")[0]].reason
    assert (f"{name} is left out" in caplog.text) == is_warned


@linux_only
def test_links_and_pipes_that_cannot_be_read_are_named(notes, index):
    (notes / "gone.md").symlink_to("nowhere")
    (notes / "circle").symlink_to(notes)
    os.mkfifo(notes / "pipe.txt")

    index.update()

    assert sorted(index.left_out) == ["circle", "gone.md", "pipe.txt"]


@pytest.mark.parametrize(
    ("owner", "function", "name"), [(Path, "read_text", "a.md"), (os, "scandir", ".")]
)
def test_what_was_unreadable_once_is_read_at_the_next_question(
    notes, index, monkeypatch, caplog, owner, function, name
):
    def fail(*_arguments):
        raise OSError(errno.EIO, "Input/output error")

    write(notes / "a.md", "No lava.")
    with monkeypatch.context() as patch:
        patch.setattr(owner, function, fail)
        assert found(index) == found(index) == []
    assert caplog.text.count(f"{name} is left out: Input/output error") == 1

    assert found(index) == ["a.md"]
    assert index.left_out == {}
