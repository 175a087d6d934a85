"""Every error the bridge raises on purpose. Each message names the cause and the next step.

BridgeError
├── DeniedError          a "no", in words that any player may see
├── ConfigError          a settings file, or one of the server's own
├── StoreError           a category, a value or a store file
├── RconError            the server could not be asked; the command did not run
│   └── RconLostError    the reply never came; the command may have run
└── AiError              no answer; `kind` says why
"""

from enum import StrEnum

from bridge.common.wording import duration


class BridgeError(Exception):
    """A failure that a user can mend. It is shown as a message, never as a traceback."""


class DeniedError(BridgeError):
    pass


class ConfigError(BridgeError):
    pass


class StoreError(BridgeError):
    pass


class RconError(BridgeError):
    pass


class RconLostError(RconError):
    pass


class AiErrorKind(StrEnum):
    RATE_LIMITED = "RATE_LIMITED"
    ALL_FAILED = "ALL_FAILED"
    NO_MODELS = "NO_MODELS"
    BAD_REQUEST = "BAD_REQUEST"
    REFUSED = "REFUSED"
    QUEUE_FULL = "QUEUE_FULL"


_PLAIN_WORDS = {
    AiErrorKind.RATE_LIMITED: "The AI has reached its limit. Try again {when}.",
    AiErrorKind.ALL_FAILED: "The AI is not answering right now. Try again {when}.",
    AiErrorKind.NO_MODELS: "The AI is not set up on this server. Ask an admin.",
    AiErrorKind.BAD_REQUEST: "The AI could not take that question. Try a shorter or simpler one.",
    AiErrorKind.REFUSED: "The AI would not answer that. Try asking another way.",
    AiErrorKind.QUEUE_FULL: "Too many questions are waiting. Try again {when}.",
}


class AiError(BridgeError):
    """No answer came. The message is for admins; `plain_words` is for anyone."""

    def __init__(
        self,
        kind: AiErrorKind,
        message: str,
        *,
        retry_after: float | None = None,
        model: str | None = None,
        outcome: str | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after
        """Seconds until asking again may work, if known."""
        self.model = model
        """The model that took the request, if the request itself was why it gave no answer."""
        self.outcome = outcome
        """What that model made of it, such as `too_large` or `empty`."""

    @property
    def plain_words(self) -> str:
        when = f"in {duration(self.retry_after)}" if self.retry_after else "in a moment"
        return _PLAIN_WORDS[self.kind].format(when=when)
