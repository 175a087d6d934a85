"""Defines the requests that a datapack may send, and the responses that it gets.

The manual's tables are generated from the docstrings of the fields and the error codes.
"""

import math
import re
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, TypeVar, Unpack

import msgspec
from msgspec import Meta

from bridge.common.errors import AiError, BridgeError
from bridge.common.i18n import _, did_you_mean
from bridge.minecraft.server_commands import uuid_text
from bridge.text.spans import shorten

T = TypeVar("T", bound=msgspec.Struct)

MAX_CHOICE_LENGTH = 200
"""Limit: One of a request's `choices`. The request fails with `BAD_REQUEST`."""
MAX_FIELDS = 32
"""Limit: The number of `fields` in a request. The request fails with `BAD_REQUEST`."""
MAX_FIELD_NAME_LENGTH = 32
"""Limit: A name in `fields`, or the `name` of a `listen`. The request fails with `BAD_REQUEST`."""
MAX_KEY_LENGTH = 256
"""Limit: A request's `key`, `conversation` or `persona`. The request fails with `BAD_REQUEST`."""
MAX_LISTEN_SECONDS = 300
"""Limit: The `seconds` of a `listen`. The request fails with `BAD_REQUEST`."""

Kind = Literal["ask", "register", "get", "set", "add", "delete"]
_Int = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
_Uuid = tuple[_Int, _Int, _Int, _Int]
# Commands cannot join strings without a macro, so the bridge joins a list of them.
_Text = str | list[str | int | float]
_Flag = Literal[0, 1]
_Key = Annotated[str, Meta(max_length=MAX_KEY_LENGTH)]
_Choice = Annotated[str, Meta(min_length=1, max_length=MAX_CHOICE_LENGTH)]
_Choices = Annotated[list[_Choice], Meta(min_length=1)]
_FieldName = Annotated[str, Meta(pattern=rf"^[A-Za-z0-9_]{{1,{MAX_FIELD_NAME_LENGTH}}}\Z")]
_FieldType = Literal["string", "int", "double", "boolean"] | _Choices
_Fields = Annotated[dict[_FieldName, _FieldType], Meta(min_length=1, max_length=MAX_FIELDS)]


class ErrorCode(StrEnum):
    """The values of `response.error`. They include every AiErrorKind."""

    BAD_REQUEST = "BAD_REQUEST"
    """The request has a mistake or is too large. `message` says what is wrong."""
    RATE_LIMITED = "RATE_LIMITED"
    """The datapacks, the persona or all the models have reached a limit."""
    QUEUE_FULL = "QUEUE_FULL"
    """Too many requests are waiting."""
    ALL_FAILED = "ALL_FAILED"
    """No model answered, or no answer matched `choices` or `fields`."""
    NO_MODELS = "NO_MODELS"
    """No model is set up and enabled."""
    REFUSED = "REFUSED"
    """The provider's moderation refused the prompt."""
    PAUSED = "PAUSED"
    """An admin has paused the AI."""
    MUTED = "MUTED"
    """An admin has muted the player."""
    DENIED = "DENIED"
    """The player may not use the persona, or their conversation was erased during the request."""
    TIMED_OUT = "TIMED_OUT"
    """The player did not answer a `listen` in time."""
    REPLACED = "REPLACED"
    """A newer `listen` for the same player replaced this one."""
    OUT_OF_RANGE = "OUT_OF_RANGE"
    """The sum of an `add` would be below `min` or above `max`. Nothing was written, and the
    response has the stored value, as from `get`."""
    NOT_AS_EXPECTED = "NOT_AS_EXPECTED"
    """The condition of a `set` was not met. Nothing was written, and the response has the stored
    value, as from `get`."""
    STORE_ERROR = "STORE_ERROR"
    """A file of the store is damaged or cannot be written."""
    PLAYER_LEFT = "PLAYER_LEFT"
    """The player left and did not come back within ten minutes, so the callback runs as the server.
    A `listen` does not wait for the player. Nor does a store request, if more than about 127
    requests are waiting."""


