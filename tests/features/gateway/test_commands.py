import asyncio
import socket

import httpx
import pytest

from bridge.commands.command import Channel
from tests.features.gateway.conftest import turn_on
from tests.harness import until, write_settings


async def test_a_token_is_never_made_through_the_log(gateway):
    reply = await gateway.run("gateway add lobby", Channel.SERVER_CONSOLE)

    assert "Run dbwapi gateway add in a terminal" in reply.text
    assert [token["name"] for token in (await gateway.run("gateway list")).data["tokens"]] == [
        "mod"
    ]


async def test_a_change_through_the_log_waits_for_confirm(gateway):
    await gateway.run("gateway grant mod guild")

    for words in ["remove mod", "grant mod bank", "revoke mod guild"]:
        assert (
            "Not done yet" in (await gateway.run(f"gateway {words}", Channel.SERVER_CONSOLE)).text
        )

    assert "mod guild" in (await gateway.run("gateway list")).text


async def test_a_mistake_names_its_cause(gateway):
    for words, cause in [
        ("add mod", "gateway remove mod"),
        ('add "a b"', "up to 32 letters"),
        ("remove mood", "Did you mean mod?"),
        (f"remove {gateway.token}", "dbw_****"),
        ("grant mod log", "reserved"),
        ("grant mod ../up", "cannot be a category"),
        ("grant mod pack.unheard", "No category"),
        ("revoke mod guild", "has no access to that category"),
    ]:
        reply = await gateway.run(f"gateway {words}")

        assert reply.status
        assert cause in reply.text


async def test_removing_a_token_ends_even_its_waiting_requests(gateway, provider):
    provider.hold()
    asking = asyncio.gather(gateway.ask("sent"), gateway.ask("queued"))
    await until(lambda: provider.requests and gateway.host.ai.queue.waiting)

    await gateway.run("gateway remove mod")

    assert [response.status_code for response in (*await asking, await gateway.ask())] == [401] * 3
    assert len(provider.requests) == 1


async def test_a_name_used_again_has_neither_the_old_token_nor_its_grants(gateway):
    await gateway.run("gateway grant mod guild")
    await gateway.run("gateway remove mod")

    token = await gateway.add("mod")

    assert (await gateway.ask()).status_code == 401
    assert (await gateway.ask(token=token)).status_code == 200
    assert "no categories" in (await gateway.run("gateway list")).text


async def test_reload_moves_the_gateway_and_turns_it_off(gateway):
    folder = gateway.host.paths.root
    await gateway.ask()

    moved = turn_on(folder)
    await gateway.run("reload")

    assert (await gateway.http.get(f"{moved}/models")).status_code == 200
    with pytest.raises(httpx.TransportError):
        await gateway.ask()

    write_settings(folder, "")
    await gateway.run("reload")

    with pytest.raises(httpx.TransportError):
        await gateway.http.get(f"{moved}/models")
    assert "The gateway is off" in (await gateway.run("gateway list")).text


async def test_a_reload_that_leaves_the_gateway_alone_drops_no_request(gateway, provider):
    provider.hold()
    asking = asyncio.create_task(gateway.ask())
    await until(lambda: provider.requests)

    await gateway.run("reload")
    provider.release()

    assert (await asking).status_code == 200


async def test_a_port_in_use_is_reported_and_tried_again_at_the_next_reload(gateway):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        url = turn_on(gateway.host.paths.root, taken.getsockname()[1])
        await gateway.run("reload")

        assert f"cannot listen on {url}" in (await gateway.run("gateway list")).text

    await gateway.run("reload")

    assert (await gateway.http.get(f"{url}/models")).status_code == 200
    assert (await gateway.run("gateway list")).data["problem"] is None
