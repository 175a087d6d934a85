"""Reads a reply's `usage`: the tokens that a call took, and what the provider charged for it."""

from bridge.ai.messages import Tokens
from bridge.ai.replies.loose_json import Json, as_mapping


def tokens_of(usage: Json) -> Tokens | None:
    prompt, completion, total = _counts(usage)
    # Some providers count hidden reasoning in the total alone.
    tokens = Tokens(prompt, max(completion, total - prompt))
    return tokens if tokens.total else None


def cached_tokens_of(usage: Json) -> int:
    """Return how many of the prompt's tokens came from the provider's cache."""
    details = as_mapping(usage.get("prompt_tokens_details"))
    # DeepSeek uses the second name.
    cached = _count(details.get("cached_tokens")) or _count(usage.get("prompt_cache_hit_tokens"))
    return min(cached, _count(usage.get("prompt_tokens")))


def charge_of(usage: Json) -> float | None:
    """Return the dollars that the provider reports, if it does.

    When the user brings their own key, OpenRouter's `cost` is only its own fee. Otherwise the
    upstream cost is already part of `cost`.
    """
    cost = _dollars(usage.get("cost"))
    if usage.get("is_byok") is not True:
        return cost
    upstream = _dollars(as_mapping(usage.get("cost_details")).get("upstream_inference_cost"))
    return None if upstream is None else upstream + (cost or 0)


def counts_reasoning(usage: Json) -> bool:
    prompt, completion, total = _counts(usage)
    details = as_mapping(usage.get("completion_tokens_details"))
    return bool(details.get("reasoning_tokens")) or total > prompt + completion > 0


def _counts(usage: Json) -> list[int]:
    return [_count(usage.get(f"{kind}_tokens")) for kind in ("prompt", "completion", "total")]


def _count(value: object) -> int:
    return value if isinstance(value, int) and 0 <= value < 2**31 else 0


def _dollars(value: object) -> float | None:
    return value if isinstance(value, int | float) and 0 <= value < 1e6 else None
