import tracemalloc

import msgspec
import pytest

from bridge.common.secrets import Secret, mask, mask_possible_keys, mask_unless_name, scrub
from bridge.text.spans import safe_to_show


@pytest.mark.parametrize(("key", "shown"), [("abcde", "abcd****"), ("abcd", "****"), ("a", "****")])
def test_a_key_shows_at_most_its_first_four_characters(key, shown):
    assert mask(key) == f"{Secret(key)}" == shown


@pytest.mark.parametrize("secret", ["gsk_Zq81LmNo0pXyT4vB7", "Tr0ub4", "correct horse battery"])
def test_a_known_secret_is_starred_out_wherever_it_stands(secret):
    Secret(secret)

    assert scrub(f"a {secret}, ({secret}){secret}") == "a ****, (****)****"


def test_a_secret_cannot_be_smuggled_past_in_pieces_that_chat_would_join():
    Secret("gsk_Wd93KkPq2sUuV6")

    assert safe_to_show("gsk_Wd93§rKkPq2s\0UuV6") == "****"


def test_a_plain_word_used_as_a_key_is_hidden_only_in_what_its_provider_echoes():
    key = Secret("ollama")

    assert scrub("ask ollama") == "ask ollama"
    assert key.scrub_echo("Bad key: ollama") == "Bad key: ****"


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("dbwapi keyname setky groq short1", "dbwapi keyname setky groq shor****"),
        ("dbwapi config apiKey correcthorsebattery", "dbwapi config apiKey corr****"),
        ("keyname add config url correcthorsebattery", "keyname add config **** corr****"),
        ("dbwapi gsk_0123456789abcdef", "dbwapi gsk_****"),
        ("dbwapi x https://me:pw@example.com", "dbwapi x http****"),
        (
            "dbwapi model inf groq.llama-3.3-70b-versatile",
            "dbwapi model inf groq.llama-3.3-70b-versatile",
        ),
    ],
)
def test_what_may_be_a_key_in_a_mistyped_command_is_masked(typed, shown):
    assert mask_possible_keys(typed) == shown


@pytest.mark.parametrize(
    "typed",
    [
        "dbwapi config sett maxConcurrentRequests 8",
        "dbwapi config set maxConcurentRequests",
        "dbwapi config set max_concurrent_requests",
        "dbwapi config set MAXCONCURRENTREQUESTS",
        "dbwapi maxConcurrentRequests=8",
        "dbwapi confg set requestTimeoutSeconds 5",
    ],
)
def test_a_settings_name_is_not_masked_even_if_it_is_misspelt(typed):
    assert mask_possible_keys(typed) == typed


@pytest.mark.parametrize(
    "key",
    [
        "gsk_0123456789abcdef",
        "sk-my-local-secret-key",
        "AIzaSyBqKwVtRxLmNpQoZcDfGhJkTyUiEaWsXv",
        "qTzWnVbKxLpRmYcHsJdGfNaE",
        "https://me:password@example.com",
    ],
)
def test_a_key_in_the_place_of_a_settings_name_is_masked(key):
    assert mask_unless_name(key) == mask(key)
    for line in (f"dbwapi config set {key}", f"dbwapi maxConcurrentRequests={key}"):
        assert key not in mask_possible_keys(line)


def test_a_key_that_looks_like_a_setting_is_masked_where_a_key_belongs():
    assert mask_possible_keys("dbwapi keyname setky a myVerySecretPhrase").endswith(" myVe****")


@pytest.mark.parametrize("unit", ["://", "a"])
def test_a_huge_word_is_checked_for_keys_without_hanging(unit):
    word = "." + unit * 2_000_000

    assert mask_possible_keys(word) == Secret("").scrub_echo(word) == word


def test_text_that_is_all_keys_is_scrubbed_in_little_memory(cleanup):
    text = Secret("gsk_Hh55JjKk0oPpQq7").reveal() * 10_000
    tracemalloc.start()
    cleanup.callback(tracemalloc.stop)

    assert scrub(text) == "****"
    assert tracemalloc.get_traced_memory()[1] < 4 * len(text)


def test_no_encoder_takes_a_secret():
    with pytest.raises(TypeError):
        msgspec.json.encode({"password": Secret("hunter2-hunter2")})
