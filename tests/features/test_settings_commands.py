"""The `config` commands, and what the log may not change."""

import asyncio
import contextlib
import json
import re
import tomllib

import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.config.catalog import Kind, describe
from bridge.features import build_host
from tests.harness import (
    NO_COOLDOWN,
    confirm,
    eventually,
    say,
    settings_path,
    shell,
    shell_data,
    write_keys,
    write_plugin,
    write_settings,
)
from tests.mock_provider import dead_url, failure

LOG = Channel.SERVER_CONSOLE
SHOP = """
from dataclasses import dataclass

@dataclass
class Own:
    emeralds: int = 3
    api_token: str = ""
    motto: str = ""

def setup(bridge):
    own = bridge.own_settings(Own)
    loads = bridge.keep("loads", list)
    loads.append(own.emeralds)
    bridge.command("shop loads")(lambda sender: loads)
    bridge.trigger("!shop")(lambda chat: None)
"""
GUARDED = """
confirmRiskyCommands = false
[questionLog]
days = 0
privateText = true
[[triggers]]
prefix = "!ai"
[[triggers]]
prefix = "!staff"
aliases = ["!s"]
ranks = ["staff"]
[[triggers]]
prefix = "!all"
public = true
[[ranks]]
name = "staff"
permissionLevel = 3
[[ranks]]
name = "vip"
tag = "vip"
[[ranks]]
name = "free"
tag = "free"
[[actions]]
name = "rain"
description = "Rain"
command = "weather rain"
permissionLevel = 0
triggers = ["!s"]
[[actions]]
name = "day"
description = "Day"
command = "time set day"
ranks = ["vip"]
"""


class Admin:
    def __init__(self, host):
        self.host = host

    @property
    def file(self):
        return self.host.paths.settings.read_bytes().decode()

    @property
    def settings(self):
        return self.host.config.settings

    async def __call__(self, line, channel=Channel.SHELL, *, works=True):
        reply = await self.host.commands.run(Sender(channel), f"dbwapi {line}")
        assert (not reply.status) == works, reply.text
        assert "bug" not in reply.text.replace("debug", "")
        return reply

    def tab(self, line):
        return self.host.commands.tree.suggest(f"dbwapi {line}").words


@pytest.fixture
async def open_with(make_server):
    folder = make_server(start=False).folder
    write_plugin(folder, "shop", SHOP)

    async with contextlib.AsyncExitStack() as stack:

        async def open_host(settings=None, **key_names):
            if settings is not None:
                write_settings(folder, settings)
            write_keys(folder, **key_names)
            return Admin(await stack.enter_async_context(build_host(Paths(folder)).open()))

        yield open_host


def test_every_setting_has_a_meaning(tmp_path):
    settings = list(describe(build_host(Paths(tmp_path)).config.settings).walk())
    blocks = [setting.item("*") for setting in settings if setting.kind is Kind.BLOCKS]
    settings += [field for block in blocks for field in block.settings]

    assert len(settings) > 70
    assert [setting.key for setting in settings if not setting.about.meaning] == []


async def test_every_setting_takes_its_own_value_back_and_no_comment_is_lost(open_with):
    admin = await open_with()
    comments, before = re.findall("#.*", admin.file), admin.settings
    waiting = (await admin("config list")).data

    while waiting:
        setting = waiting.pop()
        waiting += setting.get("settings", [])
        if "settings" not in setting and not setting["key"].startswith("plugins"):
            await admin(f"config set {setting['key']} {json.dumps(setting['value'])}")
    await admin("reload")

    assert (re.findall("#.*", admin.file), admin.settings) == (comments, before)


async def test_a_change_keeps_the_files_form_and_a_hand_edit(open_with):
    admin = await open_with("")
    by_hand = "\ufeff# Mine\r\nmaxLogFiles = 3\r\n[Question_Log]\r\nDAYS = 1 # why\r\n"
    write_settings(admin.host.paths.root, by_hand)

    reply = await admin("config set questionlog.days 30")

    assert "an edit that is not loaded yet" in reply.text
    assert admin.file == by_hand.replace("= 1", "= 30")
    assert (admin.settings.question_log.days, admin.settings.max_log_files) == (30, 20)
    await admin("config reset questionLog")
    assert admin.file == by_hand.replace("= 1", "= 7")


