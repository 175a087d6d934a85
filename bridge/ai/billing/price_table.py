"""Looks up the prices of models in `genai-prices`.

It runs as a process of its own, so that the table's memory is given back. It reads `[[url, name],
...]`, and prints `[input, output, cached input]` or null for each.
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from functools import partial

from genai_prices import Usage, calc_price

_SAMPLE_TOKENS = 1000


def _price(url: str, name: str) -> tuple[float, float, float] | None:
    """Return a model's highest prices of the day, since some providers charge less by night."""
    usage = Usage(input_tokens=_SAMPLE_TOKENS, output_tokens=_SAMPLE_TOKENS)
    cached = Usage(input_tokens=_SAMPLE_TOKENS, cache_read_tokens=_SAMPLE_TOKENS)
    hours = [datetime.now(UTC) + timedelta(hours=hour) for hour in range(24)]
    cost = partial(calc_price, model_ref=name, provider_api_url=url)
    try:
        dearest = max(hours, key=lambda at: cost(usage, genai_request_timestamp=at).total_price)
    except LookupError:
        return None
    usual, from_cache = (cost(used, genai_request_timestamp=dearest) for used in (usage, cached))
    scale = 10**6 // _SAMPLE_TOKENS
    return (
        float(usual.input_price * scale),
        float(usual.output_price * scale),
        float(from_cache.input_price * scale),
    )


if __name__ == "__main__":
    json.dump([_price(url, name) for url, name in json.load(sys.stdin.buffer)], sys.stdout)
