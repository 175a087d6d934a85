"""Answers `aidbwapi:register`, `get`, `set`, `add` and `delete`."""

import asyncio
import contextlib
from typing import Any

import msgspec

from bridge.common.errors import StoreError
from bridge.common.files import make_folder
from bridge.common.i18n import _
from bridge.features.datapack import mailbox, messages
from bridge.features.datapack.journal import Journal, PendingWrite, WriteResult
from bridge.features.datapack.messages import (
    ErrorCode,
    Job,
    RequestError,
    Response,
    Ticket,
    checked,
    declined,
    success,
)
from bridge.features.datapack.settings import CATEGORIES_SECTION
from bridge.features.datapack.writer import Writer
from bridge.host import Host
from bridge.minecraft import snbt
from bridge.minecraft.server_commands import uuid_text
from bridge.store.category import Db
from bridge.store.store import PACK_PREFIX
from bridge.store.values import digest
from bridge.text.spans import shorten

MAX_CATEGORIES = 256
"""Limit: The number of categories that all datapacks together may register. `register` fails with
`BAD_REQUEST`."""
MAX_VALUE_BYTES = 128 * 1024
"""Limit: The size, as JSON, of a value that a datapack stores or reads. The request fails with
`BAD_REQUEST`, even if an admin stored the value."""

_REQUEST_TYPES: dict[str, type[messages.KeyRequest]] = {
    "set": messages.SetRequest,
    "add": messages.AddRequest,
}


async def perform(host: Host, job: Job, journal: Journal) -> Response:
    """Carry out one store request, and return its response. Raises RequestError."""
    ticket = job.ticket
    if ticket.kind == "get" and not job.callback:
        raise RequestError(
            "aidbwapi:get needs a callback that receives the value. Set request.callback."
        )
    if ticket.kind == "register":
        name = checked(job.request, messages.Register).category
        return await _register(host, PACK_PREFIX + name)
    request = checked(job.request, _REQUEST_TYPES.get(ticket.kind, messages.KeyRequest))
    category = host.store.categories.get(PACK_PREFIX + request.category)
    if category is None:
        raise RequestError(
            "No category {name} is registered. Run aidbwapi:register first.",
            name=shorten(request.category, 64),
        )
    db = category.db(_owner_uuid(ticket, request))
    if isinstance(request, messages.SetRequest):
        _check_storable(ticket, request.value)
    try:
        if isinstance(request, messages.SetRequest) and job.is_plain_set:
            await db.in_thread(db.set, request.key, request.value)
            return Response(success())
        if isinstance(request, messages.SetRequest | messages.AddRequest):
            with host.languages.speaking_to(ticket.player_uuid):
                return await db.in_thread(_read_and_write, db, journal, ticket, request)
        if ticket.kind == "delete":
            return Response(success(found=await db.in_thread(db.delete, request.key)))
        return await db.in_thread(lambda: _value_response(ticket, db.get(request.key)))
    except (StoreError, OSError) as error:
        message = _(
            "The stored data could not be read or saved. An admin can see the reason in the bridge "
            "console."
        )
        raise RequestError(message, kind=ErrorCode.STORE_ERROR) from error


def _read_and_write(
    db: Db, journal: Journal, ticket: Ticket, request: messages.SetRequest | messages.AddRequest
) -> Response:
    """Carry out an `add` or a conditional `set`, with no other write in between."""
    with db.locked():
        old = db.get(request.key)
        writer = Writer(bool(ticket.modern))
        if isinstance(request, messages.AddRequest):
            new = _sum(old, request)
            if new is None:
                message = _(
                    "The number was not changed, because the result would be outside the allowed "
                    "range."
                )
                return declined(ErrorCode.OUT_OF_RANGE, message, _value_response(ticket, old))
            result = WriteResult(number=writer.literal(new))
            data = success(value=new)
        elif _is_as_expected(old, request, writer):
            new = request.value
            result = WriteResult()
            data = success()
        else:
            message = _(
                "Nothing was saved, because the stored value is different from the expected value."
            )
            return declined(ErrorCode.NOT_AS_EXPECTED, message, _value_response(ticket, old))
        category = PACK_PREFIX + request.category
        owner = _owner_uuid(ticket, request)
        write = PendingWrite(category, owner, request.key, digest(new), result)
        with journal.writing(ticket.key, write):
            db.set(request.key, new)
    return Response(data)


