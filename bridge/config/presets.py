"""The well-known providers, which `init` and `keyname presets` offer."""

import ipaddress
import re
from typing import NamedTuple

from bridge.config.urls import origin


class Preset(NamedTuple):
    """A provider's name and address, and the time zone in which its daily limits reset."""

    title: str
    url: str
    is_local: bool = False
    reset_timezone: str | None = None

    @property
    def key_name(self) -> str:
        """The default key name for this provider, made from its title."""
        return re.sub(r"[^\w-]", "", self.title.lower())[:50] or "provider"


GEMINI = Preset(
    "Gemini",
    "https://generativelanguage.googleapis.com/v1beta/openai",
    reset_timezone="America/Los_Angeles",
)
PRESETS = (
    Preset("OpenAI", "https://api.openai.com/v1"),
    Preset("Groq", "https://api.groq.com/openai/v1"),
    GEMINI,
    Preset("OpenRouter", "https://openrouter.ai/api/v1"),
    Preset("Mistral", "https://api.mistral.ai/v1"),
    Preset("Cerebras", "https://api.cerebras.ai/v1"),
    Preset("DeepSeek", "https://api.deepseek.com"),
    Preset("xAI", "https://api.x.ai/v1"),
    Preset("Anthropic", "https://api.anthropic.com/v1"),
    Preset("Ollama", "http://localhost:11434/v1", is_local=True),
    Preset("LM Studio", "http://localhost:1234/v1", is_local=True),
    Preset("llama.cpp", "http://localhost:8080/v1", is_local=True),
)


def preset_for(url: str) -> Preset:
    """Return the preset that this address belongs to, or else one named after its host."""
    for preset in PRESETS:
        if origin(preset.url) == origin(url):
            return preset._replace(url=url)
    host = origin(url)[1] or ""
    try:
        is_local = not ipaddress.ip_address(host).is_global
    except ValueError:
        is_local = host == "localhost"
        site_name = host.split(".")[-2:][0]  # This is `example` in `api.example.com`.
        return Preset("local" if is_local else site_name, url, is_local)
    return Preset("local" if is_local else "remote", url, is_local)
