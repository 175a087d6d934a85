"""Sends trial requests straight to a provider, so that a failure costs no penalty points."""

import contextlib
import re
import time
from typing import NamedTuple

import msgspec

from bridge.ai.embeddings import request_vectors
from bridge.ai.messages import TEST_PROMPT, Request
from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.call import Deadline
from bridge.ai.providers.dialects import Dialect
from bridge.ai.providers.draft import Draft
from bridge.ai.providers.http import HttpClient
from bridge.ai.replies.loose_json import Json, as_text
from bridge.ai.replies.stream import Stream
from bridge.config.keynames import Model, Provider
from bridge.config.settings import Settings

_EMBEDS = r"embed|\b(?:bge|e5|gte)\b|minilm"
_NOT_FOR_CHAT = re.compile(
    rf"(?i){_EMBEDS}|whisper|tts|transcribe|dall-e|imagen?\b|moderation|guard|rerank|audio|realtime"
    r"|\b(?:veo|sora|lyria|ocr|aqa|live|orpheus|flux|davinci|babbage)\b|stable-diffusion"
    # OpenAI serves these by other endpoints alone.
    r"|^(?:gpt-3.5-turbo-instruct|(?:o\d|gpt-5[.\d]*)-pro|(?:gpt.*)?codex|computer-use|o.*deep-res)"
)


class Listing(NamedTuple):
    """A provider's model names, split into chat models and all others."""

    chat: list[str]
    others: list[str]


async def list_models(provider: Provider) -> Listing | Result:
    """Fetch a provider's model names, or return a Result that says why that failed."""
    async with contextlib.aclosing(HttpClient()) as client:
        listed = await client.list_models(provider)
    if isinstance(listed, Result):
        return listed
    found = Listing([], [])
    entries = {as_text(entry.get("id")).removeprefix("models/"): entry for entry in listed}
    for name in sorted(filter(str.isprintable, entries.keys() - {""}), key=str.lower):
        if _is_for_chat(name, entries[name]):
            found.chat.append(name)
        else:
            found.others.append(name)
    return found


def _is_for_chat(name: str, entry: Json) -> bool:
    """Guess whether a listed model is a chat model.

    Mistral, OpenRouter and Together say so in the list. For most others there is only the name.
    """
    match entry:
        case {"capabilities": {"completion_chat": False}}:
            return False
        case {"architecture": {"output_modalities": [*kinds]}} if "text" not in kinds:
            return False
        case {"type": "embedding" | "embeddings" | "image" | "audio" | "rerank" | "moderation"}:
            return False
    return not _NOT_FOR_CHAT.search(name)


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


def embedding_models(names: list[str]) -> list[str]:
    """Pick out the embedding models, with the multilingual, small and current ones first."""
    wanted = (r"multilingual|m3|gemini-embedding-\d+$|3-small", r"^(?!.*(?:ada|exp|preview|code))")
    found = [n for n in names if re.search(_EMBEDS, n.lower()) and "rerank" not in n.lower()]
    return sorted(found, key=lambda name: [not re.search(p, name.lower()) for p in wanted])


async def try_embedding(model: Model, settings: Settings) -> Result:
    """Ask a model to embed one word, and return the result."""
    async with contextlib.aclosing(HttpClient()) as client:
        seconds = settings.request_timeout_seconds
        return (await request_vectors(client, model, ["Hello"], seconds))[0]


def describe_failure(result: Result) -> str:
    """Describe why a trial failed, with the provider's details if there are any."""
    detail = f" ({result.detail})" if result.detail and result.outcome is not Outcome.OK else ""
    return result.outcome.words + detail
