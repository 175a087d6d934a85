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
│   └── RconLostError    the reply never came; the command may have run
└── AiError              no answer; `kind` says why
    ├── UnknownModelError  the only models that may be used do not exist
    └── ShapeError       answers came, but none in the shape that was asked for
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from bridge.common.i18n import N_, _, duration


class BridgeError(Exception):
    """A failure that a user can mend. It is shown as a message, never as a traceback."""

    _places: Mapping[str, object] = {}

    def __init__(self, message: object = "", /, **places: object) -> None:
        """Takes what `_` takes."""
        super().__init__(str(message))
        self._places = places

    def __str__(self) -> str:
        """Translated late: it may be raised where its reader is not known."""
        return _(super().__str__(), **self._places)


class DeniedError(BridgeError):
    pass


class LimitError(DeniedError):
    def __init__(self, refusal: str, retry_after: float) -> None:
        super().__init__(refusal)
        self.retry_after = retry_after

    def __str__(self) -> str:
        return super().__str__().replace("{wait}", duration(self.retry_after))


class ErasedError(DeniedError):
    """The conversation was erased while its question was open."""

    def __init__(self) -> None:
        super().__init__(N_("That conversation has been erased. Start a new one."))


class ConfigError(BridgeError):
    pass


class InvalidError(BridgeError, ValueError):
    pass


class FolderBusyError(BridgeError):
    pass


class CommandRunningError(FolderBusyError):
    pass


class LinkError(BridgeError):
    pass


class LoginError(LinkError):
    pass


class StoreError(BridgeError):
    pass


class StoreFileError(StoreError):
    pass


class RconError(BridgeError):
    pass


class RconLostError(RconError):
    has_likely_run = False
    """The reply had begun, or else the command is most likely still in the server's queue."""


class ReplyError(RconError):
    """The server's reply to a command was cut short, or not understood."""


class AiErrorKind(StrEnum):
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
        "The AI could not take that question. Try a shorter or simpler one."
    ),
    AiErrorKind.REFUSED: N_("The AI would not answer that. Try asking another way."),
    AiErrorKind.QUEUE_FULL: N_("Too many questions are waiting. {when}"),
    AiErrorKind.PAUSED: N_("An admin has paused the AI. Try again later."),
    AiErrorKind.MUTED: N_("An admin has muted you from the AI. {when}"),
}


@dataclass(eq=False)
class AiError(BridgeError):
    """No answer came. The message is for admins; `plain_words` is for anyone."""

    kind: AiErrorKind
    message: str
    retry_after: float | None = None
    """Seconds until asking again may work, if known."""
    model: str | None = None
    """The model that took the request, if the request itself was why it gave no answer."""
    outcome: str | None = None
    """What that model made of it, such as `too large` or `empty`."""

    def __post_init__(self) -> None:
        self.args = (self.message,)

    @property
    def plain_words(self) -> str:
        when = _("Try again in a moment.")
        if self.kind is AiErrorKind.MUTED:
            when = _("Ask an admin to lift that.")
        if self.retry_after:
            when = _("Try again in {wait}.", wait=duration(self.retry_after))
        return _(_PLAIN_WORDS[self.kind], when=when)


class UnknownModelError(AiError):
    """A request may use only the models that it names, and none of those exists."""

    def __init__(self, message: str) -> None:
        super().__init__(AiErrorKind.NO_MODELS, message)

    @property
    def plain_words(self) -> str:
        return _("The AI model for that was not found. Tell an admin.")


class ShapeError(AiError):
    @property
    def plain_words(self) -> str:
        return _("The AI's answer did not fit what was asked for. Try again.")
