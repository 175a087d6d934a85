import json

import pytest
import yaml

from bridge.cli.init.provider_step import add_unasked
from bridge.cli.server.inspection import Inspection
from bridge.common.paths import Paths
from bridge.config import presets
from bridge.minecraft.properties import Overrides
from tests.harness import KEY, keys_path, settings_path, shell, shell_data, write, write_keys
from tests.jars import jar
from tests.mock_provider import completion, dead_url
from tests.rigs.terminal import CTRL_C, CTRL_D, dbwapi_on_terminal


def saved_keys(folder):
    return json.loads(keys_path(folder).read_bytes())["keyNames"]


def unasked(server, url, *more, model="m"):
    words = ["init", "--yes", "--url", url, "--model", model, *more]
    return shell(server.folder, *words, env={"MY_KEY": KEY})


def test_init_and_run_take_a_new_server_to_its_first_answer(
    cleanup, new_server, strict_provider, start_daemon
):
    server = new_server("paper")
    init = dbwapi_on_terminal(cleanup, server.folder, "init")
    init.wait_for("+ rcon.ip=127.0.0.1")
    init.answer("Make this change?", "")
    init.answer("Which provider", "ollama")
    init.answer("The provider's URL", strict_provider.url)
    init.answer("API key", "sk-mistyped-0123456789")
    init.answer("What do you want to do?", "")
    init.answer("API key", f" Bearer {KEY} ")
    init.answer("Which model", "1")
    init.wait_for("+ ai:")
    init.answer("Make this change?", "")
    assert init.exit_code() == 0
    assert "a-embed" not in init.screen
    aliases = yaml.safe_load((server.folder / "commands.yml").read_text())["aliases"]
    assert aliases["ai"] == aliases["dbwapi"] == ["paper:callback"]

    again = dbwapi_on_terminal(cleanup, server.folder, "init")
    again.answer("Add a second provider", "y")
    again.answer("Which provider", "13")
    again.answer("The provider's URL", dead_url())
    again.answer("API key", "")
    again.answer("The model's name", "spare")
    again.answer("What do you want to do?", "keep")
    again.answer("Add another provider", "")
    again.answer("Install the datapack?", "y")

    assert again.exit_code() == 0
    assert "Paper 1.21.1" in init.screen
    assert "ollama.big answered" in init.screen
    assert "If the server is running, restart it" in init.screen
    assert [m["model"] for m in shell_data(server.folder, "model", "list")] == [
        "ollama.big",
        "local.spare",
    ]
    assert (server.world / "datapacks" / "aidbwapi" / "pack.mcmeta").is_file()
    server.start()
    assert len(server.rcon_password) == 32
    for secret in (KEY, "sk-mistyped", server.rcon_password):
        assert secret not in init.written
    start_daemon(server)
    steve = server.join("Steve")
    steve.chat("!ai hello")
    steve.wait_for("Hello there")


@pytest.mark.slow
def test_a_wrong_address_can_be_changed_and_a_missing_v1_is_added(cleanup, server, provider):
    def only_under_v1(request):
        if request.path == "/v1/models":
            return 200, {}, {"data": [{"id": "m"}]}
        return completion("Hello") if request.path.startswith("/v1/") else (404, {}, b"")

    provider.behaviour = only_under_v1
    init = dbwapi_on_terminal(cleanup, server.folder, "init", "--no-datapack")
    init.answer("Which provider", "13")
    init.answer("The provider's URL", provider.url.removesuffix("/v1"))
    init.answer("API key", "")
    init.answer("Which model", "1")
    assert init.exit_code() == 0
    init = dbwapi_on_terminal(cleanup, server.folder, "init", "--no-datapack")
    init.answer("Add a second provider", "y")
    init.answer("Which provider", "13")
    init.answer("The provider's URL", dead_url())
    init.answer("API key", "")
    init.answer("The model's name", "spare")
    init.answer("What do you want to do?", "change")
    init.answer("The provider's URL", provider.url)
    init.answer("Add another provider", "")

    assert init.exit_code() == 0
    assert {entry["apiUrl"] for entry in saved_keys(server.folder).values()} == {provider.url}


