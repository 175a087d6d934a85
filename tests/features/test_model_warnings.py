"""What an admin with three key names and six models reads when some of the models fail."""

import contextlib

import pytest

from bridge.ai.routing.model_record import SmallContext
from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.text.spans import Status
from tests.harness import (
    KEY,
    NO_COOLDOWN,
    NO_WAIT,
    eventually,
    say,
    shell,
    write_keys,
    write_settings,
)
from tests.mock_provider import failure

ALL_SIX = "a.one, a.two, b.one, b.two, c.one, c.two"
NO_PRICES = 200, {}, {"data": []}


def three_keys(url, **fields):
    models = [{"name": "one"}, {"name": "two"}]
    return {name: {"apiUrl": url, "apiKey": KEY, "models": models, **fields} for name in "abc"}


async def run(host, line):
    return await host.commands.run(Sender(Channel.SHELL), f"dbwapi {line}")


@pytest.fixture
async def open_host(make_server, provider):
    folder = make_server(start=False).folder
    async with contextlib.AsyncExitStack() as stack:

        async def open_with(**fields):
            write_settings(folder, NO_WAIT)
            write_keys(folder, **three_keys(provider.url, **fields))
            return await stack.enter_async_context(build_host(Paths(folder)).open())

        yield open_with


@pytest.mark.parametrize(
    "line", ["status", "reload", "model list", "model info b.two", "keyname budget b 9", "ai test"]
)
async def test_missing_prices_are_one_warning_that_names_every_model(open_host, provider, line):
    provider.replies(NO_PRICES)
    host = await open_host(monthlyBudgetUsd=5)
    await host.ai.look_up_prices()

    text = (await run(host, line)).text

    assert text.count("dbwapi model price") == 1
    assert f"The bridge cannot use {ALL_SIX}, because" in text


async def test_a_new_model_joins_the_warning_about_prices(open_host, provider):
    provider.replies(NO_PRICES)
    host = await open_host(monthlyBudgetUsd=5)

    text = (await run(host, "model add c.three")).text

    assert text.count("dbwapi model price") == 1
    assert f"{ALL_SIX}, c.three, because" in text


async def test_spent_budgets_are_one_warning(open_host):
    models = [{"name": name, "price": {"input": 1, "output": 1}} for name in ("one", "two")]
    host = await open_host(monthlyBudgetUsd=0, models=models)

    text = (await run(host, "status")).text

    assert text.count("dbwapi keyname budget") == 1
    assert f"budget of a, b, c is spent, so the bridge cannot use {ALL_SIX} until" in text


async def test_small_contexts_are_one_warning_with_a_size_that_suits_them_all(open_host):
    host = await open_host()
    for name, tokens in (("a.one", 2048), ("c.two", 16_384)):
        host.ai.health.learn_context(host.config.models[name], SmallContext(tokens, 1000, True))

    [warning] = host.ai.warnings()

    assert "a.one (2,048 tokens), c.two (16,384 tokens)" in warning
    assert "OLLAMA_CONTEXT_LENGTH=32768" in warning


async def test_keys_that_are_not_in_the_environment_are_one_warning(open_host):
    host = await open_host(apiKey="env:NO_SUCH_VARIABLE")

    for line in ("status", "model list", "ai test"):
        text = (await run(host, line)).text
        assert text.count("NO_SUCH_VARIABLE") == 1
        assert "The API keys of a, b, c should" in text


async def test_one_failed_model_of_six_is_reported_as_that(open_host, provider):
    host = await open_host()
    provider.replies(failure(503))

    reply = await run(host, "ai test b.two")

    assert reply.status is Status.FAILED
    assert reply.text.startswith("b.two did not answer: server error (HTTP 503")
    assert reply.data["kind"] == "ALL_FAILED"
    assert "models" not in (await run(host, "status")).data["problems"]
    assert host.ai.outage(0, [host.config.models["b.two"]]).startswith("b.two did not answer")


async def test_six_models_that_fail_alike_share_one_reason(open_host, provider):
    host = await open_host()
    provider.replies(failure(503))

    text = (await run(host, "ai test")).text

    assert text.startswith(f"ALL_FAILED: No model answered. {ALL_SIX}: server error (HTTP 503")
    assert text.count("server error") == 1


async def test_a_rejected_key_is_called_wrong_until_it_is_replaced(open_host, provider):
    host = await open_host()
    provider.replies(failure(401))

    for line in ("ai test b.one", "ai test b.two", "status", "model list", "keyname models b"):
        text = (await run(host, line)).text
        assert "is wrong" in text
        assert text.count("dbwapi keyname setkey b") == 1
        assert "try again" not in text.casefold()

    await run(host, "keyname setkey b another-key")
    assert host.ai.warnings() == []


async def test_a_key_is_no_longer_blamed_once_the_provider_accepts_it(open_host, provider):
    host = await open_host()
    provider.replies(failure(401), failure(404, "No such model"))
    await run(host, "ai test b.one")
    await run(host, "model enable b.one")

    text = (await run(host, "ai test b.one")).text

    assert "unknown model" in text
    assert "setkey" not in text


def test_a_player_is_not_told_to_try_again_after_a_rejected_key(server, provider, start_bridge):
    provider.replies(failure(401))
    start_bridge(NO_COOLDOWN)
    steve = server.join("Steve")

    for question in ("!ai first", "!ai second"):
        assert say(steve, question).endswith("until an admin fixes its setup. Tell an admin.")


@pytest.mark.slow
def test_start_up_gives_the_warning_about_prices_once(server, provider, start_daemon):
    provider.replies(NO_PRICES)
    write_keys(server.folder, **three_keys(provider.url, monthlyBudgetUsd=5))
    daemon = start_daemon(server)

    eventually(lambda: f"cannot use {ALL_SIX}, because" in daemon.output)
    shell(server.folder, "model", "list")

    assert daemon.output.count("model price") == 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a nosuch", "a.nosuch"),
        ("a gpt-4.1 100", "a.gpt-4.1"),
        ("a. new", "a.new"),
        ("a 4o", "a.4o"),
    ],
)
async def test_a_space_in_place_of_the_dot_is_shown_the_right_form(open_host, typed, meant):
    reply = await run(await open_host(), f"model add {typed}")

    assert reply.status is Status.BAD_SYNTAX
    assert reply.text.splitlines()[0].endswith(f"not a space: dbwapi model add {meant}")


async def test_a_key_that_is_typed_in_place_of_the_model_is_not_shown(open_host):
    key = "sk-proj-a1B2c3D4e5F6g7H8i9J0"

    assert key not in (await run(await open_host(), f"model add a {key}")).text


async def test_a_model_with_no_key_name_is_shown_an_example(open_host):
    reply = await run(await open_host(), "model add gpt-4o 100")

    assert "Write the key name, a dot and the model's name" in reply.text