async def test_a_block_is_found_by_its_name_in_a_file_that_was_edited_by_hand(open_with):
    admin = await open_with('[[triggers]]\nprefix = "!a"\n[[triggers]]\nprefix = "!b"\n')
    write_settings(admin.host.paths.root, '[[triggers]]\nprefix = "!b"\n')

    await admin("config persona set !b memory 1")

    assert admin.file == '[[triggers]]\nprefix = "!b"\nmemory = 1\n'
    assert "dbwapi reload" in (await admin("config persona set !a memory 1", works=False)).text


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("config set gateway.prot 1", "Did you mean gateway.port?"),
        ("config get port", "Did you mean gateway.port?"),
        ("config set gateway.port 70000", "gateway.port must be a whole number from 1 to 65535"),
        ("config set gateway.port x", "must be a whole number from 1 to 65535"),
        ("config set debugLogging maybe", "must be true or false"),
        ("config set retryWaitSeconds nan", "must be from 0 to 600"),
        ("config set language xx", "must be one of en"),
        ("config set gateway {port = 1, prot = 2}", "Did you mean port?"),
        ("config set blockedWords [1", "must be a list"),
        ("config add chatPatterns (", "not a valid regular expression"),
        ("config add language ru", "not a list"),
        ("config set plugins.shop.emeralds many", "must be a whole number"),
        ('config set plugins.shop {emeralds = "many"}', "emeralds must be a whole number"),
        ("config set triggers.ai.name \ud800", "cannot store"),
        ("config set plugins.shop.apiToken ****", "only hides the saved value"),
        ("config persona add !Shop", "the plugin shop already uses the prefix !shop"),
        ("config persona set !ai aliases !shop", "the plugin shop already uses the prefix !shop"),
        ("config persona add !AI", "two personas in [[triggers]] have the prefix"),
        ("config persona set !ai colour red", "Did you mean color?"),
        ("config persona set !ai ranks vip", "no rank with that name"),
        ("config persona reset !ai prefix", "has no default"),
        ("config persona remove !aj", "Did you mean !ai?"),
        ("config rank add vip playerDailyLimit 5", "must say who has it"),
        ("config blocked add a*b", "use * only at the start or end"),
        ("config blocked remove word", "no such entry"),
    ],
)
async def test_a_bad_value_is_explained_and_changes_nothing(open_with, line, said):
    admin = await open_with("# Mine\n")
    before = admin.settings

    assert said in (await admin(line, works=False)).text
    assert (admin.file, admin.settings) == ("# Mine\n", before)


@pytest.mark.parametrize("settings", ["", None, 'triggers = [{Prefix = " !ai"}] # why\n'])
async def test_personas_are_added_changed_and_removed_down_to_none(open_with, settings):
    admin = await open_with(settings)

    async def prefixes():
        in_force = admin.settings
        await admin("reload")
        assert admin.settings == in_force
        return [block["name"] for block in (await admin("config persona list")).data["settings"]]

    await admin('config persona add !sage "Hm" # is all that you say, {player}.')
    await admin("config persona set sage color Dark Red")
    await admin("config persona set !SAGE aliases !s, !мудрец")
    assert await prefixes() == ["!ai", "!sage"]
    sage = admin.settings.triggers[1]
    assert sage.system == '"Hm" # is all that you say, {player}.'
    assert (sage.color, sage.aliases) == ("dark_red", ("!s", "!мудрец"))

    await admin("config persona reset !sage color")
    assert admin.settings.triggers[1].color is None
    await admin("config persona remove !ai")
    await admin("config persona remove !sage")
    assert await prefixes() == []
    await admin("config reset triggers")
    assert await prefixes() == ["!ai"]


async def test_ranks_actions_and_blocked_words_are_changed_by_command(open_with):
    admin = await open_with()

    await admin("config rank add vip players Steve, Alex")
    await admin("config rank set vip playerDailyLimit 200")
    await admin('config add actions {name = "w", description = "d", command = "weather clear"}')
    parameters = 'parameters = {k = {type = "choice", choices = ["rain"]}}'
    await admin(f'config set actions.w {{name = "x", command = "weather {{k}}", {parameters}}}')
    await admin("config add actions.x.ranks vip")
    for line in ("add grief*", "add two words", "remove GRIEF*"):
        await admin(f"config blocked {line}")

    saved = tomllib.loads(admin.file)
    assert saved["ranks"] == [
        {"name": "vip", "players": ["Steve", "Alex"], "playerDailyLimit": 200}
    ]
    assert admin.settings.actions[0].parameters["k"].choices == ("rain",)
    assert (await admin("config blocked list")).data == ["two words"]
    await admin("config rank remove vip", works=False)
    await admin("config remove actions x")
    await admin("config rank remove vip")
    assert not {"ranks", "actions"} & tomllib.loads(admin.file).keys()


