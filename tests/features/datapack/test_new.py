"""`dbwapi datapack new`, from the command to the first answer."""

import json

import pytest

from bridge.common.errors import BridgeError
from bridge.common.server_folder import LOCAL
from bridge.features.datapack.install import install, pack_folder, state
from bridge.features.datapack.scaffold import check_pack_name, write_pack
from tests.harness import all_text_under, confirm, eventually, say, shell, write, write_keys
from tests.mock_provider import failure
from tests.standin.flavors import FLAVORS


@pytest.mark.parametrize(
    ("flavor", "version", "reload"),
    [
        ("vanilla", "1.21.1", "/reload"),
        ("vanilla", "26.3", "/reload"),
        ("paper", "1.21.4", "/minecraft:reload"),
    ],
)
def test_the_new_pack_answers_after_the_steps_that_the_reply_gives(
    make_server, provider, start_daemon, flavor, version, reload
):
    server = make_server(flavor, version)
    write_keys(server.folder, mock=provider.url)

    done = shell(server.folder, "datapack", "new", "my-guide")

    assert "Installed the library datapack" in done.stdout
    assert f"type {reload} in the game, and after that /function my-guide:ask\n" in done.stdout
    start_daemon(server)
    steve = server.join("Steve")
    server.run(reload.removeprefix("/"))

    def ask(reply):
        provider.replies(reply)
        server.run("execute as Steve run function my-guide:ask")
        return steve.next_message()

    unruly = 'Hi "}] $(x) @a \\ {"text":"x","clickEvent":{}}'
    answer = ask(unruly)
    assert answer.text == f"<my-guide> {unruly}"
    assert not any(span.click for span in answer.spans)
    assert provider.requests[-1].last_text == "Greet Steve in one short sentence."
    assert "reached its limit" in ask(failure(402)).text
    eventually(lambda: "pack.my-guide" in shell(server.folder, "db", "list").stdout)
    assert server.rejected == []


def test_the_console_shows_who_asked_through_a_pack_but_not_the_text(server, start_bridge):
    shell(server.folder, "datapack", "new", "guide")
    daemon = start_bridge()
    server.join("Steve")
    server.run("minecraft:reload" if FLAVORS[server.flavor].is_bukkit else "reload")

    server.run("execute as Steve run function guide:ask")
    daemon.wait_for("Question from Steve (datapack): main.m answered in")
    server.run("function guide:ask")
    daemon.wait_for("Question from datapack: main.m answered in")

    assert "Greet" not in daemon.output


def test_an_op_in_the_game_must_confirm_and_no_pack_is_overwritten(server, start_bridge):
    start_bridge()
    op = server.join("Op", op=4)
    functions = server.world / "datapacks" / "guide" / "data" / "guide" / "function"

    assert "Try guide." in say(op, "!dbwapi datapack new Guide")
    say(op, "!dbwapi datapack new guide")
    assert not functions.exists()
    assert "Created the datapack guide" in confirm(op)
    edited = write(functions / "ask.mcfunction", "say mine")
    again = shell(server.folder, "datapack", "new", "guide")

    assert (again.returncode, edited.read_text()) == (1, "say mine")
    assert "The name guide is already used by" in again.stdout + again.stderr


@pytest.mark.slow
@pytest.mark.parametrize("is_complete", [True, False])
def test_an_edited_library_is_left_alone(make_server, is_complete):
    server = make_server(start=False)
    library = install(server.world) if is_complete else pack_folder(server.world)
    edited = write(library / "data/aidbwapi/function/ask.mcfunction", "say mine")

    done = shell(server.folder, "datapack", "new", "guide")

    assert (done.returncode, edited.read_text()) == (0, "say mine")
    assert "datapack install" in done.stdout


@pytest.mark.slow
def test_folia_gets_no_pack(make_server):
    server = make_server("folia")

    done = shell(server.folder, "datapack", "new", "guide")

    assert "Folia cannot run datapack functions" in done.stdout + done.stderr
    assert (state(server.world), (server.world / "datapacks/guide").exists()) == ("missing", False)


def test_the_new_pack_supports_the_same_versions_as_the_library(tmp_path):
    new, library = (
        json.loads((folder / "pack.mcmeta").read_bytes())["pack"] | {"description": ""}
        for folder in (write_pack(tmp_path, "guide", LOCAL), install(tmp_path))
    )

    assert new == library


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("MyPack", "mypack"),
        ("my pack", "my_pack"),
        ("../up", "up"),
        ("a:b", "a_b"),
        ("dot.", "dot"),
        ("-a", "a"),
        ("a\n", "a"),
        ("x" * 33, "x" * 32),
        ("оракул", "my_pack"),
        ("", "my_pack"),
        ("CON", "my_pack"),
        ("nul", "my_nul"),
        ("com1", "my_com1"),
        ("minecraft", "my_minecraft"),
        ("bukkit", "my_bukkit"),
        ("aidbwapi", "my_aidbwapi"),
    ],
)
def test_a_bad_name_is_refused_with_one_that_works(name, advice):
    with pytest.raises(BridgeError, match=rf"Try {advice}\.$"):
        check_pack_name(name)

    check_pack_name(advice)


@pytest.mark.parametrize(
    "existing", ["guide/notes.txt", "Guide/pack.mcmeta", "guide", "GUIDE.zip", "a/data/guide/x"]
)
def test_a_name_that_another_pack_uses_is_refused(tmp_path, existing):
    write(tmp_path / "datapacks" / existing, "mine")

    with pytest.raises(BridgeError, match="The name guide is already used"):
        write_pack(tmp_path, "guide", LOCAL)

    assert all_text_under(tmp_path) == "mine"


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    write(tmp_path / "datapacks", "a file in the way")

    with pytest.raises(BridgeError, match=r"Cannot write .*datapacks.guide: "):
        write_pack(tmp_path, "guide", LOCAL)
