"""One cached list of a provider's models serves both the name check and the prices."""

import pytest

from bridge.config.keynames import Price

pytestmark = pytest.mark.usefixtures("real_sockets")

LIST = 200, {}, {"data": [{"id": "m", "pricing": {"prompt": "0.000001", "completion": "0.000002"}}]}


async def test_a_name_check_and_a_price_share_one_request_for_a_minute(rig, provider):
    provider.replies(LIST)
    await rig.start(a=provider.url)
    listings, key_name = rig.ai.listings, rig.config.providers["a"]

    assert (await listings.to_check(key_name, "m")).has("m")
    assert await listings.prices(key_name) == {"m": Price(1, 2)}
    assert len(provider.requests) == 1

    rig.clock.advance(60)
    await listings.prices(key_name)
    assert len(provider.requests) == 2


async def test_a_list_that_was_too_slow_for_a_name_check_is_still_read_for_prices(
    rig, provider, monkeypatch
):
    monkeypatch.setattr("bridge.ai.providers.listings._QUICK_SECONDS", 0)
    provider.replies(LIST)
    await rig.start(a=provider.url)
    listings, key_name = rig.ai.listings, rig.config.providers["a"]

    assert (await listings.to_check(key_name, "m")).has("m") is None
    assert await listings.prices(key_name) == {"m": Price(1, 2)}