async def test_a_plugin_may_have_commands_called_persona_rank_and_blocked(open_with):
    admin = await open_with()
    usages = ["rank set <player> <rank>", "persona list", "blocked add <player>"]
    lines = [f"    bridge.command({usage!r})(lambda *_: 'Mine')\n" for usage in usages]
    write_plugin(admin.host.paths.root, "guild", "def setup(bridge):\n" + "".join(lines))
    await admin("reload")

    for line in ("rank set Steve vip", "persona list", "blocked add Steve"):
        assert (await admin(line)).text == "Mine"


async def test_a_change_reloads_only_the_plugin_that_it_is_for(open_with):
    admin = await open_with()
    write_plugin(admin.host.paths.root, "draft", "def setup(bridge): 1 / 0")

    for line in ("set maxLogFiles 3", "persona add !sage", "blocked add grief"):
        assert (await admin(f"config {line}")).data["warnings"] == []
    assert (await admin("shop loads")).text == "[3]"

    await admin("config set plugins.shop.emeralds 4")
    await admin("config set plugins.shop.enabled false")
    await admin("shop loads", works=False)
    await admin("config set plugins.shop.enabled true")
    assert (await admin("shop loads")).text == "[3, 4, 4]"


async def test_quotes_around_a_pattern_are_not_part_of_it(open_with):
    admin = await open_with()
    pattern = r"(?P<player>\w+) says (?P<text>.*)"

    await admin(f'config add chatPatterns "{pattern}"')

    assert admin.settings.chat_patterns == (pattern,)


@pytest.mark.parametrize(
    ("typed", "is_key"),
    [
        (".motto the key to success", False),
        (".emeralds 123456789", False),
        (' {motto = "Hello"}', False),
        (".apiToken hunter2", True),
        (' {api_token = "hunter2"}', True),
        (".motto sk-1234567890abcdefgh", True),
    ],
)
async def test_the_log_is_warned_of_a_key_only_if_a_value_looks_like_one(open_with, typed, is_key):
    admin = await open_with()

    for channel in (LOG, Channel.CHAT):
        reply = await admin(f"config set plugins.shop{typed}", channel, works=False)
        assert ("that key" in reply.text) == is_key


async def test_tab_offers_keys_and_then_their_values(open_with):
    admin = await open_with()

    assert admin.tab("config set gateway.p") == ["gateway.port"]
    assert admin.tab("config get plugins.shop.em") == ["plugins.shop.emeralds"]
    assert admin.tab("config set gateway.enabled ") == ["false", "true"]
    assert admin.tab("config set language ") == ["en", "ja", "ru"]
    assert admin.tab("config persona set !ai co") == ["color", "cooldownSeconds"]
    assert admin.tab("config persona set !ai color gr") == ["gray", "green"]


@pytest.mark.parametrize(
    "line",
    [
        "config set trustOfflineOps true",
        "config set TRUST_offline-ops true",
        "config set commandPermissionLevel 0",
        "config reset confirmRiskyCommands",
        "config add chatPatterns (?P<player>.+):(?P<text>.*)",
        "config set gateway.host 0.0.0.0",
        "config set gateway {dailyLimit = 1, Enabled = true}",
        "config reset questionLog",
        "config set questionLog.days 7",
        "config set actions []",
        "config reset actions",
        "config remove actions rain",
        "config set actions.day.permissionLevel 0",
        "config set plugins.shop.enabled false",
        "config persona set !ai public true",
        "config persona set !all aliases !private",
        'config add triggers {prefix = "!p", public = true}',
        "config rank set vip players Steve",
        "config rank set vip tag free",
        "config rank set staff permissionLevel 2",
        "config add ranks.staff.players Steve",
        'config set ranks [{name = "staff", permissionLevel = 3}, {name = "vip", team = "all"}]',
        "config persona reset !staff ranks",
        "config persona set !staff ranks staff, free",
        'config set triggers [{prefix = "!ai", aliases = ["!s"]}]',
    ],
)
async def test_trust_is_changed_from_the_shell_and_never_through_the_log(open_with, line):
    admin = await open_with(GUARDED)

    assert "Use dbwapi in a terminal" in (await admin(line, LOG, works=False)).text
    assert admin.file == GUARDED
    await admin(line, Channel.PAGE)


