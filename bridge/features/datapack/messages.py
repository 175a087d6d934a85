"""Defines the requests that a datapack may send, and the responses that it gets."""

import math
import re
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Meta

from bridge.common.errors import AiError, AiErrorKind, BridgeError
from bridge.common.i18n import _, did_you_mean
from bridge.minecraft.server_commands import uuid_text
from bridge.text.spans import shorten

T = TypeVar("T", bound=msgspec.Struct)

MAX_CHOICE_LENGTH = 200
"""Limit: REWRITE A choice. `BAD_REQUEST`."""
MAX_FIELDS = 32
"""Limit: REWRITE `fields`. `BAD_REQUEST`."""
MAX_FIELD_NAME_LENGTH = 32
"""Limit: REWRITE A field's name, or a listener's. `BAD_REQUEST`."""
MAX_KEY_LENGTH = 256
"""Limit: REWRITE A key, or a conversation's name. `BAD_REQUEST`."""
MAX_LISTEN_SECONDS = 300
"""Limit: REWRITE `seconds` to listen. `BAD_REQUEST`."""

STORE_ERROR = "STORE_ERROR"
PLAYER_LEFT = "PLAYER_LEFT"
DENIED = "DENIED"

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


class _Request(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The fields that every request has."""

    callback: str = ""


class Ask(_Request):
    """The arguments of `aidbwapi:ask`."""

    prompt: _Text
    system: _Text = ""
    choices: _Choices | None = None
    fields: _Fields | None = None
    conversation: _Key = ""
    shared: _Flag = 0
    fresh: _Flag = 0
    persona: _Key = ""
    knowledge: _Flag | None = None
    """By default it is the persona's setting, and it is off if there is no persona."""


class Listen(_Request):
    """The arguments of `aidbwapi:listen`."""

    name: Annotated[str, Meta(max_length=MAX_FIELD_NAME_LENGTH)] = ""
    seconds: Annotated[float, Meta(ge=1, le=MAX_LISTEN_SECONDS)] = 30


class Register(_Request):
    """The arguments of `aidbwapi:register`."""

    category: str


class KeyRequest(Register):
    """The arguments that name a stored value. `get` and `delete` need no others."""

    key: _Key
    player: _Flag | _Uuid = 0
    """Whose value it is: a UUID, true for the player who runs the function, or false for global."""


class SetRequest(KeyRequest):
    """The arguments of `aidbwapi:set`."""

    value: Any = msgspec.UNSET
    expected: Any = msgspec.UNSET
    if_missing: _Flag = 0


class AddRequest(KeyRequest):
    """The arguments of `aidbwapi:add`."""

    amount: int | float = 1
    min: int | float = -math.inf
    max: int | float = math.inf

    def __post_init__(self) -> None:
        if self.min > self.max:
            raise ValueError("`min` > `max`")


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
        self, message: object, /, *, kind: str = AiErrorKind.BAD_REQUEST, **places: object
    ) -> None:
        super().__init__(message, **places)
        self.kind = kind


def success(**data: Any) -> dict[str, Any]:
    """Return the data of a successful response."""
    return {"ok": True, **data}


def failure(error: RequestError | AiError) -> Response:
    """Return the response that reports an error to the pack."""
    message = error.plain_words if isinstance(error, AiError) else shorten(str(error), 300)
    data: dict[str, Any] = {"ok": False, "error": str(error.kind), "message": message}
    if isinstance(error, AiError) and error.retry_after:
        data["retry_after"] = math.ceil(error.retry_after)
    return Response(data)


def declined(kind: str, message: str, response: Response | None = None) -> Response:
    """Return an error response for an expected failure, such as a time-out.

    A correct pack meets these too, so they are not raised as errors or logged.
    """
    response = response or Response({})
    data = response.data | {"ok": False, "error": kind, "message": message}
    return msgspec.structs.replace(response, data=data)


def player_left() -> Response:
    """Return the response for a request whose player has left the server."""
    return declined(PLAYER_LEFT, _("The player who asked has left."))


def checked(request: object, kind: type[T]) -> T:
    """Convert a request to the given type, or raise RequestError with a hint."""
    try:
        return msgspec.convert(request, kind)
    except msgspec.ValidationError as error:
        problem = shorten(str(error).replace("`$", "`request"), 200)
    unknown = re.search(r"unknown field `(.*)`", problem)
    hint = did_you_mean(unknown[1], [*kind.__struct_fields__, "context"]) if unknown else ""
    hint = hint or _("See docs/datapacks.md.")
    raise RequestError("The request does not fit: {problem}. {hint}", problem=problem, hint=hint)
