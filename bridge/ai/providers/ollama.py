"""Recognises a prompt that Ollama has shortened, which it does with a 200 and no warning.

Ollama first drops the oldest messages until the rest fits its context. If the system prompt and
the last message are still too long, it cuts tokens from the start. Only `prompt_tokens` shows that.
"""

from urllib.parse import urlsplit

from bridge.ai.replies.loose_json import Json, as_mappings, as_text
from bridge.config.urls import endpoint, is_local

FINGERPRINT = "fp_ollama"
DEFAULT_CONTEXT = 4096
USUAL_CONTEXTS = tuple(2**power for power in range(11, 19))


def may_be_ollama(fingerprint: str, url: str) -> bool:
    """Return True for Ollama's fingerprint, or for a local server that sends none.

    Such a server may be a proxy for Ollama.
    """
    return fingerprint == FINGERPRINT or (not fingerprint and is_local(url))


def is_cut_to_fit(prompt_tokens: int, context: int) -> bool:
    """Return True if this is the count that Ollama reports for a prompt that it has cut.

    Version 0.24 keeps exactly the context and 0.30 one token less. From 0.31 it keeps half of it,
    plus half of the four or five tokens that it never drops.
    """
    return prompt_tokens - context in (0, -1) or prompt_tokens - context // 2 in (2, 3)


def loaded_models_url(api_url: str) -> str:
    """Return the address of Ollama's own list of loaded models, which has their contexts."""
    parts = urlsplit(endpoint(api_url, ""))
    return parts._replace(path=parts.path.removesuffix("/v1") + "/api/ps").geturl()


def context_in(listing: Json, model_name: str) -> int | None:
    """Return a model's context size from Ollama's list of loaded models, if it is there."""
    names = (model_name.casefold(), f"{model_name.casefold()}:latest")
    for entry in as_mappings(listing.get("models")):
        context = entry.get("context_length")
        if as_text(entry.get("name")).casefold() in names and isinstance(context, int):
            return context if context > 0 else None
    return None