async def test_the_log_may_make_changes_that_trust_nobody_new(open_with):
    admin = await open_with(GUARDED)

    await admin("config set gateway {dailyLimit = 1}", LOG)
    await admin("config rank set free players Steve", LOG)
    await admin("config rank set vip playerDailyLimit 9", LOG)
    await admin("config rank set staff permissionLevel 4", LOG)
    await admin("config persona add !new", LOG)

    assert (admin.settings.gateway.daily_limit, len(admin.settings.triggers)) == (1, 4)


async def test_the_log_cannot_widen_an_action_that_is_only_in_the_file_so_far(open_with):
    admin = await open_with(GUARDED.partition("[[actions]]")[0])
    write_settings(admin.host.paths.root, GUARDED)

    await admin("config rank set vip players Steve", LOG, works=False)

    assert admin.file == GUARDED


async def test_a_plugins_secret_is_saved_and_never_shown_through_the_log(open_with, caplog):
    admin = await open_with()
    caplog.set_level("INFO")

    replies = [await admin("config set plugins.shop.apiToken hunter2")]
    await admin("config set plugins.shop.motto swordfish")
    replies.append(await admin("config list", Channel.PAGE))
    lines = ("config show", "config list", "config get plugins", "config get plugins.shop.motto")
    logged = [await admin(line, LOG) for line in lines]

    assert admin.settings.plugins == {"shop": {"api_token": "hunter2", "motto": "swordfish"}}
    assert "hunter2" not in f"{replies} {logged} {caplog.text}"
    assert "swordfish" not in f"{logged} {caplog.text}"
    assert "config set plugins.shop.motto ****" in caplog.text


@pytest.mark.parametrize("name", ["token", "token-1", "password.main", "secret word"])
async def test_a_secret_in_a_plugins_table_is_hidden_whatever_its_name_ends_in(open_with, name):
    admin = await open_with(f'[plugins.other]\nbots = {{size = 1, "{name}" = "hunter2"}}\n')

    assert "hunter2" not in str(await admin("config list", Channel.PAGE))


def listing(*names, **more):
    return 200, {}, {"data": [{"id": name, **more} for name in names]}


@pytest.mark.parametrize(
    ("reply", "name", "is_listed", "nearest"),
    [
        (listing("llama-3.3-70b", "qwen"), "lama-3.3-70b", False, "p.llama-3.3-70b"),
        (listing("openai/gpt-oss-120b"), "gpt-oss", False, "p.openai/gpt-oss-120b"),
        (listing("qwen"), "other", False, None),
        (listing("models/gemini-pro"), "gemini-pro", True, None),
        (listing("models/gemini-pro"), "models/gemini-pro", True, None),
        (listing("qwen3:latest"), "qwen3", True, None),
        (listing("qwen3:8b"), "qwen3", False, "p.qwen3:8b"),
        (listing("a.gguf", owned_by="llamacpp"), "any", None, None),
        (listing(), "any", None, None),
        (failure(404), "any", None, None),
    ],
)
async def test_model_add_warns_only_if_the_provider_surely_lacks_the_model(
    open_with, provider, reply, name, is_listed, nearest
):
    admin = await open_with(p=provider.url)
    provider.replies(reply)

    added = await admin(f"model add p.{name}")

    assert (added.data["isListed"], added.data["nearest"]) == (is_listed, nearest)
    assert ("does not list" in added.text) == (is_listed is False)
    assert f"p.{name}" in admin.host.config.models


@pytest.mark.slow
async def test_model_add_gives_up_on_a_provider_that_is_silent_or_down(open_with, provider):
    admin = await open_with(p=provider.url, down=dead_url())
    provider.hold()

    for model in ("p.x", "down.x"):
        assert (await admin(f"model add {model}")).data["isListed"] is None
    assert "gave no list" in (await admin("keyname models down", works=False)).text


