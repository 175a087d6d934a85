"""Answers `aidbwapi:ask`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from bridge.ai.conversation import Conversation, with_system
from bridge.ai.messages import Answer, Asker, Message
from bridge.ai.shapes import Shape
from bridge.common.secrets import scrub
from bridge.core import Core
from bridge.frontends.datapack.budget import Budget
from bridge.frontends.datapack.messages import Ask, RequestError, Response, Ticket, success

MAX_ANSWER_LENGTH = 65_536
MAX_FIELD_LENGTH = 300  # At four bytes a character, that still fits one command.

_FIELD_TYPES: dict[str, object] = {
    "string": Annotated[str, Meta(max_length=MAX_FIELD_LENGTH)],
    "int": Annotated[int, Meta(ge=-(2**31), le=2**31 - 1)],
    "double": Annotated[float, Meta(ge=-1e300, le=1e300)],  # JSON's 1e999 reads as infinity.
    "boolean": bool,
}
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


async def ask(core: Core, budget: Budget, ticket: Ticket, request: Ask) -> Response:
    prompt, system = _joined(request.prompt), _joined(request.system)
    if not prompt.strip():
        raise RequestError("The prompt is empty. Put the question in request.prompt.")
    if request.choices and request.fields:
        raise RequestError("Give choices or fields, not both. A field can be a list of choices.")
    messages: list[Message] = [{"role": "user", "content": prompt}]
    names = {player.uuid: player.name for player in core.game.roster.online.values()}
    conversation = _BudgetedConversation(
        core.ai,
        Asker("datapack", ticket.player_uuid, names.get(ticket.player_uuid, "")),
        with_system(messages, system) if system else messages,
        spend=lambda: budget.spend(core.config.settings.datapacks),
    )
    if request.choices:
        choice = await conversation.shaped(_Choice(request.choices))
        return Response(success(choice=choice), choice)
    if request.fields:
        found = msgspec.structs.astuple(await conversation.shaped(_fields_shape(request.fields)))
        values = (_cleaned(value) if isinstance(value, str) else value for value in found)
        return Response(success(fields=dict(zip(request.fields, values, strict=True))))
    answer = await conversation.text()
    is_cut_short = answer.is_cut_short or len(answer.text) > MAX_ANSWER_LENGTH
    data = success(cut_short=True) if is_cut_short else success()
    return Response(data, _cleaned(answer.text[:MAX_ANSWER_LENGTH]))


@dataclass
class _BudgetedConversation(Conversation):
    """Pays for every try, so that asking again for a shape cannot exceed the budget."""

    spend: Callable[[], None] = field(kw_only=True)

    async def text(self) -> Answer:
        self.spend()
        return await super().text()


class _Choice(Shape):
    """Also takes `Yes.` for `yes`, which saves a try."""

    def __init__(self, choices: Sequence[str]) -> None:
        super().__init__(_one_of(choices))
        self._choices = choices

    def read(self, text: str) -> Any:
        bare = text.strip().strip("\"'`*.!").casefold()
        alike = [choice for choice in self._choices if choice.casefold() == bare]
        return alike[0] if len(alike) == 1 else super().read(text)


def _fields_shape(fields: Mapping[str, str | list[str]]) -> Shape:
    # Numbered inside, since a pack's name for a field need not be one that Python allows.
    names = {f"field{number}": name for number, name in enumerate(fields)}
    types: list[Any] = [
        _FIELD_TYPES[kind] if isinstance(kind, str) else _one_of(kind) for kind in fields.values()
    ]
    return Shape(msgspec.defstruct("Answer", list(zip(names, types, strict=True)), rename=names))


def _one_of(choices: Sequence[str]) -> object:
    return Literal[tuple(choices)]


def _joined(text: str | Sequence[object]) -> str:
    return text if isinstance(text, str) else "".join(map(str, text))


def _cleaned(text: str) -> str:
    return scrub(_HALF_CHARACTER.sub("\ufffd", text))
