"""Answers `aidbwapi:ask`."""

import re
from collections.abc import Sequence
from typing import Any

from bridge.ai.conversation import Conversation, with_system
from bridge.ai.schemas import Field, Schema
from bridge.ai.tools import as_text
from bridge.common.errors import AiError, AiErrorKind, DeniedError, LimitError
from bridge.common.i18n import _, did_you_mean
from bridge.common.player import Player
from bridge.common.secrets import scrub
from bridge.common.text import shorten
from bridge.features.datapack.messages import (
    DENIED,
    Ask,
    Job,
    RequestError,
    Response,
    checked,
    success,
)
from bridge.features.datapack.settings import DATAPACKS
from bridge.host import Host
from bridge.knowledge.facts import Facts
from bridge.knowledge.service import Knowledge
from bridge.ledger.ledger import Reservation
from bridge.ledger.records import Asker
from bridge.plugins.loader import PluginLoader
from bridge.plugins.memory import Memory
from bridge.plugins.registry import Voice

MAX_ANSWER_LENGTH = 65_536
MAX_FIELD_LENGTH = 4096

_FIELDS = {
    "string": Field(str, most=MAX_FIELD_LENGTH),
    "int": Field(int, -(2**31), 2**31 - 1),
    "double": Field(float, -1e300, 1e300),  # JSON's 1e999 reads as infinity.
    "boolean": Field(bool),
}
_HALF_CHARACTER = re.compile(r"[\ud800-\udfff]")


async def perform(host: Host, job: Job) -> Response:
    request, uuid = checked(job.request, Ask), job.ticket.player_uuid
    if not job.callback and (request.fields or not uuid):
        raise RequestError(
            "The answer has nowhere to go. Give a callback, or ask for text as a player."
        )
    if not _joined(request.prompt).strip():
        raise RequestError("The prompt is empty. Put the question in request.prompt.")
    if request.choices and request.fields:
        raise RequestError("Give choices or fields, not both. A field can be a list of choices.")
    player = (await host.game.roster.find(uuid) or Player("", uuid)) if uuid else None
    try:
        with host.languages.speaking_to(uuid):
            voice = await _voice(host, request.persona, player)
            asker = Asker(voice.source, uuid, player.name if player else "")
            with host.ledger.reserve(asker, voice.limits) as reservation:
                return await _converse(host, request, voice, reservation)
    except LimitError as error:
        raise AiError(AiErrorKind.RATE_LIMITED, str(error), error.retry_after) from error
    except DeniedError as error:
        raise RequestError(error, kind=DENIED) from None


async def _voice(host: Host, persona: str, player: Player | None) -> Voice:
    if not persona:
        return Voice("datapack")
    voices = host.shared(PluginLoader).registry.voices()
    if not (find := voices.get(persona.strip().casefold())):
        raise RequestError(
            "There is no persona {name}. Give the prefix of a trigger. {hint}",
            name=shorten(persona, 40),
            hint=did_you_mean(persona, voices),
        )
    return await find(player)


async def _converse(host: Host, request: Ask, voice: Voice, reservation: Reservation) -> Response:
    prompt, memory, history, facts = _joined(request.prompt), host.shared(Memory), None, Facts()
    limits = DATAPACKS.of(host.config.settings).limits()
    if request.conversation:
        owner = "" if request.shared else reservation.asker.player_uuid
        history = await memory.recall(owner, f"datapack:{request.conversation}")
    if voice.knowledge if request.knowledge is None else request.knowledge:
        with host.ledger.reserve(reservation.asker, limits):  # A search, too, may cost money.
            pass
        before = history.exchanges[-1][0] if history and history.exchanges else ""
        facts = await host.shared(Knowledge).look_up(prompt, before)
    # The notes go first, to be cached: a pack may write its system prompt anew for each request.
    system = "\n\n".join(filter(None, [facts.shared_prompt, voice.system, _joined(request.system)]))
    question = {"role": "user", "content": facts.with_question(prompt)}
    messages = [*(history.messages if history else ()), question]
    conversation = Conversation(
        host.ai,
        reservation,
        with_system(messages, system),
        [model.id for name in voice.models for model in host.config.find_models(name)],
        facts.tools,
        limits_per_try=limits,
        failover=voice.failover,
        is_fresh=bool(request.fresh),
        optional_text=facts.optional_text,
    )
    answering = _answer(conversation, request, has_callback=bool(request.callback))
    response = await (history.unless_erased(answering) if history else answering)
    if history:
        await memory.remember(history, prompt, as_text(response.data.get("fields", response.text)))
    return response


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
