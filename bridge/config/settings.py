"""The settings file's own keys, and the sections that features add to it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from msgspec import Meta, defstruct

from bridge.common.errors import InvalidError
from bridge.common.i18n import ENGLISH, N_, find_language, languages
from bridge.config.about import About
from bridge.config.decoding import LimitValue, Strict
from bridge.config.keynames import ModelEntry
from bridge.text.word_filter import check_words

T = TypeVar("T")
_Seconds = Annotated[float, Meta(ge=0, le=86_400)]
_UNDESCRIBED = About("")


class Settings(Strict, frozen=True):
    """The top-level keys of the settings file, with their defaults.

    Example:
        settings: Settings = bridge.settings
    """

    language: Annotated[
        str,
        About(
            N_(
                "The language of the bridge's messages. Each player can choose another language "
                "for themselves."
            ),
            choices=languages,
        ),
    ] = ENGLISH
    command_permission_level: Annotated[
        int,
        Meta(ge=0, le=4),
        About(
            N_(
                "The op level that a player needs for the admin commands. 0 lets every player use "
                "them."
            ),
            is_shell_only=True,
        ),
    ] = 2
    confirm_risky_commands: Annotated[
        bool,
        About(
            N_(
                "Ask for a one-time code before running a saved or risky command from the game or "
                "the server console."
            ),
            is_shell_only=True,
        ),
    ] = True
    trust_offline_ops: Annotated[
        bool,
        About(
            N_(
                "Trust players' names even though the server has online-mode=false. Ops can then "
                "make changes from the game, and conversations are saved. Turn this on only if a "
                "proxy checks players' accounts."
            ),
            is_shell_only=True,
        ),
    ] = False

    request_timeout_seconds: Annotated[
        float,
        Meta(ge=1, le=600),
        About(
            N_(
                "How many seconds the bridge waits for new text from a model before it gives up "
                "on that model. A whole answer may take five times as long."
            )
        ),
    ] = 60
    max_concurrent_requests: Annotated[
        int,
        Meta(ge=1, le=100),
        About(
            N_(
                "How many AI requests may be in progress at the same time. Other requests wait in "
                "a queue."
            )
        ),
    ] = 64
    retry_wait_seconds: Annotated[
        float,
        Meta(ge=0, le=600),
        About(
            N_(
                "How many seconds a request may wait when every model is rate limited or briefly "
                "down."
            )
        ),
    ] = 30
    max_output_tokens: Annotated[
        int,
        Meta(ge=16, le=1_000_000),
        About(
            N_(
                "The longest answer, in tokens (a token is a short word or part of a word). A "
                "reasoning model gets four times as many. A plugin, a gateway client or a model's "
                "params can override this."
            )
        ),
    ] = 2048
    penalty_curve_factor: Annotated[
        float,
        Meta(gt=0, le=1e12),
        About(
            N_(
                "A model gets penalty points when it fails, and is then sometimes skipped. The "
                "chance is points / (points + this number), so a higher number means less "
                "skipping."
            )
        ),
    ] = 4.0
    rate_limit_seconds: Annotated[
        _Seconds,
        About(
            N_(
                "A model's cooldown, in seconds, after it hits a rate limit. If the provider says "
                "how long to wait, the bridge uses that time instead."
            )
        ),
    ] = 60
    server_error_seconds: Annotated[
        _Seconds,
        About(N_("A model's cooldown, in seconds, after an error on the provider's side.")),
    ] = 120
    timeout_cooldown_seconds: Annotated[
        _Seconds, About(N_("A model's cooldown, in seconds, after a timeout."))
    ] = 60
    connection_failure_seconds: Annotated[
        _Seconds,
        About(
            N_("A model's cooldown, in seconds, after the bridge fails to connect to its provider.")
        ),
    ] = 300

    debug_logging: Annotated[
        bool,
        About(
            N_(
                "Print each line of the server's log that the bridge skips, with the reason. This "
                "helps if the bridge does not react to chat."
            )
        ),
    ] = False
    flush_interval_minutes: Annotated[
        float,
        Meta(gt=0, le=525_600),
        About(
            N_(
                "How often, in minutes, the bridge writes its errors to a log file. It also "
                "writes them when the server or the bridge stops, and after every 1,000 errors."
            )
        ),
    ] = 180
    max_log_files: Annotated[
        int,
        Meta(ge=1, le=10_000),
        About(N_("How many error log files the bridge keeps. It deletes the oldest first.")),
    ] = 20
    chat_patterns: Annotated[
        tuple[str, ...],
        About(
            N_(
                "Regular expressions for chat formats that the bridge does not recognise. Each "
                "needs the groups (?P<player>...) and (?P<text>...)."
            ),
            is_shell_only=True,
        ),
    ] = ()
    blocked_words: Annotated[
        tuple[str, ...],
        About(
            N_(
                "The bridge refuses questions that contain these words, and replaces the words "
                "with stars in public answers. A * at the start or end matches any letters, so "
                "grief* also blocks griefer."
            )
        ),
    ] = ()
    plugin_timeout_seconds: Annotated[
        float,
        Meta(gt=0, le=3600),
        About(
            N_(
                "How many seconds a plugin may take to handle one command, chat line or event. "
                "Time spent waiting for the AI does not count."
            )
        ),
    ] = 30
    plugin_minute_limit: Annotated[
        LimitValue,
        About(N_("How many AI requests each plugin may send in a minute. -1 means no limit.")),
    ] = 300
    plugin_daily_limit: Annotated[
        LimitValue,
        About(N_("How many AI requests each plugin may send in a day. -1 means no limit.")),
    ] = 2000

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

    Use it when trust depends on several settings. For one alone, use `About.is_shell_only`.
    """

    def of(self, settings: Settings) -> T:
        """Return this section's value in the settings, or its default."""
        return getattr(settings, self.key, self.default)


class KnowledgeSettings(Strict, frozen=True):
    """The `[knowledge]` section of the settings file."""

    embedding_model: Annotated[
        str,
        About(
            N_(
                "An embedding model, written as <keyName>.<model>, that searches long notes by "
                "meaning. Its provider receives your notes and players' questions. If this is "
                "empty, notes are searched by their words only."
            )
        ),
    ] = ""
    list_mods: Annotated[
        bool,
        About(
            N_(
                "Let the assistant tell players which mods, server plugins and datapacks the "
                "server has."
            )
        ),
    ] = True

    def __post_init__(self) -> None:
        if self.embedding_model.strip() and not all(self.embedding_names):
            raise InvalidError(
                "embeddingModel must be a key name, a dot and a model, such as "
                '"gemini.gemini-embedding-001"'
            )
        if self.embedding_model.strip():
            ModelEntry(self.embedding_names[1])  # This raises if the name is not valid.

    @property
    def embedding_names(self) -> tuple[str, str]:
        """The key name and the model name that `embeddingModel` consists of."""
        key_name, _dot, model = self.embedding_model.partition(".")
        return key_name.strip(), model.strip()


KNOWLEDGE = Section(
    "knowledge",
    KnowledgeSettings,
    KnowledgeSettings(),
    about=About(
        N_("What the assistant may say about your server, and how it searches your notes.")
    ),
)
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
            "{where} is not a valid regular expression: {error}", where=where, error=error
        ) from None
    if not {"player", "text"} <= groups.keys():
        raise InvalidError(
            "{where} needs two named groups, (?P<player>...) and (?P<text>...)", where=where
        )