@pytest.mark.slow
@pytest.mark.parametrize("key", [CTRL_C, CTRL_D])
def test_leaving_at_a_question_leaves_nothing_half_done(
    cleanup, server, strict_provider, snapshot, key
):
    before = snapshot(server.folder)
    init = dbwapi_on_terminal(cleanup, server.folder, "init", "--url", strict_provider.url)
    init.answer("API key", KEY)
    init.wait_for_line("Which model")

    init.press(key)

    assert init.exit_code() == 130
    assert snapshot(server.folder) == before


@pytest.mark.slow
def test_with_no_input_it_shows_the_change_and_makes_none(new_server, snapshot):
    server = new_server()
    before = snapshot(server.folder)

    done = shell(server.folder, "init")

    assert "+ enable-rcon=true" in done.stdout
    assert "dbwapi init --yes" in done.stdout
    assert snapshot(server.folder) == before


@pytest.mark.slow
def test_a_declined_change_is_not_made(new_server, snapshot):
    server = new_server()
    before = snapshot(server.folder)

    done = shell(server.folder, "init", stdin="n\nnone\nn\n")

    assert done.returncode == 0
    assert "RCON is off" in done.stdout
    assert snapshot(server.folder) == before


@pytest.mark.slow
def test_a_script_can_run_it_twice(new_server, strict_provider, snapshot):
    server = new_server("fabric")

    first = unasked(server, strict_provider.url, "--key-env", "MY_KEY")
    server.start()
    before = snapshot(server.folder / "config"), (server.folder / "server.properties").read_bytes()
    second = unasked(server, f"{strict_provider.url}/", "--key-env", "MY_KEY")

    assert (first.returncode, second.returncode) == (0, 0)
    assert "not saved, only env:MY_KEY" in first.stdout
    assert f"Do not open port {server.rcon_port} to the internet" in first.stdout
    assert saved_keys(server.folder)["local"]["apiKey"] == "env:MY_KEY"
    assert "do not need to restart" in second.stdout
    after = snapshot(server.folder / "config"), (server.folder / "server.properties").read_bytes()
    assert after == before


def test_a_provider_that_is_down_is_saved_and_reaches_the_running_bridge(server, start_daemon):
    start_daemon(server)

    done = unasked(server, dead_url())

    assert "did not answer: unreachable" in done.stdout
    assert [model["model"] for model in shell_data(server.folder, "model", "list")] == ["local.m"]


def test_a_presets_time_zone_is_saved(server, provider, monkeypatch):
    monkeypatch.setattr(presets, "PRESETS", [presets.GEMINI._replace(url=provider.url)])

    add_unasked(Inspection(Paths(server.folder), Overrides()), provider.url, "m", None)

    assert saved_keys(server.folder)["gemini"]["resetTimezone"] == "America/Los_Angeles"


@pytest.mark.slow
def test_another_key_for_the_same_address_gets_its_own_name(server, strict_provider):
    write_keys(server.folder, local=strict_provider.url)

    unasked(server, strict_provider.url, "--key-env", "MY_KEY")

    keys = {name: entry["apiKey"] for name, entry in saved_keys(server.folder).items()}
    assert keys == {"local": KEY, "local-2": "env:MY_KEY"}


@pytest.mark.slow
def test_replacing_a_bad_key_puts_its_model_back_in_use(server, strict_provider):
    entry = {"apiUrl": strict_provider.url, "apiKey": "sk-revoked", "models": [{"name": "small"}]}
    write_keys(server.folder, mine=entry)
    assert shell(server.folder, "ai", "test").returncode == 1

    answers = f"replace\n{KEY}\r\nsmall\nn\nn\n"
    shell(server.folder, "init", "--url", strict_provider.url, stdin=answers)

    assert shell_data(server.folder, "ai", "test")["model"] == "mine.small"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--url", "api.example", "--model", "m"], "--url is not a valid URL"),
        (["--url", "http://127.0.0.1:1"], "needs both --url and --model"),
        (["--url", "http://127.0.0.1:1", "--model", "m", "--key-env", KEY], "not the key itself"),
    ],
)
def test_a_slip_in_an_option_changes_nothing(new_server, snapshot, options, complaint):
    server = new_server()
    before = snapshot(server.folder)

    done = shell(server.folder, "init", "--yes", *options)

    assert done.returncode != 0
    assert complaint in done.stdout
    assert KEY not in done.stdout
    assert snapshot(server.folder) == before


