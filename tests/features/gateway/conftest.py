import asyncio
import contextlib
from dataclasses import dataclass

import httpx
import openai
import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.daemon import running
from bridge.features import build_host
from bridge.host import Host
from tests.harness import NO_WAIT, write_keys, write_settings
from tests.mock_provider import free_port

HELLO = [{"role": "user", "content": "Hello"}]


def turn_on(folder, port=None):
    """Write settings that turn the gateway on, and return its base URL."""
    port = port or free_port()
    write_settings(
        folder, f"{NO_WAIT}maxConcurrentRequests = 1\n[gateway]\nenabled = true\nport = {port}\n"
    )
    return f"http://127.0.0.1:{port}/v1"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@dataclass
class Gateway:
    """A bridge in this process, with its gateway on a real port and a token named `mod`."""

    host: Host
    url: str
    token: str = ""
    http: httpx.AsyncClient = None

    async def run(self, words, way=Channel.SHELL):
        return await self.host.commands.run(Sender(way), f"dbwapi {words}")

    async def add(self, name):
        return (await self.run(f"gateway add {name}")).data["token"]

    async def ask(self, text="Hello", *, token=None, **body):
        body = {"messages": [{"role": "user", "content": text}], **body}
        headers = bearer(token or self.token)
        return await self.http.post("/chat/completions", json=body, headers=headers)

    @contextlib.asynccontextmanager
    async def connection(self, sent=""):
        reader, writer = await asyncio.open_connection("127.0.0.1", httpx.URL(self.url).port)
        with contextlib.closing(writer):
            writer.write(sent.encode())
            yield reader, writer


@pytest.fixture
def backup(make_provider):
    return make_provider()


@pytest.fixture
async def gateway(make_server, provider, backup):
    folder = make_server(start=False).folder
    write_keys(folder, main=provider.url, backup=backup.url)
    url = turn_on(folder)
    host = build_host(Paths(folder), is_daemon=True)
    async with running(host):
        gateway = Gateway(host, url)
        gateway.token = await gateway.add("mod")
        options = {"headers": bearer(gateway.token), "timeout": 30, "trust_env": False}
        async with httpx.AsyncClient(base_url=url, **options) as gateway.http:
            yield gateway


@pytest.fixture
async def sdk(gateway):
    """OpenAI's own client, told to refuse a reply that does not fit its types."""
    options = {"max_retries": 0, "_strict_response_validation": True}
    async with openai.AsyncOpenAI(base_url=gateway.url, api_key=gateway.token, **options) as sdk:
        yield sdk
