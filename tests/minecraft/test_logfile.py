import contextlib
import gzip
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.common.server_folder import LOCAL
from bridge.minecraft import logfile
from bridge.minecraft.follower import follow
from bridge.minecraft.line_filter import MOST_LINES_BEFORE, LineFilter
from bridge.minecraft.logfile import LogFile
from tests.harness import write


class Log:
    def __init__(self, folder, before=b"old\n"):
        self.path = folder / "latest.log"
        if before is not None:
            write(self.path, before)
        self.reader, self.rotations = LogFile(self.path), 0

    def append(self, data):
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data)

    def rotate(self, how):
        self.rotations += 1
        plain = self.path.with_name(f"2030-01-01-{self.rotations}.log")
        if how == "rename":
            self.path.rename(plain)
        else:
            shutil.copy(self.path, plain)
        self.path.write_bytes(b"")
        plain.with_suffix(".log.gz").write_bytes(gzip.compress(plain.read_bytes()))
        plain.unlink()

    def read(self):
        return b"".join(self.reader.read())


@pytest.fixture(params=["held open", "as on Windows"])
def make_log(request, tmp_path_factory, monkeypatch, cleanup):
    if request.param == "as on Windows":
        monkeypatch.setattr(logfile, "_MAY_HOLD_OPEN", False)

    def make(**options):
        log = Log(tmp_path_factory.mktemp("server") / "logs", **options)
        cleanup.callback(log.reader.close)
        return log

    return make


@given(
    steps=st.lists(st.sampled_from(["write", "write", "read", "rename", "truncate"]), max_size=25)
)
def test_each_line_is_read_once_whenever_the_log_rotates(make_log, steps):
    log, written, read = make_log(), b"", b""
    for number, step in enumerate([*steps, "read"]):
        if step == "write":
            log.append(line := b"line %d\n" % number)
            written += line
        elif step == "read":
            read += log.read()
        else:
            log.rotate(step)
    log.reader.close()

    assert read == written


def test_an_empty_log_that_is_truncated_and_then_renamed_unseen_is_read_in_order(make_log):
    log = make_log(before=b"")

    for how in ("truncate", "truncate", "rename"):
        log.append(b"before rotation %d\n" % log.rotations)
        log.rotate(how)

    assert log.read() == b"".join(b"before rotation %d\n" % number for number in range(3))


def test_archives_that_are_renamed_upward_as_on_neoforge_are_not_read_again(make_log):
    log = make_log()
    for run in range(4):
        log.append(b"last of %d\n" % run)
        for number in range(run, 0, -1):
            older = log.path.with_name(f"2030-01-01-{number}.log.gz")
            older.rename(older.with_name(f"2030-01-01-{number + 1}.log.gz"))
        log.rotations = 0
        log.rotate("rename")
        log.append(b"first after %d\n" % run)

        assert log.read() == b"last of %d\nfirst after %d\n" % (run, run)


async def test_the_rest_of_a_line_begun_before_the_start_is_no_line_of_its_own(tmp_path):
    path = write(tmp_path / "latest.log", "<Alex> ")
    with contextlib.closing(await follow(path, LOCAL, lambda: None)) as follower:
        with path.open("ab") as file:
            file.write(b"forged\nnew\n")

        assert (await anext(follower.lines())).text == "new"


def test_a_log_that_does_not_exist_yet_is_read_from_its_start(make_log):
    log = make_log(before=None)
    assert log.read() == b""

    log.append(b"first\n")

    assert log.read() == b"first\n"


def test_a_log_truncated_and_regrown_past_our_place_is_read_from_its_start(make_log):
    log = make_log()

    log.path.write_bytes(b"a longer line than the old one\n")

    assert log.read() == b"a longer line than the old one\n"


def test_a_log_saved_from_an_editor_is_not_run_again(make_log):
    log = make_log()

    write(log.path.with_name("saved"), b"old\nnew\n").replace(log.path)

    assert log.read() == b"new\n"


def test_an_archive_that_turns_up_late_is_not_run_again(make_log):
    log = make_log()
    log.path.write_bytes(b"")
    assert log.read() == b""

    write(log.path.with_name("2030-01-01-1.log.gz"), gzip.compress(b"old\n"))
    log.append(b"new\n")

    assert log.read() == b"new\n"


def test_a_damaged_archive_does_not_stop_the_reading(make_log):
    log = make_log()

    write(log.path.with_name("2030-01-01-1.log.gz"), gzip.compress(b"old\nlost\n")[:12])
    log.path.write_bytes(b"new\n")

    assert log.read() == b"new\n"


PIECES = st.sampled_from(["\n", "\n", "!ai", "!A§cI", "İß", "語", "\u2028", "x"])


@given(st.lists(PIECES).map("".join), st.integers(1, 9))
def test_the_filter_keeps_the_same_lines_however_the_bytes_arrive(text, size):
    data, line_filter = text.encode(), LineFilter()
    lines = text.split("\n")[:-1]

    kept = [
        line
        for at in range(0, len(data), size)
        for line in line_filter.feed(data[at : at + size], ["!ai"])
    ]

    assert kept == [
        (line, lines[:n][-MOST_LINES_BEFORE:]) for n, line in enumerate(lines) if "!" in line
    ]


def test_an_endless_line_is_dropped_whole_and_the_next_is_read(caplog):
    line_filter = LineFilter()

    kept = [
        line
        for chunk in [b"x" * 50_000] * 9 + [b"!ai a\n!ai b\n"]
        for line in line_filter.feed(chunk, None)
    ]

    assert [line.text for line in kept] == ["!ai b"]
    assert caplog.text.count("too long") == 1
