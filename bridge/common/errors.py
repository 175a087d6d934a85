"""Every error the bridge raises on purpose. Each message names the cause and the next step.

BridgeError
├── DeniedError          a "no", in words that any player may see
│   ├── LimitError       the ledger has no room for it yet
│   └── ErasedError      the conversation was erased while its question was open
├── ConfigError          a settings file, or one of the server's own
├── InvalidError         a value that breaks a rule; also a ValueError, as msgspec expects
├── FolderBusyError      another bridge has the server's folder open
│   └── CommandRunningError  it is one shell command, which will end by itself
├── LinkError            a server on another machine cannot be reached over SFTP
│   └── LoginError       and waiting will not help
├── StoreError           a category, a value or a store file
│   └── StoreFileError   the file cannot be used, whatever the value
├── RconError            the server could not be asked; the command did not run
│   ├── RconLostError    the reply never came; the command may have run
│   └── ReplyError       the reply was cut short, or not understood
└── AiError              no answer; `kind` says why
    ├── UnknownModelError  the only models that may be used do not exist
    ├── HubLimitError    the player is at a daily limit on the hub
    └── ShapeError       answers came, but none in the shape that was asked for
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from bridge.common.i18n import N_, _, duration


class BridgeError(Exception):
    """The base of the bridge's errors. It is shown as a message, never as a traceback.

    Example:
        with suppress(BridgeError): await bridge.run_command("save-all")
    """

    _places: Mapping[str, object] = {}

    def __init__(self, message: object = "", /, **places: object) -> None:
        """Keep an untranslated message and the values for its places, as `_` takes them."""
        super().__init__(str(message))
        self._places = places

    def __str__(self) -> str:
        """Translate the message only now, since its reader may not be known when it is raised."""
        return _(super().__str__(), **self._places)


class DeniedError(BridgeError):
    """A refusal, in words that any player may see. Raise it in any handler to refuse.

    Example:
        if not chat.text: raise DeniedError("Say what you want to buy.")
    """


class LimitError(DeniedError):
    """A DeniedError for a limit that is reached. Try again after `retry_after` seconds.

    Example:
        with suppress(LimitError): await bridge.spend(Limit(Account("gifts"), 0))
    """

    def __init__(self, refusal: str, retry_after: float, used_up: str | None = None) -> None:
        super().__init__(refusal)
        self.retry_after = retry_after
        self.used_up = used_up
        """The unit that has run out for the day, such as `tokens`. None for a rate limit."""

    def __str__(self) -> str:
        return super().__str__().replace("{wait}", duration(self.retry_after))


class ErasedError(DeniedError):
    """A DeniedError for a conversation that was erased while its question was in progress.

    Example:
        with suppress(ErasedError): await bridge.request_ai("Go on", conversation="story")
    """

    def __init__(self) -> None:
        super().__init__(N_("That conversation has been erased. Start a new one."))


class ConfigError(BridgeError):
    """A settings file, or one of the server's own files, cannot be used.

    Example:
        if not bridge.has_models: raise ConfigError("This plugin needs a model.")
    """


class InvalidError(BridgeError, ValueError):
    """A value breaks a rule. This is also a ValueError, which msgspec expects of a validator."""


class FolderBusyError(BridgeError):
    """Another bridge process has the server's folder open."""


class CommandRunningError(FolderBusyError):
    """A shell command has the server's folder open, and will end by itself."""


class LinkError(BridgeError):
    """A server on another machine cannot be reached over SFTP."""


class LoginError(LinkError):
    """The SFTP login failed, in a way that waiting will not fix."""


class StoreError(BridgeError):
    """The store rejected a category or a value, or cannot use one of its files.

    Example:
        with suppress(StoreError): db.set("players", {player})
    """


class StoreFileError(StoreError):
    """A store file cannot be used, whatever the value."""


class RconError(BridgeError):
    """A server command failed over RCON.

    If only the reply was lost or not understood, the command may have run. So do not simply repeat
    a command such as `give`.

    Example:
        with suppress(RconError): await bridge.online_players()
    """


class RconLostError(RconError):
    """The reply to a command never came, so the command may or may not have run."""

    has_likely_run = False
    """True if the reply had begun, or the command is most likely still in the server's queue."""


class ReplyError(RconError):
    """The server's reply to a command was cut short, or not understood."""


