"""Asks a provider directly, so that a trial costs no model any penalty points."""

import asyncio
import contextlib
import re
import time

import msgspec

from bridge.ai.dialects import Dialect
from bridge.ai.draft import Draft
from bridge.ai.loose_json import as_text
from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ai.outcomes import Outcome, Result, timed_out
from bridge.ai.provider import HttpClient
from bridge.ai.stream import Stream
from bridge.config.keynames import Model, Provider
from bridge.config.settings import Settings

_NOT_FOR_CHAT = re.compile(
    r"(?i)embed|whisper|tts|transcribe|dall-e|imagen?\b|moderation|guard|rerank|audio|realtime|veo"
)


async def list_models(provider: Provider) -> list[str] | Result:
    """Return the names, with chat models first, or a Result that says why there are none."""
    async with contextlib.aclosing(HttpClient()) as client:
        listed = await client.list_models(provider)
    if isinstance(listed, Result):
        return listed
    names = {as_text(entry.get("id")).removeprefix("models/") for entry in listed} - {""}
    return sorted(
        filter(str.isprintable, names),
        key=lambda name: (bool(_NOT_FOR_CHAT.search(name)), name.lower()),
    )


async def try_model(model: Model, settings: Settings) -> tuple[Result, float]:
    """Send one short prompt, mended as the bridge would. Return how that ended, and the seconds."""
    draft: Draft | None = Draft(Request(TEST_PROMPT), model, Dialect(), settings.max_output_tokens)
    started, seconds = time.monotonic(), settings.request_timeout_seconds
    try:
        async with contextlib.aclosing(HttpClient()) as client, asyncio.timeout(seconds):
            while draft:
                body = msgspec.json.encode(draft.body(draft.cap))
                result = await client.complete(model.provider, body, Stream())
                draft = draft.mended(result, draft.cap)
    except TimeoutError:
        result = timed_out(seconds)
    return result, time.monotonic() - started


def why_not(result: Result) -> str:
    detail = f" ({result.detail})" if result.detail and result.outcome is not Outcome.OK else ""
    return result.outcome.words + detail