@pytest.mark.slow
def test_a_broken_key_file_is_reported_before_any_question(new_server):
    server = new_server()
    write(keys_path(server.folder), "{")

    done = shell(server.folder, "init")

    assert done.returncode == 1
    assert "aidbwapi_core-keynames.json" in done.stdout
    assert "[Y/n]" not in done.stdout


@pytest.mark.slow
def test_it_finds_a_server_close_by(server):
    for folder in (server.world, server.folder.parent):
        done = shell(folder, "init", stdin="\nnone\nn\n", env={"DBWAPI_COMMAND": ""})

        assert f"server in {server.folder}" in done.stdout
        assert f"dbwapi --server {server.folder} run" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("gives_up", [False, True])
def test_a_hosted_provider_is_offered_a_budget_which_needs_a_price(
    cleanup, new_server, provider, monkeypatch, gives_up
):
    monkeypatch.setenv("http_proxy", provider.url.removesuffix("/v1"))
    provider.replies("Hello")
    folder, address = new_server("vanilla").folder, "http://api.hosted.invalid/v1"
    init = dbwapi_on_terminal(cleanup, folder, "init", "--url", address, "--model", "m")
    init.answer("Make this change?", "")
    init.answer("API key", KEY)
    init.answer("Monthly budget", "2,5")
    init.wait_for("not an amount")
    init.answer("Monthly budget", "$2.50")
    init.answer("Price of input", "0.15")
    init.answer("Price of output", CTRL_C if gives_up else "0.6")
    init.wait_for("no monthly budget" if gives_up else "Set the price")

    saved = saved_keys(folder)["hosted"]
    assert (saved.get("monthlyBudgetUsd"), saved["models"][0].get("price")) == (
        (None, None) if gives_up else (2.5, {"input": 0.15, "output": 0.6})
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "sign",
    [
        (
            "logs/latest.log",
            "[00:00:01] [Server thread/INFO]: This server is running Folia version",
        ),
        ("versions/1.21.1/folia-1.21.1.jar", ""),
    ],
)
def test_folia_is_named_and_gets_no_datapack(make_server, sign):
    server = make_server("paper", start=False)
    write(server.folder / sign[0], sign[1])

    done = shell(server.folder, "init", "--yes", "--datapack")
    refused = shell(server.folder, "datapack", "install")

    assert "a Folia" in done.stdout
    assert "Folia cannot run datapack" in done.stdout
    assert (refused.returncode, "Folia cannot" in refused.stdout) == (1, True)
    assert not (server.world / "datapacks" / "aidbwapi").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flavor", "jars", "command"),
    [
        ("neoforge", ["neoforge-installer.jar"], "run -- sh run.sh nogui"),
        ("paper", ["paper-1.21.1-132.jar"], "-jar paper-1.21.1-132.jar nogui"),
        ("fabric", ["server.jar", "fabric-server-launch.jar"], "-jar fabric-server-launch.jar"),
        ("vanilla", [], "-jar server.jar nogui"),
    ],
)
def test_the_start_hint_is_how_this_server_starts(make_server, flavor, jars, command):
    server = make_server(flavor)
    for name in jars:
        write(server.folder / name, "")

    assert command in shell(server.folder, "init", "--yes").stdout


