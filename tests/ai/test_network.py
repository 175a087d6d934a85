import asyncio
import contextlib
import ssl

import pytest
import trustme

from bridge.ai.providers import network
from tests.harness import until
from tests.mock_provider import MockProvider, free_port
from tests.rigs.ai_service import one_model

AWAY = "http://provider.invalid/v1"

pytestmark = pytest.mark.usefixtures("real_sockets")


@pytest.fixture
async def outlast_connecting(monkeypatch):
    """Return a function that moves the loop's clock on by more than connecting may take."""
    loop = asyncio.get_running_loop()

    async def jump():
        before = loop.time
        monkeypatch.setattr(loop, "time", lambda: before() + network.CONNECT_SECONDS + 0.5)
        await asyncio.sleep(0.001)  # The timers that are now due fire first.

    return jump


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    yield
    network.proxy_for.cache_clear()
    network.certificates.cache_clear()


@contextlib.asynccontextmanager
async def socks_proxy(port, *, hangs_up=False):
    """Joins each client to this port, whatever host it asks for."""

    async def copy(reader, writer):
        with contextlib.closing(writer):
            while data := await reader.read(4096):
                writer.write(data)

    async def serve(reader, writer):
        await reader.read(3)
        if hangs_up:
            writer.close()
            return
        writer.write(b"\5\0")
        await reader.read(300)
        writer.write(b"\5\0\0\1" + bytes(6))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"


async def test_each_key_name_has_its_own_proxy(rig, provider, make_provider):
    direct, proxy = make_provider(), provider.url.removesuffix("/v1")
    await rig.start(far=one_model(AWAY) | {"proxy": proxy}, near=direct.url)

    for name in ("far.m", "near.m"):
        await rig.ask(models=[name])

    assert [request.path for request in provider.requests] == [f"{AWAY}/chat/completions"]
    assert [request.path for request in direct.requests] == ["/v1/chat/completions"]


async def test_gnomes_socks_proxy_is_used_but_not_for_this_machine(rig, provider, monkeypatch):
    async with socks_proxy(provider.port) as address:
        monkeypatch.setenv("ALL_PROXY", f"socks://{address}")
        await rig.start(far=AWAY, near=provider.url, own=one_model(AWAY) | {"proxy": "None"})

        assert (await rig.ask(models=["far.m"])).model == "far.m"
        proxies = {name: network.proxy_for(p) for name, p in rig.config.providers.items()}
        assert proxies == {"far": f"socks5://{address}", "near": None, "own": None}
        await rig.close()


async def test_a_proxy_that_fails_is_named_without_its_password(rig):
    async with socks_proxy(0, hangs_up=True) as address:
        for proxy in (f"socks5://me:hunter2222@{address}", f"127.0.0.1:{free_port()}"):
            await rig.start(far=one_model(AWAY) | {"proxy": proxy})

            message = str(await rig.failure())

            assert ("through the proxy" in message, "hunter" in message) == (True, False)


async def test_a_certificate_is_named_until_it_is_trusted(rig, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with contextlib.closing(MockProvider(context)) as secure:
        await rig.start(only=secure.url)
        assert "certificate is not trusted" in str(await rig.failure())

        authority.cert_pem.write_to_path(tmp_path / "root.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "root.pem"))
        network.certificates.cache_clear()
        await rig.restart()

        assert (await rig.ask()).model == "only.m"


async def test_a_proxy_that_wants_a_password_is_named(rig, provider):
    provider.replies((407, {}, b""))
    await rig.start(far=one_model(AWAY) | {"proxy": f"http://127.0.0.1:{provider.port}"})

    message = str(await rig.failure())

    assert ("through the proxy" in message, "password" in message) == (True, True)


async def test_a_proxy_that_never_shakes_hands_is_named(rig, outlast_connecting):
    clients = asyncio.Queue()
    silent = await asyncio.start_server(
        lambda _, writer: clients.put_nowait(writer), "127.0.0.1", 0
    )
    async with silent:
        port = silent.sockets[0].getsockname()[1]
        await rig.start(far=one_model(AWAY) | {"proxy": f"socks5://127.0.0.1:{port}"})
        failing = asyncio.create_task(rig.failure())

        with contextlib.closing(await clients.get()):
            await outlast_connecting()
            message = str(await failing)

    assert ("through the proxy" in message, "No connection in" in message) == (True, True)


async def test_an_answer_through_a_proxy_may_take_longer_than_connecting(
    rig, provider, outlast_connecting
):
    provider.replies("Slow")
    provider.hold()
    await rig.start(far=one_model(AWAY) | {"proxy": f"127.0.0.1:{provider.port}"})
    asking = asyncio.create_task(rig.ask())
    await until(lambda: provider.requests)

    await outlast_connecting()
    provider.release()

    assert (await asking).text == "Slow"
