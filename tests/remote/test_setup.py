"""`init --remote`, `doctor` and `uninstall`, as a panel's customer would use them."""

import contextlib
import json
import os
import subprocess
import sys

import asyncssh
import pytest

from tests.harness import all_text_under, say, shell, write
from tests.mock_provider import free_port
from tests.rigs.terminal import dbwapi_on_terminal
from tests.sftp import PASSWORD, USER, Wire

pytestmark = pytest.mark.slow

WITH_PASSWORD = {"DBWAPI_SFTP_PASSWORD": PASSWORD}


def login_file(home):
    return home.folder / "config" / "aidbwapi_core-remote.json"


def init(home, url, *more, env=WITH_PASSWORD):
    return shell(home.folder, "init", "--yes", "--remote", url, *more, env=env)


def test_a_panels_customer_gets_to_a_first_answer(
    cleanup, make_server, rclone, home, provider, start_daemon
):
    server = make_server("paper", start=False, properties={"enable-rcon": "false"})
    url, port = rclone.url(server.folder), free_port()
    home.folder.mkdir()
    setup = dbwapi_on_terminal(cleanup, home.folder, "init", "--remote", url)
    setup.wait_for(rclone.key.get_fingerprint())
    setup.answer("Trust this host key?", "")
    setup.answer("password", "Mistyped-1")
    setup.wait_for("refused that user name or password")
    setup.answer("password", PASSWORD)
    setup.answer("Use RCON without encryption?", "y")
    setup.answer("port for RCON", str(rclone.port))
    setup.wait_for("Choose another port")
    setup.answer("port for RCON", str(port))
    setup.answer("Make this change?", "")
    setup.answer("Which provider", "13")
    setup.answer("The provider's URL", provider.url)
    setup.answer("API key", "")
    setup.answer("The model's name", "m")
    setup.answer("Make this change?", "")
    assert setup.exit_code() == 0

    server.start()
    daemon = start_daemon(home)

    assert say(server.join("Steve"), "/ai hello") == "[AiDb] You said: hello"
    assert server.rcon_port == port
    assert "rcon.ip=127" not in (server.folder / "server.properties").read_text()
    doctor = shell(home.folder, "doctor")
    assert (doctor.returncode, "RCON is not encrypted" in doctor.stdout) == (0, True)
    assert PASSWORD not in setup.written + daemon.output + doctor.stdout
    assert PASSWORD not in all_text_under(home.folder, login_file(home).name)
    assert login_file(home).stat().st_mode & 0o077 == 0
    assert not [*server.folder.rglob("*aidbwapi*")]


def test_rcon_goes_through_a_tunnel_where_there_is_one(
    server, make_openssh, home, provider, start_daemon
):
    host = make_openssh()
    options = "--ssh-key", host.key_file, "--url", provider.url, "--model", "m", "--datapack"
    done = init(home, host.url(server.folder), *options, env={})
    assert "through an SSH tunnel" in done.stdout
    assert "Connected to the server over RCON" in shell(home.folder, "init", "--yes").stdout
    assert (server.world / "datapacks" / "aidbwapi" / "pack.mcmeta").is_file()

    (daemon := start_daemon(home)).wait_for("Connected")
    assert say(server.join("Steve"), "!ai hello") == "[AiDb] You said: hello"
    daemon.stop()
    host.close()

    assert "Cannot reach SFTP" in shell(home.folder, "status").stdout
    assert "rconInClear" not in login_file(home).read_text()


@pytest.mark.parametrize("kind", ["wings", "openssh"])
def test_with_no_tunnel_nothing_reaches_rcon_without_a_clear_yes(
    server, wings, make_openssh, home, kind
):
    host = wings if kind == "wings" else make_openssh(has_tunnel=False)
    url, key = host.url(server.folder), ["--ssh-key", host.key_file] * bool(host.key_file)
    log = server.log_path.read_text()

    unasked = init(home, url, *key)
    just_enter = shell(home.folder, "init", "--remote", url, *key, stdin="\n\n", env=WITH_PASSWORD)

    for done in (unasked, just_enter):
        assert (done.returncode, "--rcon-in-clear" in done.stdout) == (1, True)
    assert (server.log_path.read_text(), home.folder.exists()) == (log, False)
    assert "Connected to the server over RCON" in init(home, url, *key, "--rcon-in-clear").stdout


def test_another_host_key_gets_no_password_and_yes_does_not_trust_it(server, wings, home):
    other = asyncssh.generate_private_key("ssh-ed25519").export_public_key().decode()
    wings.rent_out(server.folder, home.folder, hostKey=other)
    before = login_file(home).read_bytes()

    run, again = shell(home.folder, "run"), init(home, wings.url(server.folder))

    assert (run.returncode, "may be a different computer" in run.stdout) == (1, True)
    assert (again.returncode, "pretending to be your server" in again.stdout) == (1, True)
    assert (wings.logins, login_file(home).read_bytes()) == ([], before)


def test_a_wrong_password_is_tried_once(server, wings, home):
    wings.rent_out(server.folder, home.folder, password="Mistyped-1")

    for command in ("doctor", "run", "run"):
        done = shell(home.folder, command)
        assert (done.returncode, "refused the login" in done.stdout) == (1, True)

    assert wings.logins == ["Mistyped-1"]


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("ftp://steve@127.0.0.1:PORT", "cannot use FTP"),
        ("sftp://127.0.0.1:PORT", "user name"),
        ("sftp://steve@127.0.0.1:port", "sftp://user@host"),
        (f"sftp://{USER}:{PASSWORD}@127.0.0.1:PORT", "leave the password out"),
        (f"sftp://{USER}@127.0.0.1:PORT/elsewhere", "that folder has no server.properties"),
        (f"sftp://{USER}@127.0.0.1:CLOSED", "Cannot reach SFTP"),
    ],
)
def test_a_wrong_address_is_explained_and_nothing_is_saved(wings, home, url, advice):
    url = url.replace("PORT", str(wings.port)).replace("CLOSED", str(free_port()))

    done = init(home, url, "--rcon-in-clear")

    assert (done.returncode, home.folder.exists()) == (1, False)
    assert advice in done.stdout
    assert PASSWORD not in done.stdout


