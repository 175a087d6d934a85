import json

import pytest

from bridge.common.errors import StoreError
from bridge.state.error_log import ErrorLog


def messages(folder):
    return [
        [error["message"] for error in json.loads(path.read_bytes())]
        for path in sorted(folder.iterdir())
    ]


def test_each_flush_writes_what_is_new_and_only_the_newest_files_are_kept(tmp_path):
    errors = ErrorLog()

    for number in range(4):
        errors.add("ai", "SERVER_ERROR", "a.m", f"fault {number}")
        errors.flush(tmp_path, keep_files=2)
    errors.flush(tmp_path, keep_files=2)

    assert messages(tmp_path) == [["fault 2"], ["fault 3"]]


def test_errors_that_could_not_be_written_are_written_next_time(tmp_path):
    errors, blocked = ErrorLog(), tmp_path / "log"
    errors.add("db", "FILE_WRITE_ERROR", "global.json", "fault")
    blocked.touch()
    with pytest.raises(StoreError, match="keeps the error log in memory"):
        errors.flush(blocked, keep_files=2)

    blocked.unlink()
    errors.flush(blocked, keep_files=2)

    assert messages(blocked) == [["fault"]]
