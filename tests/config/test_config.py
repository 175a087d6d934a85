import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.common.errors import ConfigError
from bridge.common.paths import Paths
from bridge.config.decoding import decode
from bridge.config.keynames import clean_key, key_variable
from bridge.features import build_host
from tests.harness import KEY, ROOT, keys_path, settings_path, write, write_keys, write_settings

URL = "https://api.example.com/v1"


@pytest.fixture
def config(tmp_path):
    config = build_host(Paths(tmp_path)).config
    config.load()
    return config


def test_missing_files_are_written_and_hold_the_defaults(tmp_path, config):
    assert config.settings == type(config.settings)()
    assert settings_path(tmp_path).read_bytes() == settings_path(ROOT).read_bytes()
    assert json.loads(keys_path(tmp_path).read_bytes()) == {"keyNames": {}}


def test_each_commented_out_example_in_the_default_file_loads(tmp_path, config):
    lines = settings_path(tmp_path).read_text().split("\n")
    examples = [
        line[2:] if line.startswith("# [") or line.split(" ")[2:3] == ["="] else line
        for line in lines
    ]
    write_settings(tmp_path, "\n".join(examples))

    config.load()

    assert (config.settings.triggers[0].name, config.settings.actions[0].name) == (
        "Guide",
        "set_weather",
    )


def test_the_example_key_names_load(tmp_path, config):
    write(keys_path(tmp_path), keys_path(ROOT).with_suffix(".example.json").read_bytes())

    config.load()

    assert len(config.models) == 3


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_a_key_file_made_in_an_editor_becomes_private(tmp_path, config):
    keys_path(tmp_path).chmod(0o644)

    config.load()

    assert keys_path(tmp_path).stat().st_mode & 0o777 == 0o600


def test_files_as_people_save_them_give_the_same_result(tmp_path, config):
    write_settings(
        tmp_path,
        '\ufeff  Debug_Logging = "true" \r\n[[Triggers]]\r\nPrefix = " !a "\r\ncolor = "Dark Red"',
    )
    entry = {
        "APIURL": f" {URL} ",
        "apikey ": f"Bearer {KEY}\n",
        "Models": [{"Name": "M ", "dailyLimit": "5"}],
    }
    write(
        keys_path(tmp_path),
        "\ufeff" + json.dumps({"keynames": {" Groq": entry}}, indent=1).replace("\n", "\r\n"),
    )

    config.load()

    trigger, model = config.settings.triggers[0], config.models["Groq.M"]
    assert (config.settings.debug_logging, trigger.prefix, trigger.color) == (
        True,
        "!a",
        "dark_red",
    )
    assert (model.provider.url, model.provider.key.reveal()) == (f"{URL}/chat/completions", KEY)
    assert model.entry.daily_limit == 5


ACTION = '[[actions]]\nname = "a"\ndescription = "d"\n'


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("debugLogging = true\nmaxLogFiles = = 3", "line 2"),
        ("debugLogging = True", "true and false are lower case"),
        ("requestTimeoutSecond = 5", "Did you mean requestTimeoutSeconds?"),
        ("requestTimeoutSeconds = 601", "requestTimeoutSeconds is 601, but must be from 1 to 600"),
        ("penaltyCurveFactor = nan", "penaltyCurveFactor must be a number above 0"),
        ("flushIntervalMinutes = 0", "must be a number above 0, up to 525600"),
        ("maxConcurrentRequests = 0", "maxConcurrentRequests must be a whole number from 1 to 100"),
        (f"pluginDailyLimit = {2**60}", "pluginDailyLimit must be a whole number from -1 to "),
        ("blockedWords = 'spam'", "blockedWords must be a list in [ ]"),
        ("blockedWords = [1]", "blockedWords[0] must be text in quotes"),
        ("gateway = 1", "gateway must be a group of keys"),
        ("[gateway]\nhost = ''", "gateway.host must not be empty"),
        ("[[triggers]]\nprefix = '!a'\ncolor = 1", "triggers.!a.color must be one of aqua"),
        ("[[ranks]]\nname = 'vip'\nonlyModels = []", "ranks.vip.onlyModels must be true or false"),
        (
            "commandPermissionLevel = true",
            "commandPermissionLevel must be a whole number from 0 to 4",
        ),
        ("debugLogging = true\nDEBUGLOGGING = false", "'debugLogging' appears twice"),
        (
            "[gateway]\ndebugLogging = true",
            "debugLogging in gateway. This setting belongs to no section. Move it above the first",
        ),
        ("[[triggers]]\nsystem = 'x'", "triggers[0]: the key prefix is missing"),
        (
            "[[triggers]]\nprefix = '!a'\n[[triggers]]\nprefix = '!A'",
            "two personas in [[triggers]] have the prefix !a",
        ),
        (
            "[[triggers]]\nprefix = '!a'\ncolor = 'pink'",
            "triggers.!a.color must be one of aqua, black",
        ),
        ("[triggers]\nprefix = '!a'", "write [[triggers]], with two brackets"),
        (ACTION + 'command = "seed"\ntriggers = ["ai"]', "from that list. Did you mean !ai?"),
        ("chatPatterns = ['(']", "chatPatterns[0] is not a valid regular expression"),
        ("chatPatterns = ['(.*): (.*)']", "(?P<player>...)"),
        (ACTION + 'command = "give {player} {item}"', "{item} must be both in command and under"),
        (ACTION + 'command = "xp {n}"\nparameters.n = {type = "int"}', "needs both min and max"),
        (
            ACTION + 'command = "say {t}"\nparameters.t = {type = "text"}',
            "must be one of bool, choice, int",
        ),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("# é".encode("utf-16"), "Save as, set Encoding to UTF-8"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_bad_settings_are_explained_and_change_nothing(tmp_path, config, toml, words):
    write_settings(tmp_path, "maxLogFiles = 7")
    config.load()
    before = write(settings_path(tmp_path), toml).read_bytes()

    with pytest.raises(ConfigError) as caught:
        config.load()

    assert "aidbwapi_core-common.toml" in str(caught.value)
    assert words in str(caught.value)
    assert str(caught.value).endswith("run dbwapi reload.")
    assert (config.settings.max_log_files, settings_path(tmp_path).read_bytes()) == (7, before)


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"apiKey": KEY}, "keyNames.groq: the key apiUrl is missing"),
        ({"apiUrl": KEY}, "apiUrl is not a valid URL"),
        ({"apiUrl": "http://host:99999"}, "apiUrl is not a valid URL"),
        ({"apiUrl": URL, "apiKeys": KEY}, "Did you mean apiKey?"),
        ({"apiUrl": URL, KEY: "apiKey"}, "unknown key sk-p****"),
        ({"apiUrl": URL, "apiKey": f"“{KEY}”"}, "Copy it again"),
        ({"apiUrl": URL, "resetTimezone": "Asia/Tokio"}, "Did you mean Asia/Tokyo?"),
        (
            {"apiUrl": URL, "models": [{"name": "m", "dailyLimit": -2}]},
            "models[0].dailyLimit must be a whole number of at least -1",
        ),
        ({"apiUrl": URL, "models": [{"name": "m"}, {"name": "m"}]}, "the model m is listed twice"),
        (
            {"apiUrl": URL, "models": [{"name": "m", "params": {"stream": True}}]},
            "cannot set stream",
        ),
    ],
)
def test_bad_key_names_are_explained_without_the_key(tmp_path, config, entry, words):
    write_keys(tmp_path, groq=entry)

    with pytest.raises(ConfigError) as caught:
        config.load()

    assert words in str(caught.value)
    assert KEY[:8] not in str(caught.value)


