import html
import re
from html.parser import HTMLParser
from types import SimpleNamespace

import httpx
import pytest

from bridge.commands.command import Channel, Sender
from bridge.common.paths import Paths
from bridge.features import build_host
from tests.harness import write_keys
from tests.ports import free_port


class Forms(HTMLParser):
    """Each form of a page: the fields that a browser would send, and its buttons' actions."""

    def __init__(self, text):
        super().__init__()
        self.found = []
        self._open_field = None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, value = given.get("name"), given.get("value", "")
        if tag == "form":
            self.found.append(SimpleNamespace(fields={}, actions=set()))
        elif name == "do":
            self.found[-1].actions.add(value)
        elif tag == "input" and (given.get("type") != "checkbox" or "checked" in given):
            self.found[-1].fields[name] = value
        elif tag in ("select", "textarea"):
            self._open_field = name
        elif tag == "option" and "selected" in given:
            self.found[-1].fields[self._open_field] = value

    def handle_data(self, text):
        if self.lasttag == "textarea" and self._open_field:
            self.found[-1].fields[self._open_field] = text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open_field = None


class Admin(httpx.AsyncClient):
    """A browser with no screen. `seen` holds every page that it was sent."""

    def __init__(self):
        super().__init__(follow_redirects=True, trust_env=False, timeout=30)
        self.seen = ""

    async def send(self, request, **options):
        response = await super().send(request, **options)
        self.seen += response.text
        return response

    async def log_in(self, link):
        self.base_url = httpx.URL(link).join("/")
        return await self.get(link)

    async def fields(self, path, action):
        """Return what the first form with this button holds."""
        return fields_in(await self.get(path), action)

    async def submit(self, path, action, /, **typed):
        return await self.post(path, data=await self.fields(path, action) | typed)


def fields_in(response, action):
    form = next(form for form in Forms(response.text).found if action in form.actions)
    return form.fields | {"do": action}


def text_of(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", response.text)).split())


async def run(host, line):
    return await host.commands.run(Sender(Channel.SHELL), f"dbwapi {line}")


async def setting(host, key):
    return (await run(host, f"config get {key}")).data["value"]


async def new_link(host):
    reply = await run(host, "web")
    return reply.data["url"]


@pytest.fixture
def clock():
    return SimpleNamespace(now=1_900_000_000.0)


@pytest.fixture
async def host(server, provider, clock):
    """A bridge inside the test, with the model `main.m`, whose page is open."""
    write_keys(server.folder, main=provider.url)
    async with build_host(
        Paths(server.folder), is_daemon=True, clock=lambda: clock.now
    ).open() as host:
        await run(host, f"web {free_port()}")
        yield host
        await run(host, "web stop")


@pytest.fixture
async def stranger():
    async with Admin() as stranger:
        yield stranger


@pytest.fixture
async def admin(host):
    async with Admin() as admin:
        await admin.log_in(await new_link(host))
        yield admin
