import asyncio
import json
import threading

import pytest

from tests.features.gateway.conftest import bearer
from tests.harness import until, write

STEVE = "8667ba71-b85a-4004-af54-457a9734eed7"


@pytest.fixture
async def guild(gateway):
    await gateway.run("gateway grant mod guild")
    return gateway.host.store.category("guild")


@pytest.mark.parametrize(
    ("place", "file"),
    [("global", "global.json"), (f"players/{STEVE.upper()}", f"players/{STEVE}.json")],
)
async def test_a_value_is_set_read_listed_and_deleted(gateway, guild, place, file):
    http, keys = gateway.http, f"/store/guild/{place}"
    key = f"{keys}/a%2F..%2F%C3%A9"

    for value in [1, 1.0, 2**70, None, False, "é🙂", {"a": [1, {}]}]:
        assert (await http.put(key, content=json.dumps(value))).status_code == 204
        assert repr(json.loads((guild.folder / file).read_bytes())) == repr({"a/../é": value})
        assert repr((await http.get(key)).json()) == repr(value)

    assert (await http.get(keys)).json() == {"keys": ["a/../é"]}
    assert (await http.delete(key)).status_code == 204
    for response in (await http.get(key), await http.delete(key)):
        assert (response.status_code, response.json()["error"]["code"]) == (404, "key_not_found")


async def test_what_the_store_cannot_hold_is_refused(gateway, guild):
    for body in ["NaN", "1e999", '"\\ud800"', "[" * 65 + "]" * 65, "9" * 2000, "text"]:
        assert (await gateway.http.put("/store/guild/global/k", content=body)).status_code == 400
    by_name = await gateway.http.put("/store/guild/players/Steve/k", json=1)

    assert "UUID" in by_name.json()["error"]["message"]
    assert not guild.folder.exists()


async def test_a_token_reaches_only_what_it_is_granted_now(gateway, guild):
    gateway.host.store.register("bank").global_db.set("gold", 1)
    assert (await gateway.http.get("/store")).json() == {"categories": ["guild"]}
    other = bearer(await gateway.add("other"))
    refused = [await gateway.http.get("/store/guild/global", headers=other)]

    await gateway.run("gateway revoke mod guild")
    for name in ["guild", "bank", "missing", "log", "guild%2F..%2Fbank"]:
        for method in ("GET", "PUT", "DELETE"):
            refused.append(await gateway.http.request(method, f"/store/{name}/global/gold", json=2))

    assert {response.status_code for response in refused} == {403}
    assert gateway.host.store.category("bank").global_db.get("gold") == 1


async def test_a_damaged_file_is_kept_and_its_path_is_told_only_to_admins(gateway, guild, caplog):
    file = write(guild.folder / "global.json", "{broken")

    response = await gateway.http.put("/store/guild/global/k", json=1)

    assert (response.status_code, file.read_text()) == (500, "{broken")
    assert "global.json" not in response.text
    assert str(file) in caplog.text


async def test_a_write_that_must_wait_holds_nothing_else_up(gateway, guild):
    has_begun, may_end = threading.Event(), threading.Event()
    slow = asyncio.to_thread(
        guild.global_db.update, "slow", lambda _: has_begun.set() or may_end.wait(20)
    )
    blocking = asyncio.create_task(slow)
    await until(has_begun.is_set)
    writes = [gateway.http.put(f"/store/guild/global/k{n}", json=n) for n in range(10)]
    writing = asyncio.gather(*writes)

    assert (await gateway.ask()).status_code == 200
    assert not writing.done()

    may_end.set()
    await asyncio.gather(blocking, writing)
    assert len(guild.global_db.keys()) == 11


async def test_clients_that_send_the_etag_back_lose_no_update(gateway):
    await gateway.run("gateway grant mod bank")
    url = "/store/bank/global/gold"

    async def put(value, **headers):
        named = {name.replace("_", "-"): text for name, text in headers.items()}
        return (await gateway.http.put(url, json=value, headers=named)).status_code

    async def add_one():
        while True:
            old = await gateway.http.get(url)
            if await put(old.json() + 1, if_match=old.headers["ETag"]) == 204:
                return

    assert await put(0, if_match="*") == 412
    assert [await put(0, if_none_match="*"), await put(5, if_none_match="*")] == [204, 412]
    stale = (await gateway.http.get(url)).headers["ETag"]
    await asyncio.gather(*(add_one() for _ in range(10)))

    assert await put(0, if_match="") == await put(0, if_match="no quotes") == 412
    assert (await gateway.http.delete(url, headers={"If-Match": stale})).status_code == 412
    now = await gateway.http.get(url)
    assert now.json() == 10
    tag = now.headers["ETag"]
    assert (await gateway.http.get(url, headers={"If-None-Match": tag})).status_code == 304
    assert (await gateway.http.delete(url, headers={"If-Match": tag})).status_code == 204