@pytest.mark.parametrize(("reply", "is_listed"), [(failure(500), None), (listing("a", "b"), True)])
async def test_a_provider_is_asked_once_for_several_models(open_with, provider, reply, is_listed):
    admin = await open_with(p=provider.url)
    provider.replies(reply, listing("other"))

    for name in ("a", "b"):
        assert (await admin(f"model add p.{name}")).data["isListed"] is is_listed


async def test_a_model_that_was_just_installed_gets_no_warning(open_with, provider):
    admin = await open_with(p=provider.url)
    provider.replies(listing("m"), listing("m", "new"))
    await admin("keyname models p")

    assert (await admin("model add p.new")).data["isListed"]


async def test_other_changes_do_not_wait_for_a_providers_list(open_with, provider):
    admin = await open_with(p=provider.url)
    provider.hold()
    adding = asyncio.create_task(admin("model add p.x"))
    await asyncio.sleep(0)

    await admin("config set maxLogFiles 3")

    assert "p.x" in admin.host.config.models
    assert not adding.done()
    adding.cancel()


async def test_a_providers_models_and_the_presets_are_listed(open_with, provider):
    admin = await open_with(p=provider.url)
    provider.replies(listing("m", "new", "whisper-1"))

    offered = (await admin("keyname models p")).data
    presets = {preset["title"]: preset for preset in (await admin("keyname presets")).data}
    await admin(f"keyname add g {presets['Gemini']['apiUrl']}")

    assert [(m["model"], m["isAdded"]) for m in offered["models"]] == [
        ("p.m", True),
        ("p.new", False),
    ]
    assert offered["others"] == ["whisper-1"]
    assert admin.host.config.key_names["g"].reset_timezone == "America/Los_Angeles"


async def test_a_budget_names_the_models_that_it_puts_out_of_use(open_with, provider):
    admin = await open_with(p=provider.url, q=provider.url)
    provider.replies(listing("m"), listing("m"))

    reply = await admin("keyname budget p 5")

    assert "cannot use p.m, because" in reply.text
    assert "dbwapi model price p.m <input> <output>" in reply.text
    again = await admin("keyname budget p 4")
    assert again.text.count("cannot use p.m") == 1
    assert "p.m" not in (await admin("keyname budget q -1")).text
    await admin("model price p.m 1 2")
    assert (await admin("keyname budget p 6")).data["unpricedModels"] == []


def test_a_persona_that_is_added_in_the_game_answers_at_once(server, provider, start_bridge):
    start_bridge(NO_COOLDOWN)
    op = server.join("Op", op=4)

    assert "Not done yet" in say(op, "!dbwapi config persona add !sage Speak in riddles.")
    assert "Added !sage" in confirm(op)
    say(op, "!sage hello")

    assert "Speak in riddles." in provider.requests[-1].prompt
    assert shell(server.folder, "config", "persona", "set", "sage", "system", "").returncode == 0
    assert 'system = ""' in settings_path(server.folder).read_text()


def test_an_open_question_and_unread_pages_outlast_a_change(server, provider, start_bridge):
    start_bridge()
    steve = server.join("Steve")
    provider.replies("\n".join(f"Line {number}." for number in range(40)))
    provider.hold()
    steve.chat("!ai hello")
    eventually(lambda: provider.requests)

    shell_data(server.folder, "config", "persona", "set", "ai", "memory", "2")
    provider.release()
    assert "Line 0." in steve.next_message().text
    eventually(lambda: "more" in steve.messages[-1].text)
    shell_data(server.folder, "config", "persona", "set", "ai", "memory", "3")
    steve.chat("!ai more")

    eventually(lambda: any("Line 12." in message.text for message in steve.messages))
    assert len(provider.requests) == 1


async def test_a_sentence_is_not_given_a_second_full_stop(tmp_path):
    (tmp_path / "server.properties").touch()
    async with build_host(Paths(tmp_path)).open() as host:
        changed, reset = [
            await host.commands.run(Sender(Channel.SHELL), f"dbwapi config {words}")
            for words in ("set triggers.!ai.system Be kind.", "reset triggers.!ai.system")
        ]

    assert changed.text == "Set triggers.!ai.system to: Be kind."
    assert not reset.text.endswith("..")