def test_a_port_that_answers_is_kept_and_any_other_becomes_the_servers(
    server, wings, home, cleanup
):
    forwarded = cleanup.enter_context(contextlib.closing(Wire(server.rcon_port)))
    url, properties = wings.url(server.folder), server.folder / "server.properties"
    init(home, url, "--rcon-in-clear", "--rcon-port", str(forwarded.port))
    assert f"Connected to 127.0.0.1:{forwarded.port}." in shell(home.folder, "doctor").stdout
    assert f"rcon.port={server.rcon_port}" in properties.read_text()

    done = init(home, url, "--rcon-port", str(port := free_port()), env={})

    assert f"+ rcon.port={port}" in done.stdout
    assert "the panel lists this port" in shell(home.folder, "status").stdout
    assert "rconPort" not in login_file(home).read_text()


def test_a_password_takes_the_place_of_a_saved_key_that_is_gone(server, wings, home):
    wings.rent_out(server.folder, home.folder, sshKey="gone", password="")

    assert init(home, wings.url(server.folder)).returncode == 0
    assert "sshKey" not in login_file(home).read_text()


def test_yes_needs_the_password_in_its_variable(server, wings, home):
    assert "DBWAPI_SFTP_PASSWORD" in init(home, wings.url(server.folder), env={}).stdout


def test_the_login_loads_as_an_editor_saves_it(server, wings, home):
    wings.rent_out(server.folder, home.folder, password="env:PANEL")
    login = {
        f" {key.upper()}": value for key, value in json.loads(login_file(home).read_text()).items()
    }
    write(login_file(home), "\ufeff" + json.dumps(login, indent=1).replace("\n", "\r\n"))

    assert "ok   SFTP" in shell(home.folder, "doctor", env={"PANEL": PASSWORD}).stdout


def test_a_server_cannot_have_the_bridge_write_outside_the_copy(server, wings, home):
    wings.rent_out(server.folder, home.folder)
    with (server.folder / "server.properties").open("a") as properties:
        properties.write("level-name=../../config\n")

    done = shell(home.folder, "datapack", "install")

    assert "outside the server's folder" in done.stdout
    assert not [*home.folder.rglob("*.mcfunction")]


def test_uninstall_leaves_the_server_as_it_was(server, wings, home):
    write(server.folder / "mods" / "fabric-carpet-1.21.jar", b"")
    others = write(server.world / "datapacks" / "mine" / "pack.mcmeta", "{}")
    before = {*server.folder.rglob("*")}
    init(home, wings.url(server.folder), "--rcon-in-clear", "--datapack")
    write(server.world / "aidbwapi_core" / "shop" / "global.json", "{}")
    assert (server.world / "scripts" / "ai.sc").exists()

    done = shell(home.folder, "uninstall", "--yes", "--purge")

    assert done.returncode == 0, done.stdout
    assert {path for path in server.folder.rglob("*") if path.is_file()} <= before
    assert (others.exists(), (server.world / "aidbwapi_core").exists()) == (True, False)
    assert not [path for path in home.folder.rglob("*") if path.is_file()]


def test_the_ssh_library_is_not_imported_for_a_local_server(server):
    program = (
        "import sys, bridge.cli as c\ntry: c.main()\nfinally: print('asyncssh' in sys.modules)"
    )
    command = [sys.executable, "-c", program, "--server", server.folder, "doctor"]

    assert subprocess.run(command, capture_output=True, text=True).stdout.endswith("False\n")


def test_a_folder_moves_to_another_server_with_nothing_of_the_last(
    server, make_server, rclone, home, start_daemon
):
    other = make_server(folder="other")
    write(server.world / "aidbwapi_core" / "pack.shop" / "global.json", '{"stock": 7}')
    rclone.rent_out(server.folder, home.folder, rconPort=server.rcon_port)
    daemon = start_daemon(home)

    assert "another server" in init(home, rclone.url(other.folder), "--rcon-in-clear").stdout
    daemon.stop()
    assert "--rcon-in-clear" in init(home, rclone.url(other.folder)).stdout
    assert init(home, rclone.url(other.folder), "--rcon-in-clear").returncode == 0

    assert "rconPort" not in login_file(home).read_text()
    assert "pack.shop" not in shell(home.folder, "db", "list").stdout


def test_a_login_from_a_backup_does_not_make_a_servers_own_folder_remote(server, wings):
    wings.rent_out(server.folder, server.folder)

    assert (shell(server.folder, "db", "list").returncode, wings.logins) == (0, [])


def test_a_file_that_root_replaces_stays_its_owners(server, make_openssh, home):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    host, path = make_openssh(), server.folder / "server.properties"
    write(path, path.read_text().replace("enable-rcon=true", "enable-rcon=false"))
    os.chown(path, 1234, 1234)
    path.chmod(0o600)

    init(home, host.url(server.folder), "--ssh-key", host.key_file, env={})

    assert "enable-rcon=true" in path.read_text()
    assert (path.stat().st_uid, path.stat().st_mode & 0o777) == (1234, 0o600)