class ResponseFields(TypedDict, total=False):
    """The fields of `storage aidbwapi:io response`."""

    ok: bool
    """`true` if the request succeeded, and `false` if it failed."""
    context: Any
    """The `context` of the request."""
    parts: list[str]
    """The answer, chat line or stored string, as a list of strings that together make the text."""
    text: str
    """The same text as one string. It is missing if the text has more than one part."""
    choice: str
    """The answer that the model chose from `choices`."""
    fields: dict[str, Any]
    """The values of the `fields` that you asked for. A long string has only its first part here."""
    field_parts: dict[str, list[str]]
    """Each string in `fields`, whole, as a list of parts."""
    cut_short: bool
    """`true` if the model or a limit ended the text early, or if a string in `fields` is not
    whole."""
    found: bool
    """Whether `get` or `delete` found the key."""
    value: Any
    """The value from `get`, or the sum from `add`. It is missing for a string that has more than
    one part."""
    split: bool
    """`true` if a long string inside `value` was replaced by the list of its parts. In a list of
    strings, every string is then replaced in that way."""
    error: str
    """The error code, if the request failed."""
    message: str
    """A description of the error, which is safe to show to a player."""
    retry_after: int
    """How many seconds to wait before you try again, if that is known."""
    done: bool
    """`true` if the error is `PLAYER_LEFT`, but the write to the store was made."""


class Ticket(msgspec.Struct, frozen=True):
    """A request's place in the world's queue."""

    id: tuple[_Int, _Int]
    kind: Kind
    player: _Uuid | None = None
    modern: int = 0
    """Whether the server is 1.21.5 or later."""
    listens: int = 0
    """Whether this `ask` is really a `listen`, which waits for the player's next chat line."""

    @property
    def function(self) -> str:
        """The name of the library function that the pack called."""
        return "listen" if self.listens else self.kind

    @property
    def key(self) -> str:
        """The ticket's id, written as an SNBT int array."""
        return f"[I;{self.id[0]},{self.id[1]}]"

    @property
    def player_uuid(self) -> str:
        """The UUID of the player who ran the function, or an empty string."""
        return uuid_text(self.player) if self.player else ""


class Job(NamedTuple):
    """A request that has been read from the world, but not validated yet."""

    ticket: Ticket
    callback: str
    request: object

    @property
    def is_plain_set(self) -> bool:
        """Whether it is a `set` with no condition on the old value."""
        given = self.request if isinstance(self.request, dict) else {}
        return self.ticket.kind == "set" and not ("expected" in given or given.get("if_missing"))


