"""Reads a provider's list of models: their names, which are for chat, and their prices."""

import contextlib
import re
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import astuple

from bridge.ai.outcomes import Result
from bridge.ai.replies.loose_json import Json, as_mapping, as_text
from bridge.config.keynames import Price, Provider

if TYPE_CHECKING:
    from bridge.ai.providers.http import HttpClient

_EMBEDS = r"embed|\b(?:bge|e5|gte)\b|minilm"
_NOT_FOR_CHAT = re.compile(
    rf"(?i){_EMBEDS}|whisper|tts|transcribe|dall-e|imagen?\b|moderation|guard|rerank|audio|realtime"
    r"|\b(?:veo|sora|lyria|ocr|aqa|live|orpheus|flux|davinci|babbage)\b|stable-diffusion"
    # OpenAI serves these by other endpoints alone.
    r"|^(?:gpt-3.5-turbo-instruct|(?:o\d|gpt-5[.\d]*)-pro|(?:gpt.*)?codex|computer-use|o.*deep-res)"
)
# A name may have an ending that its provider does not list, or lack one that it does: Ollama's
# default tag, OpenRouter's ways to route, and Anthropic's dates.
_UNLISTED_ENDING = re.compile(r"(?::(?:latest|nitro|floor|online|exacto))+$")
_VERSION_ENDING = re.compile(r"(?::latest|-\d{8})$")


class Listing(NamedTuple):
    """A provider's model names, split into chat models and all others."""

    chat: list[str]
    others: list[str]
    prices: dict[str, Price]
    """The price of each model whose price is in the list."""
    takes_any_name: bool = False
    """True for llama.cpp with one model, which answers with that whatever name it is sent."""

    def has(self, name: str) -> bool | None:
        """Return whether the provider offers a model by this name, or None if it does not say."""
        listed = {*self.chat, *self.others}
        listed |= {_VERSION_ENDING.sub("", one) for one in listed}
        wanted = name.removeprefix("models/")
        if listed & {wanted, _UNLISTED_ENDING.sub("", wanted), wanted.removesuffix("-latest")}:
            return True
        return None if self.takes_any_name or not listed else False


async def fetch_listing(client: "HttpClient", provider: Provider) -> Listing | Result:
    """Fetch a provider's model names, or return a Result that says why that failed."""
    listed = await client.list_models(provider)
    if isinstance(listed, Result):
        return listed
    takes_any_name = [entry.get("owned_by") for entry in listed] == ["llamacpp"]
    found = Listing([], [], _prices_in(listed), takes_any_name)
    entries = {as_text(entry.get("id")).removeprefix("models/"): entry for entry in listed}
    for name in sorted(filter(str.isprintable, entries.keys() - {""}), key=str.lower):
        if _is_for_chat(name, entries[name]):
            found.chat.append(name)
        else:
            found.others.append(name)
    return found


def embedding_models(names: list[str]) -> list[str]:
    """Pick out the embedding models, with the multilingual, small and current ones first."""
    wanted = (r"multilingual|m3|gemini-embedding-\d+$|3-small", r"^(?!.*(?:ada|exp|preview|code))")
    found = [n for n in names if re.search(_EMBEDS, n.lower()) and "rerank" not in n.lower()]
    return sorted(found, key=lambda name: [not re.search(p, name.lower()) for p in wanted])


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


def _prices_in(listing: list[Json]) -> dict[str, Price]:
    """Return the prices in a list like OpenRouter's, which gives dollars for each token."""
    prices: dict[str, Price] = {}
    for entry in listing:
        pricing = as_mapping(entry.get("pricing"))
        per_token = {"input": pricing.get("prompt"), "output": pricing.get("completion")}
        if cached := pricing.get("input_cache_read"):
            per_token["cachedInput"] = cached
        with contextlib.suppress(msgspec.ValidationError):
            rates = astuple(msgspec.convert(per_token, Price, strict=False))
            price = Price(*(min(rate * 1e6, 1e9) for rate in rates if rate is not msgspec.UNSET))
            prices.setdefault(str(entry.get("id")), price)
    return prices
