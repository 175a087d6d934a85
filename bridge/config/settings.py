"""The settings file's own keys, and the sections that features add to it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from msgspec import Meta, defstruct

from bridge.common.errors import InvalidError
from bridge.common.i18n import ENGLISH, find_language, languages
from bridge.config.about import About
from bridge.config.decoding import LimitValue, Strict
from bridge.config.keynames import ModelEntry
from bridge.text.word_filter import check_words

T = TypeVar("T")
_Seconds = Annotated[float, Meta(ge=0, le=86_400)]
_UNDESCRIBED = About("")


class Settings(Strict, frozen=True):
    """The top-level keys of the settings file, with their defaults."""

    language: str = ENGLISH
    command_permission_level: Annotated[int, Meta(ge=0, le=4)] = 2
    confirm_risky_commands: bool = True
    trust_offline_ops: bool = False

    request_timeout_seconds: Annotated[float, Meta(ge=1, le=600)] = 60
    max_concurrent_requests: Annotated[int, Meta(ge=1, le=100)] = 64
    retry_wait_seconds: Annotated[float, Meta(ge=0, le=600)] = 30
    max_output_tokens: Annotated[int, Meta(ge=16, le=1_000_000)] = 2048
    penalty_curve_factor: Annotated[float, Meta(gt=0, le=1e12)] = 4.0
    rate_limit_seconds: _Seconds = 60
    server_error_seconds: _Seconds = 120
    timeout_cooldown_seconds: _Seconds = 60
    connection_failure_seconds: _Seconds = 300

    debug_logging: bool = False
    flush_interval_minutes: Annotated[float, Meta(gt=0, le=525_600)] = 180
    max_log_files: Annotated[int, Meta(ge=1, le=10_000)] = 20
    chat_patterns: tuple[str, ...] = ()
    blocked_words: tuple[str, ...] = ()
    plugin_timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30
    plugin_minute_limit: LimitValue = 300
    plugin_daily_limit: LimitValue = 2000

    def __post_init__(self) -> None:
        if not find_language(self.language):
            choices = ", ".join(languages())
            raise InvalidError("{key} must be one of {choices}", key="language", choices=choices)
        check_words(self.blocked_words)
        for index, pattern in enumerate(self.chat_patterns):
            _check_chat_pattern(pattern, f"chatPatterns[{index}]")


@dataclass(frozen=True)
class Section(Generic[T]):
    """A feature's key in the settings file, such as `[gateway]`."""

    key: str
    kind: type[T]
    default: T
    check: Callable[[Settings], None] = lambda settings: None
    """Checks the rules that the type cannot express, and raises ValueError."""
    about: About = _UNDESCRIBED
    widens_trust: Callable[[Settings, Settings], str | None] = lambda before, after: None
    """Says how a change would trust more people, if it would. The log cannot make such a change.

    This is for what no one setting decides. For the rest there is `About.is_shell_only`.
    """

    def of(self, settings: Settings) -> T:
        """Return this section's value in the settings, or its default."""
        return getattr(settings, self.key, self.default)


class KnowledgeSettings(Strict, frozen=True):
    """The `[knowledge]` section of the settings file."""

    embedding_model: str = ""
    list_mods: bool = True

    def __post_init__(self) -> None:
        if self.embedding_model.strip() and not all(self.embedding_names):
            raise InvalidError('embeddingModel is written as "<keyName>.<model>"')
        if self.embedding_model.strip():
            ModelEntry(self.embedding_names[1])  # This raises if the name is not valid.

    @property
    def embedding_names(self) -> tuple[str, str]:
        """The key name and the model name that `embeddingModel` consists of."""
        key_name, _dot, model = self.embedding_model.partition(".")
        return key_name.strip(), model.strip()


KNOWLEDGE = Section("knowledge", KnowledgeSettings, KnowledgeSettings())
"""This section is here, not with its feature, since it removes a model from the chat models."""


def settings_type(sections: Sequence[Section[object]]) -> type[Settings]:
    """Return the type of the whole file, which has an attribute for each section."""

    def check(settings: Settings) -> None:
        Settings.__post_init__(settings)
        for section in sections:
            section.check(settings)

    fields = [
        (section.key, Annotated[section.kind, section.about], section.default)
        for section in sections
    ]
    return defstruct("Settings", fields, bases=(Settings,), namespace={"__post_init__": check})  # type: ignore[return-value]


def _check_chat_pattern(pattern: str, where: str) -> None:
    """Raise InvalidError unless this is a regular expression with `player` and `text` groups."""
    try:
        groups = re.compile(pattern).groupindex
    except re.error as error:
        raise InvalidError(
            "{where} is not a regular expression: {error}", where=where, error=error
        ) from None
    if not {"player", "text"} <= groups.keys():
        raise InvalidError(
            "{where} needs two named groups, (?P<player>...) and (?P<text>...)", where=where
        )
