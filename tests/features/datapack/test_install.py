"""Installing the library pack, and what polling costs with it and without it."""

import shutil

import pytest

from bridge.common.errors import BridgeError
from bridge.features.datapack.install import install, state
from tests.harness import shell, write, write_keys
from tests.rigs.pack_author import Author, add_test_pack


def test_installing_again_mends_the_pack_and_keeps_what_is_not_ours(tmp_path):
    assert state(tmp_path) == "missing"
    folder = install(tmp_path)
    assert state(tmp_path) == "current"
    functions = folder / "data" / "aidbwapi" / "function"
    notes = write(folder / "notes.txt", "mine")
    write(functions / "ask.mcfunction", "say old")
    retired = write(functions / "retired.mcfunction", "say old")
    assert state(tmp_path) == "outdated"

    install(tmp_path)

    assert (state(tmp_path), retired.exists(), notes.exists()) == ("current", False, True)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    write(tmp_path / "datapacks", "a file in the way")

    with pytest.raises(BridgeError, match=r"Cannot write .*datapacks.aidbwapi: "):
        install(tmp_path)


@pytest.mark.slow
def test_the_command_needs_no_daemon_and_says_what_to_do_next(make_server):
    server = make_server(start=False, properties={"broadcast-rcon-to-ops": "true"})

    done = shell(server.folder, "datapack", "install")

    assert (done.returncode, state(server.world)) == (0, "current")
    assert "/reload" in done.stdout
    assert "broadcast-rcon-to-ops=false" in done.stdout


def test_polling_starts_when_the_pack_is_installed(server, provider, start_daemon):
    write_keys(server.folder, mock=provider.url)
    add_test_pack(server.world, {}, ())
    start_daemon(server).wait_for("Connected")
    shell(server.folder, "status")
    assert [command for command in server.rcon_commands if "aidbwapi" in command] == []

    done = shell(server.folder, "datapack", "install")
    server.run("reload")

    assert "broadcast" not in done.stdout
    assert Author(server, None).call("ask", 'prompt:"hi"')["text"] == "You said: hi"


def test_polling_and_waiting_show_nothing_to_ops_or_the_log(make_author):
    author = make_author(bridge=False, properties={"broadcast-rcon-to-ops": "true"})
    admin, steve = author.server.join("Admin", op=4), author.server.join("Steve")
    author.send("ask", 'prompt:"hi"', steve)
    steve.leave()

    author.start_bridge()
    author.wait_for_polls(8)

    assert admin.messages == []
    assert "[Rcon" not in author.server.log_path.read_text()


def test_requests_wait_while_the_pack_is_not_loaded(make_author):
    author = make_author(bridge=False)
    author.send("ask", 'prompt:"hi"')
    shutil.rmtree(install(author.server.world))
    author.server.run("reload")
    install(author.server.world)

    author.start_bridge()
    author.daemon.wait_for("library datapack is not loaded")
    author.server.run("reload")

    assert [response["text"] for response in author.settled()] == ["You said: hi"]