class AiErrorKind(StrEnum):
    """Why an AI request got no answer. It is the `kind` of an AiError.

    Example:
        may_retry = {AiErrorKind.RATE_LIMITED, AiErrorKind.QUEUE_FULL}
    """

    RATE_LIMITED = "RATE_LIMITED"
    ALL_FAILED = "ALL_FAILED"
    NO_MODELS = "NO_MODELS"
    BAD_REQUEST = "BAD_REQUEST"
    REFUSED = "REFUSED"
    QUEUE_FULL = "QUEUE_FULL"
    PAUSED = "PAUSED"
    MUTED = "MUTED"


_PLAIN_WORDS = {
    AiErrorKind.RATE_LIMITED: N_("The AI has reached its limit. {when}"),
    AiErrorKind.ALL_FAILED: N_("The AI is not answering right now. {when}"),
    AiErrorKind.NO_MODELS: N_("The AI is not set up on this server. Ask an admin."),
    AiErrorKind.BAD_REQUEST: N_(
        "The AI could not handle that question. Try a shorter or simpler one."
    ),
    AiErrorKind.REFUSED: N_("The AI would not answer that. Try asking another way."),
    AiErrorKind.QUEUE_FULL: N_("Too many questions are waiting. {when}"),
    AiErrorKind.PAUSED: N_("An admin has paused the AI. Try again later."),
    AiErrorKind.MUTED: N_("An admin has muted you from the AI. {when}"),
}
# A wrong URL looks like an outage, an empty account like a limit, and bad `params` like a bad
# question. The bridge cannot always tell which it is.
_MAY_NEED_ADMIN = (AiErrorKind.ALL_FAILED, AiErrorKind.RATE_LIMITED, AiErrorKind.BAD_REQUEST)
_BRIEF_LIMIT_SECONDS = 120  # A limit that ends this soon is a per-minute one, and needs no admin.


@dataclass(eq=False)
class AiError(BridgeError):
    """An AI request got no answer.

    Its message is for admins, and its `plain_words` may be shown to any player. It also has a
    `kind`, and `retry_after` in seconds or None.

    Example:
        with suppress(AiError): await bridge.request_ai("Hello")
    """

    kind: AiErrorKind
    message: str
    retry_after: float | None = None
    """Seconds until asking again may work, if known."""
    model: str | None = None
    """The model that took the request, if the request itself was why it gave no answer."""
    outcome: str | None = None
    """The outcome of the request at that model, such as `too large` or `empty`."""
    needs_admin: bool = False
    """Whether waiting cannot help, because every model is disabled, such as for a bad API key."""

    def __post_init__(self) -> None:
        self.args = (self.message,)

    @classmethod
    def for_limit(cls, error: LimitError) -> "AiError":
        """Return the RATE_LIMITED error that stands for a limit of the ledger."""
        return cls(AiErrorKind.RATE_LIMITED, str(error), error.retry_after)

    @property
    def plain_words(self) -> str:
        """A translated message that any player may see, with when to try again if that is known."""
        if self.needs_admin:
            return _("The AI cannot answer until an admin fixes its setup. Tell an admin.")
        when = _("Try again in a moment.")
        if self.kind is AiErrorKind.MUTED:
            when = _("Ask an admin to unmute you.")
        if self.retry_after:
            when = _("Try again in {wait}.", wait=duration(self.retry_after))
        words = _(_PLAIN_WORDS[self.kind], when=when)
        ends_soon = 0 < (self.retry_after or 0) <= _BRIEF_LIMIT_SECONDS
        is_brief_limit = self.kind is AiErrorKind.RATE_LIMITED and ends_soon
        if self.kind in _MAY_NEED_ADMIN and not is_brief_limit:
            return _("{advice} If this keeps happening, tell an admin.", advice=words)
        return words


class UnknownModelError(AiError):
    """A request may use only the models that it names, and none of those exists."""

    def __init__(self, message: str) -> None:
        super().__init__(AiErrorKind.NO_MODELS, message)

    @property
    def plain_words(self) -> str:
        return _("The AI model for that was not found. Tell an admin.")


class HubLimitError(AiError):
    """The player is at a daily limit on the hub, and the asker expects only an AiError."""

    def __init__(self, limit: LimitError) -> None:
        super().__init__(AiErrorKind.RATE_LIMITED, str(limit), limit.retry_after)
        self._limit = limit

    @property
    def plain_words(self) -> str:
        return str(self._limit)


class ShapeError(AiError):
    """An AiError for a model that answered, but never in the shape that was asked for.

    Example:
        with suppress(ShapeError): await bridge.request_ai("Name a mob.", shape=list[str])
    """

    @property
    def plain_words(self) -> str:
        return _("The AI's answer was not in the required format. Try again.")