def test_broken_json_is_reported_by_line_and_the_other_file_still_loads(tmp_path, config):
    write(keys_path(tmp_path), '{"keyNames": {\n"a": {},\n}}')
    write_settings(tmp_path, "maxLogFiles = 7")

    with pytest.raises(ConfigError, match=r"keynames\.json: line \d"):
        config.load()

    assert config.settings.max_log_files == 7


async def test_a_saved_setting_keeps_comments_order_and_line_endings(tmp_path, config):
    before = "\ufeff# Mine\r\nDebugLogging = false  # why\r\n\r\n[gateway]\r\nport = 1\r\n"
    write_settings(tmp_path, before)

    await config.save_setting("debugLogging", True)
    assert settings_path(tmp_path).read_bytes().decode() == before.replace("false", "true")

    await config.save_setting("requestTimeoutSeconds", 9)
    config.load()
    assert (config.settings.request_timeout_seconds, config.settings.gateway.port) == (9, 1)


async def test_key_names_are_never_saved_over_a_hand_edit(tmp_path, config):
    write_keys(tmp_path, by_hand=URL)
    edited = keys_path(tmp_path).read_bytes()

    with pytest.raises(ConfigError, match="dbwapi reload"):
        await config.edit_key_names(dict.clear)

    assert keys_path(tmp_path).read_bytes() == edited


DEBRIS = [
    "Bearer ",
    "bearer\t",
    "Authorization:",
    '"',
    "'",
    " ",
    "\x1f",
    "\u2003",
    "\ufeff",
    "env:",
    "A",
]


@given(st.lists(st.sampled_from(DEBRIS)).map("".join))
def test_a_key_that_is_not_a_variable_as_typed_does_not_become_one_on_its_way_to_disk(typed):
    saved = clean_key(typed).strip()

    assert (key_variable(typed) is None) == (key_variable(clean_key(saved)) is None)


async def test_saving_one_setting_puts_no_other_hand_edit_in_force(tmp_path, config):
    write_settings(tmp_path, "maxLogFiles = 3")

    await config.save_setting("debugLogging", True)

    assert (config.settings.debug_logging, config.settings.max_log_files) == (True, 20)


def test_nothing_that_holds_a_key_prints_it(tmp_path, config):
    write_keys(tmp_path, groq=f"https://user:{KEY}@example.com/v1?key={KEY}")

    config.load()

    assert KEY[:8] not in f"{config.key_names} {config.models}"


@pytest.mark.parametrize(
    ("key", "shown"),
    [
        ("monthlySpendingLimitInUsDollars", True),
        ("monthly_spending_limit_in_dollars", True),
        ("MONTHLY-CAP-FOR-GPT4", True),
        (KEY, False),
        ("gsk_AbCdEfGhIjKlMnOpQrStUvWxYz", False),
    ],
)
def test_an_unknown_key_is_named_unless_it_may_be_a_secret(tmp_path, key, shown):
    write_settings(tmp_path, f"{key} = 1")

    with pytest.raises(ConfigError) as caught:
        build_host(Paths(tmp_path)).config.read_settings()

    assert (f"unknown key {key}." in str(caught.value)) == shown


def test_a_damaged_file_of_a_remote_server_is_not_named_by_its_local_copy(tmp_path):
    with pytest.raises(ConfigError, match=r"^Cannot load ops\.json: "):
        decode(tmp_path / ".aidbwapi" / "copy-of-server" / "ops.json", b"[{", list)
