"""Asks a provider directly, so that a trial costs no model any penalty points."""

import contextlib
import re
import time

import msgspec

from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.provider import HttpClient, Response, bearer, without_key
from bridge.ai.replies import classify
from bridge.cli.setup.presets import ANTHROPIC
from bridge.config.keynames import Model, Provider
from bridge.config.urls import endpoint, origin

_LIST_SECONDS = 15
_LIST_BYTES = 8 * 2**20
_NOT_FOR_CHAT = re.compile(
    r"(?i)embed|whisper|tts|transcribe|dall-e|imagen?\b|moderation|guard|rerank|audio|realtime|veo"
)


class _Listed(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Listed] | None


async def list_models(provider: Provider) -> list[str] | Result:
    """Return the names, with chat models first, or a Result that says why there are none."""
    url, headers = endpoint(provider.url, "/models"), listing_headers(provider)
    async with contextlib.aclosing(HttpClient()) as client:
        response = await client.send("GET", url, headers, None, _LIST_SECONDS, _LIST_BYTES)
    if isinstance(response, Response):
        with contextlib.suppress(msgspec.MsgspecError, ValueError, RecursionError):
            listed = msgspec.json.decode(response.body, type=_Listing).data or []
            names = {m.id.removeprefix("models/") for m in listed if m.id.isprintable()} - {""}
            return sorted(names, key=lambda name: (bool(_NOT_FOR_CHAT.search(name)), name.lower()))
        response = classify(response.status, response.headers, response.body, time.time())
    return without_key(response, provider)


def listing_headers(provider: Provider) -> dict[str, str]:
    if origin(provider.url) == origin(ANTHROPIC.url):
        return {"x-api-key": provider.key.reveal(), "anthropic-version": "2023-06-01"}
    return bearer(provider)


async def try_model(model: Model, seconds: float) -> tuple[Result, float]:
    """Send one short prompt. Return how that ended, and the seconds that it took."""
    body = Request(TEST_PROMPT).body_for(model, offers_tools=False)
    async with contextlib.aclosing(HttpClient()) as client:
        started = time.monotonic()
        return await client.complete(model.provider, body, seconds), time.monotonic() - started


def why_not(result: Result) -> str:
    detail = f" ({result.detail})" if result.detail and result.outcome is not Outcome.OK else ""
    return result.outcome.words + detail
