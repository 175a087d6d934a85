"""What `dbwapi init` makes of the server's own files."""

import pytest
import yaml

from bridge.cli.server import bukkit
from bridge.cli.server.probes import list_models
from bridge.cli.server.rcon_settings import RconSettings
from bridge.common.errors import ConfigError
from bridge.common.paths import Paths
from bridge.config.keynames import KeyEntry, make_provider
from bridge.config.presets import PRESETS, preset_for
from bridge.minecraft.properties import Overrides
from bridge.minecraft.server_kind import ServerKind, identify
from tests.harness import KEY, write
from tests.jars import jar

VANILLA, PAPER = ServerKind("Vanilla"), ServerKind("Paper", (1, 21, 8))
REST = b"rcon.password=long-enough-to-keep\nbroadcast-rcon-to-ops=false\n"
BOM = b"\xef\xbb\xbf"


def changes_for(folder, before, kind=VANILLA, **overrides):
    write(folder / "server.properties", before)
    return RconSettings(Paths(folder)).needed_changes(kind, Overrides(**overrides))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            b"#hi\r\nmotd=caf\xe9 \x85\\u00e9\r\n  enable-rcon : false\r\n\r\n!x\r\n",
            b"#hi\r\nmotd=caf\xe9 \x85\\u00e9\r\nenable-rcon=true\r\n\r\n!x\r\n",
        ),
        (b"enable-rcon=true\nenable-rcon=no", b"enable-rcon=true\nenable-rcon=true"),
        (b"enable-rcon=true \n", b"enable-rcon=true\n"),
        (b"enable-rcon=TRUE\n", b"enable-rcon=TRUE\n"),
        (b"enable-rcon=fal\\\n  se\na=b\n", b"enable-rcon=true\na=b\n"),
        (b"Enable-Rcon=true", b"Enable-Rcon=true\nenable-rcon=true\n"),
        (b"#enable-rcon=true\nmotd=a\\", b"#enable-rcon=true\nmotd=a\\\n\nenable-rcon=true\n"),
    ],
)
def test_only_the_line_that_counts_is_changed(tmp_path, before, after):
    head = BOM + b"#Minecraft server properties\n" + REST
    changes = changes_for(tmp_path, head + before)

    RconSettings(Paths(tmp_path)).apply(changes)

    assert (tmp_path / "server.properties").read_bytes() == head + after


def test_a_key_hidden_by_a_bom_is_added_with_the_files_line_ends(tmp_path):
    before = BOM + b"enable-rcon=true\r\n" + REST.replace(b"\n", b"\r\n")
    changes = changes_for(tmp_path, before)

    RconSettings(Paths(tmp_path)).apply(changes)

    assert (tmp_path / "server.properties").read_bytes() == before + b"enable-rcon=true\r\n"


def test_a_weak_password_is_replaced_only_if_it_is_not_in_use(tmp_path):
    assert "rcon.password" not in changes_for(tmp_path, b"enable-rcon=true\nrcon.password=abc")
    assert "rcon.password" in changes_for(tmp_path, b"enable-rcon=false\nrcon.password=abc")


def test_rcon_is_bound_to_loopback_on_paper_unless_it_is_meant_to_be_reached(tmp_path):
    assert changes_for(tmp_path, b"", PAPER)["rcon.ip"] == "127.0.0.1"
    assert "rcon.ip" not in changes_for(tmp_path, b"", VANILLA)
    assert "rcon.ip" not in changes_for(tmp_path, b"rcon.ip=10.0.0.2", PAPER)
    assert "rcon.ip" not in changes_for(tmp_path, b"", PAPER, rcon_host="minecraft")
    assert "rcon.ip" not in changes_for(tmp_path, b"enable-rcon=true\n" + REST, PAPER)


@pytest.mark.parametrize("name", ["Vanilla", "Fabric", "NeoForge", "Paper", "Spigot"])
def test_each_kind_of_server_is_told_apart(make_server, name):
    server = make_server(name.lower())

    assert str(identify(Paths(server.folder))) == f"{name} 1.21.1"


@pytest.mark.parametrize("place", ["version_history.json", ".paper/version_history.json"])
def test_papers_version_is_its_current_one(make_server, place):
    server = make_server("paper", start=False)
    write(server.folder / "version_history.json", '{"currentVersion": "1 (MC: 1.20.1)"}')
    history = '{"oldVersion": "9 (MC: 1.21.4)", "currentVersion": "2 (MC: 1.21.8)"}'
    write(server.folder / place, history)

    assert str(identify(Paths(server.folder))) == "Paper 1.21.8"


def test_files_left_by_paper_do_not_make_a_vanilla_server_paper(make_server):
    make_server("paper").stop()
    server = make_server("vanilla")

    assert identify(Paths(server.folder)).name == "Vanilla"


