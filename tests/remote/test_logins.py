"""Addresses as panels show them, and hosts with which no handshake can be made."""

import contextlib

import pytest

from bridge.remote.login import Address, read_address
from tests.harness import cases, shell
from tests.remote.test_setup import init, login_file
from tests.sftp import Wings

CASES = cases("sftp-logins")


@pytest.fixture
def make_wings(server, tmp_path, cleanup):
    return lambda **options: cleanup.enter_context(
        contextlib.closing(Wings(server.folder, tmp_path / "wings", **options))
    )


@pytest.mark.slow
@pytest.mark.parametrize("case", [c for c in CASES if "ssh" not in c], ids=lambda case: case["id"])
def test_a_user_name_works_as_the_panel_shows_it(wings, home, case):
    wings.user = case["user"]

    done = init(home, case["url"].format(port=wings.port), "--rcon-in-clear")

    assert (done.returncode, "Connected to the server over RCON" in done.stdout) == (0, True)
    assert "Connected to sftp://" in shell(home.folder, "doctor").stdout


@pytest.mark.parametrize("scheme", ["sftp://", "SFTP://", ""])
@pytest.mark.parametrize(
    "user",
    ["a@b.com#1a", "a+mc@b.com|1a", "who?.1a", "[x]y.1a", "Jo Ann", "DOM\\jo", "100%", "ёж＃1"],
)
def test_no_sign_in_a_user_name_is_read_as_part_of_a_url(scheme, user):
    assert read_address(f"{scheme}{user}@[::1]:2022/a@b") == Address(user, "::1", 2022, "/a@b")


@pytest.mark.slow
def test_a_login_that_was_stored_percent_encoded_still_opens(server, wings, home):
    wings.user = "admin@example.com#1a2b3c4d"
    url = f"sftp://admin%40example.com%231a2b3c4d@127.0.0.1:{wings.port}/"
    wings.rent_out(server.folder, home.folder, url=url)

    assert "Connected to sftp://" in shell(home.folder, "doctor").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "offered"),
    [
        *(({"key_type": c["host_key"], **c["ssh"]}, c["host_key"]) for c in CASES if "ssh" in c),
        ({"kex_algs": ["diffie-hellman-group1-sha1"]}, "diffie-hellman-group1-sha1"),
        ({"encryption_algs": ["aes128-cbc"]}, "aes128-cbc"),
    ],
)
def test_old_algorithms_are_named_as_a_failed_handshake(server, make_wings, home, options, offered):
    host = make_wings(**options)

    first = init(home, host.url(server.folder), "--rcon-in-clear")
    assert not login_file(home).exists()
    host.rent_out(server.folder, home.folder)
    stored = shell(home.folder, "doctor")

    for done in (first, stored):
        assert (done.returncode, "SSH handshake" in done.stdout) == (1, True)
        assert f"only {offered}" in done.stdout
    assert host.logins == []


@pytest.mark.slow
def test_a_port_that_is_not_ssh_is_named_as_a_failed_handshake(server, home):
    done = init(home, f"sftp://steve@127.0.0.1:{server.rcon_port}")

    assert "SSH handshake" in done.stdout
    assert "may be the wrong port" in done.stdout
