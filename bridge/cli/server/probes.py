"""Sends trial requests straight to a provider, so that a failure costs no penalty points."""

import contextlib
import time

import msgspec

from bridge.ai.embeddings import request_vectors
from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.call import Deadline
from bridge.ai.providers.dialects import Dialect
from bridge.ai.providers.draft import Draft
from bridge.ai.providers.http import HttpClient
from bridge.ai.providers.listing import Listing, fetch_listing
from bridge.ai.replies.stream import Stream
from bridge.config.keynames import Model, Provider
from bridge.config.settings import Settings


async def list_models(provider: Provider) -> Listing | Result:
    """Fetch a provider's model names, or return a Result that says why that failed."""
    async with contextlib.aclosing(HttpClient()) as client:
        return await fetch_listing(client, provider)


async def try_model(model: Model, settings: Settings) -> tuple[Result, float]:
    """Send one short prompt, and return the result and the seconds that it took.

    A rejected request is fixed and retried, as the bridge would do.
    """
    draft: Draft | None = Draft(Request(TEST_PROMPT), model, Dialect(), settings.max_output_tokens)
    started = time.monotonic()
    deadline = Deadline(settings.request_timeout_seconds)
    try:
        async with contextlib.aclosing(HttpClient()) as client, deadline.enforced():
            while draft:
                body = msgspec.json.encode(draft.body(draft.cap))
                result = await client.complete(
                    model.provider, body, Stream(deadline.record_progress)
                )
                draft = draft.fixed(result, draft.cap)
    except TimeoutError:
        result = deadline.result()
    return result, time.monotonic() - started


async def try_embedding(model: Model, settings: Settings) -> Result:
    """Ask a model to embed one word, and return the result."""
    async with contextlib.aclosing(HttpClient()) as client:
        seconds = settings.request_timeout_seconds
        return (await request_vectors(client, model, ["Hello"], seconds))[0]


def describe_failure(result: Result) -> str:
    """Describe why a trial failed, with the provider's details if there are any."""
    detail = f" ({result.detail})" if result.detail and result.outcome is not Outcome.OK else ""
    return result.outcome.words + detail
