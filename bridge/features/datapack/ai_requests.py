"""Answers `aidbwapi:ask`."""

import re
from collections.abc import Sequence
from typing import Any

from bridge.ai.conversation import Conversation, with_system
from bridge.ai.schemas import Field, Schema
from bridge.common.i18n import _
from bridge.common.secrets import scrub
from bridge.features.datapack.messages import Ask, RequestError, Response, Ticket, checked, success
from bridge.features.datapack.settings import DATAPACKS
from bridge.host import Host
from bridge.ledger.records import Asker

MAX_ANSWER_LENGTH = 65_536
MAX_FIELD_LENGTH = 300  # At four bytes a character, that still fits one command.

_FIELDS = {
    "string": Field(str, most=MAX_FIELD_LENGTH),
    "int": Field(int, -(2**31), 2**31 - 1),
    "double": Field(float, -1e300, 1e300),  # JSON's 1e999 reads as infinity.
    "boolean": Field(bool),
}
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


async def perform(host: Host, ticket: Ticket, raw: object, *, has_callback: bool) -> Response:
    request = checked(raw, Ask)
    if not has_callback and (request.fields or not ticket.player):
        raise RequestError(
            "The answer has nowhere to go. Give a callback, or ask for text as a player."
        )
    prompt, system = _joined(request.prompt), _joined(request.system)
    if not prompt.strip():
        raise RequestError("The prompt is empty. Put the question in request.prompt.")
    if request.choices and request.fields:
        raise RequestError("Give choices or fields, not both. A field can be a list of choices.")
    messages = with_system([{"role": "user", "content": prompt}], system)
    names = {player.uuid: player.name for player in host.game.roster.online.values()}
    asker = Asker("datapack", ticket.player_uuid, names.get(ticket.player_uuid, ""))
    limits = DATAPACKS.of(host.config.settings).limits()
    with host.ledger.reserve(asker) as reservation, host.languages.speaking_to(asker.player_uuid):
        conversation = Conversation(host.ai, reservation, messages, limits_per_try=limits)
        return await _answer(conversation, request, has_callback=has_callback)


async def _answer(conversation: Conversation, request: Ask, *, has_callback: bool) -> Response:
    if request.choices:
        choice = await conversation.structured(_Choice(request.choices))
        return Response(success(choice=choice), choice)
    if request.fields:
        fields = {name: _field(kind) for name, kind in request.fields.items()}
        found = await conversation.structured(Schema(fields))
        values = {name: _cleaned(v) if isinstance(v, str) else v for name, v in found.items()}
        return Response(success(fields=values))
    answer = await conversation.text()
    is_cut_short = answer.is_cut_short or len(answer.text) > MAX_ANSWER_LENGTH
    data = success(cut_short=True) if is_cut_short else success()
    text = _cleaned(answer.text[:MAX_ANSWER_LENGTH])
    if is_cut_short and not has_callback:  # It goes straight to chat, where no flag is read.
        text += " " + _("[The answer was cut off.]")
    return Response(data, text)


class _Choice(Schema):
    """Also takes `Yes.` for `yes`, which saves a try."""

    def __init__(self, choices: Sequence[str]) -> None:
        super().__init__(_field(choices).as_type())
        self._choices = choices

    def read(self, text: str) -> Any:
        bare = text.strip().strip("\"'`*.!").casefold()
        alike = [choice for choice in self._choices if choice.casefold() == bare]
        return alike[0] if len(alike) == 1 else super().read(text)


def _field(kind: str | Sequence[str]) -> Field:
    return _FIELDS[kind] if isinstance(kind, str) else Field(tuple(kind))


def _joined(text: str | Sequence[object]) -> str:
    return text if isinstance(text, str) else "".join(map(str, text))


def _cleaned(text: str) -> str:
    return scrub(_HALF_CHARACTER.sub("\ufffd", text))
