"""Answers `aidbwapi:register`, `get`, `set`, `add` and `delete`."""

import asyncio
import contextlib
from typing import Any

import msgspec

from bridge.common.errors import StoreError
from bridge.common.files import make_folder
from bridge.common.i18n import _
from bridge.features.datapack import mailbox, messages
from bridge.features.datapack.journal import Done, Journal, Write
from bridge.features.datapack.messages import (
    Job,
    RequestError,
    Response,
    Ticket,
    checked,
    declined,
    success,
)
from bridge.features.datapack.settings import CATEGORIES
from bridge.features.datapack.writer import Writer
from bridge.host import Host
from bridge.minecraft import snbt
from bridge.minecraft.server_commands import uuid_text
from bridge.store.category import Db
from bridge.store.store import PACK_PREFIX
from bridge.store.values import digest
from bridge.text.spans import shorten

MAX_CATEGORIES = 256
MAX_VALUE_BYTES = 128 * 1024  # As JSON. An admin can store more than a pack could.

_KINDS: dict[str, type[messages.Lookup]] = {"set": messages.Assignment, "add": messages.Addition}


async def perform(host: Host, job: Job, journal: Journal) -> Response:
    ticket, callback, request = job
    if ticket.kind == "get" and not callback:
        raise RequestError("The value has nowhere to go. Give a callback.")
    if ticket.kind == "register":
        return await _register(host, PACK_PREFIX + checked(request, messages.Register).category)
    place = checked(request, _KINDS.get(ticket.kind, messages.Lookup))
    category = host.store.categories.get(PACK_PREFIX + place.category)
    if category is None:
        raise RequestError(
            "No category {name} is registered. Run aidbwapi:register first.",
            name=shorten(place.category, 64),
        )
    db = category.db(_owner(ticket, place))
    if isinstance(place, messages.Assignment):
        _check_storable(ticket, place.value)
    try:
        if isinstance(place, messages.Assignment) and job.is_plain_set:
            await db.in_thread(db.set, place.key, place.value)
            return Response(success())
        if isinstance(place, messages.Assignment | messages.Addition):
            with host.languages.speaking_to(ticket.player_uuid):
                return await db.in_thread(_update, db, journal, ticket, place)
        if ticket.kind == "delete":
            return Response(success(found=await db.in_thread(db.delete, place.key)))
        return await db.in_thread(lambda: _found(ticket, db.get(place.key)))
    except (StoreError, OSError) as error:
        message = _("The store could not do that. The bridge's output tells an admin why.")
        raise RequestError(message, kind=messages.STORE_ERROR) from error


def _update(
    db: Db, journal: Journal, ticket: Ticket, place: messages.Assignment | messages.Addition
) -> Response:
    """Look at the old value and write the new, with no other write in between."""
    with db.locked():
        old, writer = db.get(place.key), Writer(bool(ticket.modern))
        if isinstance(place, messages.Addition):
            if (new := _sum(old, place)) is None:
                message = _("That would take the number past its limit.")
                return declined("OUT_OF_RANGE", message, _found(ticket, old))
            done, data = Done(number=writer.literal(new)), success(value=new)
        elif _is_as_expected(old, place, writer):
            new, done, data = place.value, Done(), success()
        else:
            message = _("The stored value is not the one that was expected.")
            return declined("NOT_AS_EXPECTED", message, _found(ticket, old))
        where = PACK_PREFIX + place.category, _owner(ticket, place), place.key
        with journal.writing(ticket.key, Write(*where, digest(new), done)):
            db.set(place.key, new)
    return Response(data)


def _is_as_expected(old: object, place: messages.Assignment, writer: Writer) -> bool:
    if old is None:
        return bool(place.if_missing)
    is_large = type(old) is int and not -(2**31) <= old < 2**31  # The pack gets it as a long.
    as_shown = digest(old), digest({snbt.TYPED: f"{old}L"} if is_large else writer.split_long(old))
    return place.expected is not msgspec.UNSET and digest(place.expected) in as_shown


def _sum(old: Any, addition: messages.Addition) -> object:
    """Return None if it is out of range. A long stays one."""
    literal = snbt.typed_literal(old) or ""
    number = int(literal[:-1]) if (is_long := literal.endswith("L")) else 0 if old is None else old
    if type(number) not in (int, float) or (is_long and isinstance(addition.amount, float)):
        raise RequestError("The stored value is no int, long or double that this can be added to.")
    total = number + addition.amount
    if not (addition.min <= total <= addition.max and -(2**63) <= total < 2**63):
        return None
    return {snbt.TYPED: f"{total}L"} if is_long else total


async def _register(host: Host, name: str) -> Response:
    others = sum(other.startswith(PACK_PREFIX) and other != name for other in host.store.categories)
    if others >= MAX_CATEGORIES:
        raise RequestError(
            "Datapacks may have {limit} categories. Use keys in one of them.", limit=MAX_CATEGORIES
        )
    try:
        category = host.store.register(name)
    except StoreError as error:
        raise RequestError(error) from None
    host.state.put(CATEGORIES, name, True)
    with contextlib.suppress(OSError):  # The folder is its record if the state is lost.
        await asyncio.to_thread(make_folder, category.folder)
    return Response(success())


def _owner(ticket: Ticket, place: messages.Lookup) -> str:
    """Return the UUID of the player whose value it is, or nothing for a global one."""
    if isinstance(place.player, tuple):
        return uuid_text(place.player)
    if place.player and not ticket.player:
        raise RequestError(
            "The request has player:true, but no player ran it. Use execute as, or give a UUID."
        )
    return ticket.player_uuid if place.player else ""


def _check_storable(ticket: Ticket, value: object) -> None:
    if value is msgspec.UNSET:
        raise RequestError("The request has no value. To remove one, run aidbwapi:delete.")
    _found(ticket, value)  # Refuses now what could not be given back later.


def _found(ticket: Ticket, value: object) -> Response:
    if value is None:
        return Response(success(found=False))
    if len(msgspec.json.encode(value)) > MAX_VALUE_BYTES:
        raise RequestError(
            "That value is over {limit:,} bytes. Split it among keys.", limit=MAX_VALUE_BYTES
        )
    if isinstance(value, str):
        return Response(success(found=True), value, ("text", "value"))
    response = Response(success(found=True, value=value))
    mailbox.check_sendable(ticket, response)
    return response
