"""Answers `aidbwapi:ask`: turns a pack's request into a Question, and its Answer into NBT."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from bridge.ai.schemas import Field, Schema
from bridge.common.errors import AiError, DeniedError, InvalidError, LimitError
from bridge.common.i18n import _
from bridge.common.player import Player
from bridge.common.secrets import scrub
from bridge.conversations.answer import Answer
from bridge.conversations.ask import ask
from bridge.conversations.personas import Persona, Personas, Voice
from bridge.conversations.prompt import fill_placeholders
from bridge.conversations.question import ConversationId, Question
from bridge.features.datapack.messages import (
    Ask,
    ErrorCode,
    Job,
    RequestError,
    Response,
    checked,
    success,
)
from bridge.features.datapack.settings import DATAPACKS
from bridge.host import Host

MAX_ANSWER_LENGTH = 65_536
"""Limit: An answer to a datapack. A longer answer is cut, and the response has `cut_short`."""
MAX_FIELD_LENGTH = 4096
"""Limit: A string in an answer's `fields`. The model is asked again."""

_FIELDS = {
    "string": Field(str, most=MAX_FIELD_LENGTH),
    "int": Field(int, -(2**31), 2**31 - 1),
    "double": Field(float, -1e300, 1e300),  # JSON's 1e999 reads as infinity.
    "boolean": Field(bool),
}
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


async def perform(host: Host, job: Job) -> Response:
    """Answer one request. Raises RequestError or AiError, which the pack gets as its response."""
    request, uuid = _read_request(job), job.ticket.player_uuid
    player = None
    if uuid:
        player = await host.game.roster.find(uuid) or Player("", uuid)
    try:
        with host.languages.speaking_to(uuid):
            persona = _persona(host, request)
            answer = await ask(host, persona, await _question(host, request, player))
            return _response(request, answer)
    except LimitError as error:
        raise AiError.for_limit(error) from error
    except DeniedError as error:
        raise RequestError(error, kind=ErrorCode.DENIED) from None


def _read_request(job: Job) -> Ask:
    """Return the job's request, or raise RequestError if it cannot be answered."""
    request = checked(job.request, Ask)
    if not job.callback and (request.fields or not job.ticket.player_uuid):
        raise RequestError(
            "This request needs a callback. Add one, or run aidbwapi:ask as a player and without "
            "fields, to show the answer in chat."
        )
    if not _joined(request.prompt).strip():
        raise RequestError("The prompt is empty. Put the question in request.prompt.")
    if request.choices and request.fields:
        raise RequestError(
            "A request cannot have both choices and fields. Remove choices, and add a field whose "
            "type is the list of choices."
        )
    return request


def _persona(host: Host, request: Ask) -> Persona:
    """Return the persona that the request names, or a plain one with no prompt of its own."""
    if not request.persona:
        return Voice("datapack")
    try:
        return host.shared(Personas).find(request.persona)
    except InvalidError as error:
        raise RequestError(error) from None


async def _question(host: Host, request: Ask, player: Player | None) -> Question:
    """Build the question, under the limits that all datapacks share.

    Only `{player}` is filled in for the prompt. A prompt often quotes another player, who could
    otherwise write `{dimension}` to learn where the asking player is.
    """
    prompt = await fill_placeholders(host.game, _joined(request.prompt), player, ["player"])
    system = await fill_placeholders(host.game, _joined(request.system), player)
    conversation = None
    if request.conversation:
        owner = player.uuid if player and not request.shared else ""
        conversation = ConversationId(owner, f"datapack:{request.conversation}")
    schema: Schema | None = None
    if request.choices:
        schema = _ChoiceSchema(request.choices)
    elif request.fields:
        schema = _FieldsSchema(request.fields)
    return Question(
        prompt,
        player,
        system=system,
        conversation=conversation,
        knowledge=None if request.knowledge is None else bool(request.knowledge),
        schema=schema,
        is_fresh=bool(request.fresh),
        request_limits=DATAPACKS.of(host.config.settings).limits(),
    )


def _response(request: Ask, answer: Answer) -> Response:
    """Put the answer in the form that the request asked for."""
    if request.choices:
        return Response(success(choice=answer.value), answer.value)
    if request.fields:
        return Response(success(fields=answer.value))
    text = _cleaned(answer.text[:MAX_ANSWER_LENGTH])
    if not answer.is_cut and len(answer.text) <= MAX_ANSWER_LENGTH:
        return Response(success(), text)
    if not request.callback:  # It goes straight to chat, where no flag is read.
        text += " " + _("[The answer was cut off.]")
    return Response(success(cut_short=True), text)


class _ChoiceSchema(Schema):
    """One of some choices. It also takes `Yes.` for `yes`, which saves a try."""

    def __init__(self, choices: Sequence[str]) -> None:
        super().__init__(_field(choices).as_type())
        self._choices = choices

    def read(self, text: str) -> Any:
        bare = text.strip().strip("\"'`*.!").casefold()
        alike = [choice for choice in self._choices if choice.casefold() == bare]
        return alike[0] if len(alike) == 1 else super().read(text)


class _FieldsSchema(Schema):
    """An object with the fields that a pack has named, whose strings are safe to store."""

    def __init__(self, kinds: Mapping[str, str | Sequence[str]]) -> None:
        super().__init__({name: _field(kind) for name, kind in kinds.items()})

    def read(self, text: str) -> Any:
        return {
            name: _cleaned(value) if isinstance(value, str) else value
            for name, value in super().read(text).items()
        }


def _field(kind: str | Sequence[str]) -> Field:
    """Return the field for the name of an NBT type, or for a list of choices."""
    return _FIELDS[kind] if isinstance(kind, str) else Field(tuple(kind))


def _joined(text: str | Sequence[object]) -> str:
    """Join a text that the pack gave as a list of parts."""
    return text if isinstance(text, str) else "".join(map(str, text))


def _cleaned(text: str) -> str:
    """Mask the secrets in a model's text, and replace its lone surrogates."""
    return scrub(_HALF_CHARACTER.sub("\ufffd", text))
