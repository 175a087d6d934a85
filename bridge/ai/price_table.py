"""Looks models up in `genai-prices`. A process of its own, so that its memory is given back.

Reads `[[url, name], ...]`, and prints `[input, output]` or null for each.
"""

import json
import sys
from datetime import UTC, datetime, timedelta

from genai_prices import Usage, calc_price

_SAMPLE_TOKENS = 1000


def _price(url: str, name: str) -> tuple[float, float] | None:
    """Return the day's highest, since some charge less by night."""
    usage = Usage(input_tokens=_SAMPLE_TOKENS, output_tokens=_SAMPLE_TOKENS)
    hours = [datetime.now(UTC) + timedelta(hours=hour) for hour in range(24)]
    try:
        costs = [
            calc_price(usage, name, provider_api_url=url, genai_request_timestamp=at)
            for at in hours
        ]
    except LookupError:
        return None
    highest, scale = max(costs, key=lambda cost: cost.total_price), 10**6 // _SAMPLE_TOKENS
    return float(highest.input_price * scale), float(highest.output_price * scale)


if __name__ == "__main__":
    json.dump([_price(url, name) for url, name in json.load(sys.stdin.buffer)], sys.stdout)