@pytest.mark.slow
def test_a_chat_plugin_that_strips_the_mark_is_seen_and_another_prefix_offered(
    cleanup, make_server, provider
):
    server = make_server("paper")
    write_keys(server.folder, main=provider.url)
    write(server.folder / "plugins" / "Chatty-3.0.jar", "")
    action = '[[actions]]\nname="a"\ndescription="d"\ncommand="c"\ntriggers=["!AI"] # Mine\n'
    write(settings_path(server.folder), action)
    assert "chat: /ai hello" in shell(server.folder, "init", "--yes").stdout

    init = dbwapi_on_terminal(cleanup, server.folder, "init", "--no-datapack")
    init.answer("Add a second provider", "n")
    init.wait_for("Chatty treats a ! at the start")
    init.answer("to @ai?", "y")
    init.wait_for("@ai hello")

    settings = shell_data(server.folder, "config", "show")
    assert [trigger["prefix"] for trigger in settings["triggers"]] == ["@ai"]
    assert settings["actions"][0]["triggers"] == ["@ai"]
    assert "# Mine" in settings_path(server.folder).read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("system", "options", "answer", "saved"),
    [
        ("ru_RU", [], "n\nnone\n", None),
        ("ru_RU", [], "да\n14\n", "ru"),
        ("de_DE", [], "none\n", None),
        ("C", ["--yes", "--language", "JA"], "", "ja"),
    ],
)
def test_the_systems_language_is_offered(server, system, options, answer, saved):
    done = shell(server.folder, "init", *options, stdin=answer, env={"LANGUAGE": system})

    assert done.returncode == 0
    assert shell_data(server.folder, "config", "show")["language"] == (saved or "en")


@pytest.mark.parametrize(
    ("kind", "mod", "refusal"),
    [
        ("paper", None, "--no-aliases"),
        ("neoforge", "kubejs-neoforge-2101.7.2-build.1.jar", "--no-script"),
        ("fabric", "fabric-carpet-1.21-1.4.147.jar", "--no-script"),
    ],
)
@pytest.mark.slow
def test_the_closing_hint_has_the_slash_command_once_that_is_set_up(new_server, kind, mod, refusal):
    server = new_server(kind)
    if mod:
        write(server.folder / "mods" / mod, b"")

    assert "chat: !ai recipe piston" in shell(server.folder, "init", "--yes", refusal).stdout
    assert "chat: /ai recipe piston" in shell(server.folder, "init", "--yes").stdout
    assert "chat: /ai recipe piston" in shell(server.folder, "init", "--yes").stdout


def add_plugin_with_ai_command(server):
    manifest = "name: AutoItems\ncommands:\n  autoitems:\n    aliases: [AI]\n"
    write(server.folder / "plugins" / "AutoItems.jar", jar({"plugin.yml": manifest}))


def aliased_words(server):
    return yaml.safe_load((server.folder / "commands.yml").read_text())["aliases"].keys()


@pytest.mark.slow
def test_a_plugins_command_gets_no_alias(new_server):
    add_plugin_with_ai_command(server := new_server("paper"))

    shown = shell(server.folder, "init", "--yes").stdout

    assert aliased_words(server) == {"dbwapi", "icanhasbukkit"}
    assert "AutoItems also has a command /ai" in shown
    assert "chat: !ai recipe piston" in shown


@pytest.mark.slow
def test_an_alias_that_hides_a_newer_plugins_command_is_found_and_taken_out(make_server):
    server = make_server("paper")
    shell(server.folder, "init", "--yes")
    add_plugin_with_ai_command(server)

    assert "/ai hides a command of AutoItems" in shell(server.folder, "doctor").stdout
    shell(server.folder, "init", "--yes")

    assert aliased_words(server) == {"dbwapi", "icanhasbukkit"}
    assert "hides" not in shell(server.folder, "doctor").stdout


@pytest.mark.slow
def test_the_closing_hint_keeps_the_prefix_if_the_alias_is_the_admins_own(new_server):
    server = new_server("paper")
    write(server.folder / "commands.yml", 'aliases:\n  ai: ["say mine"]\n')

    assert "chat: !ai recipe piston" in shell(server.folder, "init", "--yes").stdout