def _is_as_expected(old: object, request: messages.SetRequest, writer: Writer) -> bool:
    """Return True if the stored value meets the condition of a `set`.

    `expected` may be the value as it is stored, or as a `get` shows it to the pack.
    """
    if old is None:
        return bool(request.if_missing)
    is_shown_as_long = type(old) is int and not -(2**31) <= old < 2**31
    as_shown = {snbt.TYPED: f"{old}L"} if is_shown_as_long else writer.split_long(old)
    if request.expected is msgspec.UNSET:
        return False
    return digest(request.expected) in (digest(old), digest(as_shown))


def _sum(old: Any, addition: messages.AddRequest) -> object:
    """Return the stored number plus the amount, or None if that is out of range.

    A missing value counts as 0, and a long stays a long.
    """
    literal = snbt.typed_literal(old) or ""
    is_long = literal.endswith("L")
    if is_long:
        number = int(literal[:-1])
    elif old is None:
        number = 0
    else:
        number = old
    if type(number) not in (int, float) or (is_long and isinstance(addition.amount, float)):
        raise RequestError(
            "aidbwapi:add needs a stored int, long or double, and can add only an integer to a "
            "long. Replace the value with aidbwapi:set."
        )
    total = number + addition.amount
    if not (addition.min <= total <= addition.max and -(2**63) <= total < 2**63):
        return None
    return {snbt.TYPED: f"{total}L"} if is_long else total


async def _register(host: Host, name: str) -> Response:
    """Register a datapack's category, and record it for the next start."""
    others = sum(other.startswith(PACK_PREFIX) and other != name for other in host.store.categories)
    if others >= MAX_CATEGORIES:
        raise RequestError(
            "Datapacks have reached the limit of {limit} categories. Store your values in an "
            "existing category.",
            limit=MAX_CATEGORIES,
        )
    try:
        category = host.store.register(name)
    except StoreError as error:
        raise RequestError(error) from None
    host.state.put(CATEGORIES_SECTION, name, True)
    with contextlib.suppress(OSError):  # The folder records the category if the state is lost.
        await asyncio.to_thread(make_folder, category.folder)
    return Response(success())


def _owner_uuid(ticket: Ticket, request: messages.KeyRequest) -> str:
    """Return the UUID of the player whose value it is, or an empty string for a global one."""
    if isinstance(request.player, tuple):
        return uuid_text(request.player)
    if request.player and not ticket.player:
        raise RequestError(
            "The request has player:true, but the function was not run as a player. Use execute "
            "as, or set player to a UUID."
        )
    return ticket.player_uuid if request.player else ""


def _check_storable(ticket: Ticket, value: object) -> None:
    """Raise RequestError if the value is missing, or a `get` could not return it later."""
    if value is msgspec.UNSET:
        raise RequestError(
            "The request has no value. Set request.value, or run aidbwapi:delete to delete the key."
        )
    _value_response(ticket, value)


def _value_response(ticket: Ticket, value: object) -> Response:
    """Return the response of a `get` that found this value, where None means not found.

    Raises RequestError if the value cannot be sent to the pack.
    """
    if value is None:
        return Response(success(found=False))
    if len(msgspec.json.encode(value)) > MAX_VALUE_BYTES:
        raise RequestError(
            "The value is larger than {limit:,} bytes. Store it in parts, under several keys.",
            limit=MAX_VALUE_BYTES,
        )
    if isinstance(value, str):
        return Response(success(found=True), value, ("text", "value"))
    response = Response(success(found=True, value=value))
    mailbox.check_sendable(ticket, response)
    return response
