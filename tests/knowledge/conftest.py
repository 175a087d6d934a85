import asyncio

import pytest

from bridge.common.paths import Paths
from bridge.features import build_host
from bridge.knowledge.service import Knowledge
from tests.harness import write
from tests.jars import install_tea_house


@pytest.fixture
def folder(tmp_path):
    """A stopped server with one mod, and a table for its recipe type."""
    write(tmp_path / "s" / "server.properties", "")
    install_tea_house(tmp_path / "s")
    return tmp_path / "s"


@pytest.fixture
def look_up(folder):
    async def opened(*question):
        async with build_host(Paths(folder)).open() as host:
            return await host.shared(Knowledge).look_up(*question)

    return lambda *question: asyncio.run(opened(*question))


@pytest.fixture
def prompt(look_up):
    return lambda *question: look_up(*question).prompt