@pytest.mark.parametrize(
    "before",
    [
        "\ufeff# Mine\r\naliases:\r\n    tp:\r\n    - tpa $1-\r\nother: 1\r\n",
        "# Mine\naliases: {}\nother: 1",
        "# Mine\naliases:\nother: 1\n",
        "# Mine\naliases: {tp: [tpa]}\nother: 1\n",
        "# Mine\nother: 1",
        "# Mine\naliases:\n  ai:\n  - paper:callback\nother: 1\n",
    ],
)
def test_aliases_are_added_with_the_rest_of_the_file_kept(tmp_path, before):
    path = write(tmp_path / "commands.yml", before)
    aliases = bukkit.Aliases(tmp_path, PAPER, ["!ai", "hey you"])

    aliases.add(aliases.missing())

    after = path.read_bytes().decode()
    added = {word: [aliases.target] for word in ("dbwapi", "ai")}
    old = yaml.safe_load(before).get("aliases") or {}
    assert yaml.safe_load(after) == {"other": 1, "aliases": old | added}
    assert after.startswith(before.partition("\n")[0])
    assert after.count("\r\n") in (0, after.count("\n"))
    assert aliases.missing() == []


def test_a_trigger_gets_its_alias_whatever_sign_it_starts_with(tmp_path):
    assert bukkit.Aliases(tmp_path, PAPER, ["@ai", "?Sage"]).missing() == ["dbwapi", "ai", "sage"]


@pytest.mark.parametrize(
    ("content", "is_taken"),
    [
        (jar({"plugin.yml": "name: X\ncommands:\n  AI:\n"}), True),
        (jar({"plugin.yml": "name: X\ncommands:\n  x: {aliases: ai}\n"}), True),
        (jar({"plugin.yml": "name: X\ncommands:\n  x: {aliases: [1, no, ai]}\n"}), True),
        (jar({"plugin.yml": "name: X\ncommands:\n  x: {aliases: air}\n"}), False),
        (jar({"plugin.yml": "name: ai\ncommands:\n"}), False),
        (jar({"plugin.yml": "commands:\n\tai:"}), False),
        (jar({"plugin.yml": "ai"}), False),
        (jar({}), False),
        (b"not a jar", False),
    ],
    ids=range(9),
)
def test_a_word_that_a_plugin_declares_gets_no_alias(tmp_path, content, is_taken):
    write(tmp_path / "plugins" / "x.jar", content)

    assert ("ai" not in bukkit.Aliases(tmp_path, PAPER, ["!ai"]).missing()) == is_taken


def test_the_servers_own_commands_get_no_alias(tmp_path):
    prefixes = ["!help", "!Give", "!tps", "!sage"]

    assert bukkit.Aliases(tmp_path, PAPER, prefixes).missing() == ["dbwapi", "sage"]


def test_an_admins_own_alias_stays(tmp_path):
    write(tmp_path / "commands.yml", "aliases:\n  AI: [otherplugin $1-]\n")

    assert bukkit.Aliases(tmp_path, PAPER, ["!ai"]).missing() == ["dbwapi"]


def test_broken_yaml_is_reported_with_its_line(tmp_path):
    write(tmp_path / "commands.yml", "aliases:\n\ttp: x\n")

    with pytest.raises(ConfigError, match="line 2"):
        bukkit.Aliases(tmp_path, PAPER, []).missing()


def test_an_address_brings_its_presets_name_and_time_zone():
    gemini = preset_for("https://generativelanguage.googleapis.com/v1beta/openai/chat/completions")

    assert (gemini.key_name, gemini.reset_timezone) == ("gemini", "America/Los_Angeles")
    assert preset_for("https://api.together.example/v1").key_name == "together"
    assert len({preset_for(preset.url).key_name for preset in PRESETS}) == 12


async def test_anthropic_is_asked_for_its_models_in_its_own_way(provider):
    entry = KeyEntry("http://api.anthropic.com/v1", KEY, proxy=provider.url.removesuffix("/v1"))
    provider.replies((200, {}, {"data": [{"id": "claude"}]}))

    assert (await list_models(make_provider("a", entry))).chat == ["claude"]

    headers = provider.requests[0].headers
    assert (headers["x-api-key"], headers["anthropic-version"]) == (KEY, "2023-06-01")


async def test_only_chat_models_are_offered(provider):
    chat = [
        "gemini-2.5-flash",
        "gemini-2.5-pro",
        "gpt-5-mini",
        "llama-3.3-70b-instruct",
        "olive-7b",
    ]
    names = [*chat, "whisper-1", "tts-1", "text-embedding-3-small", "sora-2", "gpt-5-pro", "aqa"]
    described = [
        {"id": "a", "capabilities": {"completion_chat": False}},
        {"id": "b", "architecture": {"output_modalities": ["image"]}},
    ]
    provider.replies((200, {}, {"data": [*({"id": name} for name in names), *described]}))

    assert (await list_models(make_provider("a", KeyEntry(provider.url)))).chat == chat
