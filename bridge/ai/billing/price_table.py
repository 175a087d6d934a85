"""Looks up the prices of models in `genai-prices`.

It runs as a process of its own, so that the table's memory is given back. It reads `[[url, name],
...]`, and prints a list of tiers for each: `[prompt tokens above which it applies, input, output,
cached input]`. The list is empty for a model that is not in the table.
"""

import json
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial

from genai_prices import Usage, calc_price
from genai_prices.types import PriceCalculation, TieredPrices

_SAMPLE_TOKENS = 1000
_MILLION = 10**6

_Tier = tuple[int, float, float, float]


def _tiers(url: str, name: str) -> list[_Tier]:
    """Return a model's highest prices of the day, since some providers charge less by night."""
    usage = Usage(input_tokens=_SAMPLE_TOKENS, output_tokens=_SAMPLE_TOKENS)
    hours = [datetime.now(UTC) + timedelta(hours=hour) for hour in range(24)]
    cost = partial(calc_price, model_ref=name, provider_api_url=url)
    try:
        dearest = max(hours, key=lambda at: cost(usage, genai_request_timestamp=at).total_price)
    except LookupError:
        return []
    cost = partial(cost, genai_request_timestamp=dearest)
    input_price = cost(usage).model_price.input_mtok
    higher = input_price.tiers if isinstance(input_price, TieredPrices) else []
    return [_sample(cost, above) for above in [0, *sorted(tier.start for tier in higher)]]


def _sample(cost: Callable[[Usage], PriceCalculation], above: int) -> _Tier:
    """Return the prices for a million tokens that apply to a prompt just above this size."""
    prompt = above + _SAMPLE_TOKENS
    usual = cost(Usage(input_tokens=prompt, output_tokens=_SAMPLE_TOKENS))
    from_cache = cost(Usage(input_tokens=prompt, cache_read_tokens=prompt))
    return (
        above,
        float(usual.input_price * _MILLION / prompt),
        float(usual.output_price * _MILLION / _SAMPLE_TOKENS),
        float(from_cache.input_price * _MILLION / prompt),
    )


if __name__ == "__main__":
    json.dump([_tiers(url, name) for url, name in json.load(sys.stdin.buffer)], sys.stdout)
