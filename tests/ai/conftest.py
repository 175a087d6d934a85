"""Tests here run on simulated time and providers, unless they use the `real_sockets` fixture."""

import pytest

from tests.rigs.ai_service import Rig
from tests.rigs.simulation import SimulatedNetwork, skip_idle_time


@pytest.fixture
def real_sockets():
    """Use real time, and providers on loopback sockets, for a test that is about HTTP."""


@pytest.fixture
async def simulated_network(request):
    if "real_sockets" in request.fixturenames:
        yield None
        return
    with pytest.MonkeyPatch.context() as monkeypatch:
        skip_idle_time(monkeypatch)
        yield SimulatedNetwork()


@pytest.fixture
def make_provider(make_provider, simulated_network):
    return simulated_network.add_provider if simulated_network else make_provider


@pytest.fixture
async def rig(tmp_path, simulated_network):
    rig = Rig(tmp_path, simulated_network)
    yield rig
    await rig.close()


@pytest.fixture
async def live(rig):
    """The rig, with a wall clock that moves along with the loop's."""
    rig.follow_loop_time()
    return rig
