import pytest

from bridge.cli.server import bukkit
from bridge.minecraft.server_kind import ServerKind
from tests.harness import keys_path, shell, write


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def set_up(new_server, provider):
    server = new_server("paper")
    before = files(server.folder)
    shell(server.folder, "init", "--yes", "--datapack", "--url", provider.url, "--model", "m")
    shell(server.folder, "ai", "ask", "hi")
    return server, before


@pytest.mark.slow
def test_it_undoes_init_byte_for_byte_and_keeps_the_data_unless_asked(set_up):
    server, before = set_up
    stored = write(server.world / "aidbwapi_core" / "guild" / "global.json", "{}")

    done = shell(server.folder, "uninstall", stdin="y\n")

    assert done.returncode == 0
    assert files(server.folder).items() >= before.items()
    assert not (server.world / "datapacks" / "aidbwapi").exists()
    assert (stored.exists(), keys_path(server.folder).exists()) == (True, True)
    assert "nothing to undo" in shell(server.folder, "uninstall").stdout
    shell(server.folder, "uninstall", "--purge", "--yes")
    assert files(server.folder) == before


@pytest.mark.slow
@pytest.mark.parametrize("answer", ["\n", "n\n", ""])
def test_nothing_is_changed_without_a_yes(set_up, answer):
    server, _ = set_up
    installed = files(server.folder)

    done = shell(server.folder, "uninstall", "--purge", stdin=answer)

    assert done.returncode != 0
    assert "aidbwapi_core-keynames.json" in done.stdout
    assert files(server.folder) == installed


@pytest.mark.slow
def test_what_the_admin_changed_since_stays_though_the_server_rewrote_the_file(set_up):
    server, _ = set_up
    server.start()
    server.stop()
    path = server.folder / "server.properties"
    write(path, path.read_text().replace("rcon.ip=127.0.0.1", "rcon.ip=10.0.0.2"))
    note = write(server.world / "datapacks" / "aidbwapi" / "mine.txt", "Mine")

    shell(server.folder, "uninstall", "--yes")

    assert {"enable-rcon=false", "rcon.password=", "rcon.ip=10.0.0.2"} <= {
        *path.read_text().split()
    }
    assert [*note.parent.iterdir()] == [note]


@pytest.mark.slow
def test_rcon_that_init_did_not_turn_on_stays_on(server):
    shell(server.folder, "init", "--yes")

    assert "RCON is still on" in shell(server.folder, "uninstall", "--yes").stdout


def test_a_running_bridge_must_be_stopped_first(set_up, start_daemon):
    server, _ = set_up
    start_daemon(server)

    done = shell(server.folder, "uninstall", "--yes", "--purge")

    assert (done.returncode, "Stop the bridge" in done.stdout) == (1, True)
    assert keys_path(server.folder).exists()


@pytest.mark.slow
def test_a_linked_folder_loses_only_its_link(server, tmp_path):
    shared = write(tmp_path / "shared" / "rules.md", "Be nice")
    (server.folder / "config").mkdir(exist_ok=True)
    (link := server.folder / "config" / "aidbwapi_knowledge").symlink_to(shared.parent)

    shell(server.folder, "uninstall", "--yes", "--purge")

    assert (link.exists(), shared.exists()) == (False, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "# A\r\naliases:\r\n  ai:\r\n  - OURS\r\n  # B\r\n  tp:\r\n  - x\r\n",
            "# A\r\naliases:\r\n  # B\r\n  tp:\r\n  - x\r\n",
        ),
        ("aliases:\n  tp: [x]\n  ai: [OURS]\n  dbwapi: [OURS]\nz: 1", "aliases:\n  tp: [x]\nz: 1"),
        ("aliases: {ai: [OURS], tp: [x]}\n", "aliases: {tp: [x]}\n"),
        ("a: 1\naliases:\n  ai:\n  - OURS\n# B\nz: 1\n", "a: 1\n# B\nz: 1\n"),
    ],
)
def test_only_our_aliases_are_taken_out(tmp_path, before, after):
    path = write(tmp_path / "commands.yml", before.replace("OURS", "paper:callback"))

    bukkit.Aliases(tmp_path, ServerKind("Paper"), ()).remove()

    assert path.read_bytes().decode() == after
