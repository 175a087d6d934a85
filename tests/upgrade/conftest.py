"""Each format's module gives these the fixtures `old_server` and `left_at`."""

import pytest

from tests.upgrade.upgraded import Upgraded


@pytest.fixture
async def not_started(old_server, left_at):
    upgraded = Upgraded(old_server, left_at)
    yield upgraded
    await upgraded.stop()


@pytest.fixture(params=["first start", "second start"])
async def upgraded(not_started, request):
    await not_started.restart()
    if request.param == "second start":
        await not_started.restart()
    return not_started
