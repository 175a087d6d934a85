"""A message about a file names the file that an admin can fix, with advice that fits the cause."""

import errno
from pathlib import Path

import pytest

from bridge.common.errors import ConfigError
from bridge.common.files import cannot_read, cannot_write
from bridge.common.paths import Paths
from bridge.minecraft.properties import Properties
from bridge.minecraft.yaml_files import load_yaml
from bridge.remote.replacement import clash_message
from tests.harness import write


@pytest.fixture
def rented(tmp_path):
    write(Paths(tmp_path).remote, "{}")
    return Paths(tmp_path)


@pytest.mark.parametrize(
    ("explain", "number", "advice"),
    [
        (cannot_read, errno.EACCES, "no other program has locked it"),
        (cannot_read, errno.ENOENT, "Check that it exists"),
        (cannot_write, errno.EACCES, "not read-only or open in another program"),
        (cannot_write, errno.ENOSPC, "deleting old logs or backups"),
    ],
)
def test_the_advice_fits_the_cause(explain, number, advice):
    message = explain(Path("a.json"), OSError(number, "As Windows says it."))

    assert "a.json: As Windows says it. " in message
    assert advice in message


def test_a_rented_servers_file_is_not_named_by_its_local_copy(rented):
    spigot = write(rented.server / "spigot.yml", "commands:\n\tlog: true")
    write(rented.log, "")

    with pytest.raises(ConfigError, match=r"^Cannot load spigot\.yml: .* at line 2\."):
        load_yaml(spigot)
    assert "there is no world in world." in Properties(rented).world_warnings()[0]


def test_a_yaml_file_in_another_encoding_is_not_blamed_on_a_line(tmp_path):
    path = write(tmp_path / "commands.yml", "aliases: {}".encode("utf-16"))

    with pytest.raises(ConfigError, match="save it as UTF-8"):
        load_yaml(path)


def test_a_clash_in_a_file_without_keys_does_not_name_the_file_as_a_key():
    message = clash_message("scripts/ai.sc", ["ai.sc"], "scripts/ai.sc.1.old")

    assert message.startswith("Someone edited scripts/ai.sc on the server")