class BaseRequest(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The fields that every request has."""

    callback: str = ""
    """The function that the bridge runs when the response is ready, such as `"mypack:answer"`.
    `get` and `listen` require it. If it is not loaded, the request fails before any model is asked,
    and the player and the bridge console are told."""
    context: Any = None
    """Any NBT that the callback needs. It never leaves the server, and comes back unchanged in
    `response.context`."""


class Ask(BaseRequest):
    """The arguments of `aidbwapi:ask`."""

    prompt: _Text
    """The question, as a string or as a list that the bridge joins. `{player}` in it is filled in.
    `{dimension}` and `{time}` are not, because a prompt may quote a player."""
    system: _Text = ""
    """Instructions for the model, as a string or as a list that the bridge joins. `{player}`,
    `{dimension}` and `{time}` in them are filled in."""
    choices: _Choices | None = None
    """The answers that are allowed, such as `["yes","no"]`."""
    fields: _Fields | None = None
    """The values that you want, by name. Each is `"string"`, `"int"`, `"double"`, `"boolean"` or a
    list of choices. A name consists of English letters, digits and `_`."""
    conversation: _Key = ""
    """A name under which the bridge keeps the latest questions and answers, to send them with the
    next question. Each player has their own conversation, which `!ai forget` erases. All packs
    share these names."""
    shared: _Flag = 0
    """`true` makes all players share the conversation."""
    fresh: _Flag = 0
    """`true` gets a separate answer. Otherwise, identical questions that wait at the same time
    share one answer."""
    persona: _Key = ""
    """The prefix of a persona, such as `"!ai"`. Its system prompt goes before yours. Its models,
    knowledge, permissions and daily limits apply, according to the player's rank. Its cooldown,
    game tools and actions do not apply."""
    knowledge: _Flag | None = None
    """`true` gives the model facts from the server's notes and files. The default is the persona's
    setting, or `false` with no persona. If the persona has `tools = false`, the model cannot search
    for more facts."""


class Listen(BaseRequest):
    """The arguments of `aidbwapi:listen`."""

    name: Annotated[str, Meta(max_length=MAX_FIELD_NAME_LENGTH)] = ""
    """Who is listening. The player is shown this name."""
    seconds: Annotated[float, Meta(ge=1, le=MAX_LISTEN_SECONDS)] = 30
    """How long to wait for the player."""


class Register(BaseRequest):
    """The arguments of `aidbwapi:register`."""

    category: str
    """The name of a group of stored values, such as `"shop"`."""


class KeyRequest(Register):
    """The arguments that name a stored value. `get` and `delete` need no others."""

    key: _Key
    """The name of the value within its category."""
    player: _Flag | _Uuid = 0
    """Whose value it is: `true` for the player who runs the function, or a UUID such as
    `[I;1,2,3,4]`. Without this field, the value is global."""


class SetRequest(KeyRequest):
    """The arguments of `aidbwapi:set`."""

    value: Any = msgspec.UNSET
    """The NBT to store. This field is required."""
    expected: Any = msgspec.UNSET
    """Write only if the stored value equals this one, and has the same NBT type."""
    if_missing: _Flag = 0
    """`true` writes only if no value is stored yet. Together with `expected`, either condition is
    enough."""


class AddRequest(KeyRequest):
    """The arguments of `aidbwapi:add`."""

    amount: int | float = 1
    """The number to add. It may be negative."""
    min: int | float = -math.inf
    """Write only if the sum is at least this number."""
    max: int | float = math.inf
    """Write only if the sum is at most this number."""

    def __post_init__(self) -> None:
        if self.min > self.max:
            raise ValueError("`min` is greater than `max`")


class Response(msgspec.Struct, frozen=True):
    """What a request's callback finds in storage."""

    data: dict[str, Any]
    text: str | None = None
    """Text that is cut into `parts` only when it is sent, because the cuts depend on the server."""
    text_keys: tuple[str, ...] = ("text",)
    """The keys of `data` that also get the text, if it fits in one part."""


class RequestError(BridgeError):
    """A request that cannot be served.

    The message goes to the pack, and so perhaps to a player. It must name no path and no host.
    """

    def __init__(
        self, message: object, /, *, kind: ErrorCode = ErrorCode.BAD_REQUEST, **places: object
    ) -> None:
        super().__init__(message, **places)
        self.kind = kind


def success(**data: Unpack[ResponseFields]) -> dict[str, Any]:
    """Return the data of a successful response."""
    return {"ok": True} | dict(data)


def failure(error: RequestError | AiError) -> Response:
    """Return the response that reports an error to the pack."""
    message = error.plain_words if isinstance(error, AiError) else shorten(str(error), 300)
    data: dict[str, Any] = {"ok": False, "error": str(error.kind), "message": message}
    if isinstance(error, AiError) and error.retry_after:
        data["retry_after"] = math.ceil(error.retry_after)
    return Response(data)


def declined(kind: ErrorCode, message: str, response: Response | None = None) -> Response:
    """Return an error response for an expected failure, such as a time-out.

    A correct pack meets these too, so they are not raised as errors or logged.
    """
    response = response or Response({})
    data = response.data | {"ok": False, "error": str(kind), "message": message}
    return msgspec.structs.replace(response, data=data)


def player_left() -> Response:
    """Return the response for a request whose player has left the server."""
    return declined(ErrorCode.PLAYER_LEFT, _("The player who asked has left."))


def checked(request: object, kind: type[T]) -> T:
    """Convert a request to the given type, or raise RequestError with a hint."""
    try:
        return msgspec.convert(request, kind)
    except msgspec.ValidationError as error:
        problem = shorten(str(error).replace("`$", "`request"), 200)
    hint = _hint_for(problem, kind) or _("See docs/reference/datapack-api.md.")
    raise RequestError("The request is not valid: {problem}. {hint}", problem=problem, hint=hint)


def _hint_for(problem: str, kind: type[msgspec.Struct]) -> str:
    """Return advice for one of msgspec's errors, or an empty string if there is none."""
    if unknown := re.search(r"unknown field `(.*)`", problem):
        return did_you_mean(unknown[1], kind.__struct_fields__)
    if problem.startswith("Invalid enum value") and "`request.fields" in problem:
        return _(
            'Give each field the type "string", "int", "double", "boolean" or a list of choices.'
        )
    return ""
