import asyncio
import gzip

import pytest

from bridge.features.gateway import listener, requests
from tests.features.gateway.conftest import turn_on
from tests.harness import until


def head(token, *headers):
    lines = ["POST /v1/chat/completions HTTP/1.1", "Host: x", f"Authorization: Bearer {token}"]
    return "\r\n".join([*lines, *headers, "", ""])


async def first_line(gateway, sent):
    async with gateway.connection(sent) as (reader, _):
        return (await reader.readline()).decode()


async def test_nothing_is_served_without_a_token(gateway, provider):
    del gateway.http.headers["Authorization"]
    wrong = ["Bearer", "Bearer wrong", f"Basic {gateway.token}", gateway.token, b"Bearer \xff"]
    for headers in [{}, *({"Authorization": value} for value in wrong)]:
        for method, path in [
            ("POST", "/chat/completions"),
            ("GET", f"/models?api_key={gateway.token}"),
            ("PUT", "/store/guild/global/key"),
            ("OPTIONS", "/chat/completions"),
            ("GET", "/no/such/path"),
        ]:
            response = await gateway.http.request(method, path, headers=headers)

            assert response.status_code == 401
            assert response.json()["error"]["code"] == "invalid_api_key"
    assert provider.requests == []


async def test_the_token_is_checked_before_the_body_is_asked_for(gateway):
    waiting = ("Content-Length: 100", "Expect: 100-continue")

    assert " 401 " in await first_line(gateway, head("wrong", *waiting))
    assert " 100 " in await first_line(gateway, head(gateway.token, *waiting))


async def test_a_wrong_path_or_method_names_the_right_one(gateway):
    path, method = await gateway.http.post("/images"), await gateway.http.post("/models")

    assert (path.status_code, method.status_code) == (404, 405)
    assert "chat/completions" in path.json()["error"]["message"]
    assert method.headers["allow"] == "GET"


async def test_an_oversize_body_is_refused_before_it_is_sent(gateway):
    assert " 413 " in await first_line(gateway, head(gateway.token, f"Content-Length: {2**30}"))


async def test_an_oversize_body_of_unstated_length_is_refused_before_its_end(gateway):
    size = requests.MAX_BODY_BYTES + requests.MAX_PICTURE_BYTES + 1
    sent = head(gateway.token, "Transfer-Encoding: chunked") + f"{size:x}\r\n{' ' * size}\r\n"

    assert " 413 " in await first_line(gateway, sent)


async def test_a_body_that_stalls_is_refused(gateway, monkeypatch):
    monkeypatch.setattr(requests, "BODY_SECONDS", 0.05)

    assert " 408 " in await first_line(gateway, head(gateway.token, "Content-Length: 9") + "{")


async def test_a_compressed_body_is_never_unpacked(gateway):
    packed, headers = gzip.compress(b" " * 2**22), {"Content-Encoding": "gzip"}

    response = await gateway.http.post("/chat/completions", content=packed, headers=headers)

    assert response.status_code == 415


async def test_a_body_that_is_deep_or_is_not_json_is_refused(gateway):
    for body, named in [
        (b"[" * 500_000, "nested"),
        (b"[" * 65 + b"]" * 65, "nested"),
        (b"", "not JSON"),
        (b'"\xff"', "not JSON"),
        (b'{"a": 1, "a": 2}', "twice"),
        (b"9" * 5000, "not JSON"),
    ]:
        response = await gateway.http.post("/chat/completions", content=body)

        assert response.status_code == 400
        assert named in response.json()["error"]["message"]


async def test_what_is_not_http_is_refused_and_not_logged(gateway, caplog):
    assert " 400 " in await first_line(gateway, head(f"{gateway.token}\0"))
    assert gateway.token not in caplog.text
    assert "Traceback" not in caplog.text


@pytest.mark.parametrize("sent", ["", "GET /v1/mod"])
async def test_a_connection_that_asks_nothing_is_closed(gateway, monkeypatch, sent):
    monkeypatch.setattr(listener, "IDLE_SECONDS", 0.05)
    gateway.url = turn_on(gateway.host.paths.root)
    await gateway.run("reload")

    async with gateway.connection(sent) as (reader, _):
        assert await reader.read() == b""


async def test_a_token_that_floods_takes_turns_with_the_others(gateway, provider):
    provider.hold()
    queue, asking = gateway.host.ai.queue, []
    for text, token in [*((f"flood {n}", None) for n in range(4)), ("one", await gateway.add("b"))]:
        asking.append(asyncio.create_task(gateway.ask(text, token=token)))
        await until(lambda: queue.active + queue.waiting == len(asking))

    provider.release()
    await asyncio.gather(*asking)

    assert [request.last_text for request in provider.requests][:3] == ["flood 0", "flood 1", "one"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_ACTIVE_REQUESTS", 1), ("MAX_ACTIVE_BYTES", 80)])
async def test_one_token_may_have_only_so_much_in_progress(
    gateway, provider, monkeypatch, limit, value
):
    monkeypatch.setattr(requests, limit, value)
    provider.hold()
    first = asyncio.create_task(gateway.ask())
    await until(lambda: provider.requests)

    refused = await gateway.ask()
    other = asyncio.create_task(gateway.ask("Other", token=await gateway.add("other")))
    await until(lambda: gateway.host.ai.queue.waiting)
    provider.release()

    assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
    assert [(await asked).status_code for asked in (first, other, gateway.ask())] == [200] * 3


async def test_connections_past_the_limit_are_dropped(gateway, monkeypatch):
    monkeypatch.setattr(listener, "MAX_CONNECTIONS", 1)
    gateway.http.base_url = gateway.url = turn_on(gateway.host.paths.root)
    await gateway.run("reload")
    await gateway.ask()  # Its connection stays open.

    async with gateway.connection() as (reader, _):
        assert await reader.read() == b""
    assert (await gateway.ask()).status_code == 200


async def test_a_client_that_hangs_up_frees_its_place(gateway, provider):
    provider.hold()
    queue = gateway.host.ai.queue
    sent = asyncio.create_task(gateway.ask("sent"))
    await until(lambda: provider.requests)
    queued = asyncio.create_task(gateway.ask("queued"))
    await until(lambda: queue.waiting)

    queued.cancel()
    await until(lambda: not queue.waiting)
    sent.cancel()
    await until(lambda: not queue.active)

    provider.release()
    await gateway.ask("next")
    assert [request.last_text for request in provider.requests] == ["sent", "next"]
