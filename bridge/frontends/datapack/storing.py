"""Answers `aidbwapi:register`, `get`, `set` and `delete`."""

import asyncio

import msgspec

from bridge.common.errors import StoreError
from bridge.common.wording import shorten
from bridge.core import Core
from bridge.frontends.datapack import categories, mailbox
from bridge.frontends.datapack.messages import (
    STORE_ERROR,
    Assignment,
    Lookup,
    Register,
    RequestError,
    Response,
    Ticket,
    checked,
    success,
    uuid_text,
)
from bridge.store.store import PACK_PREFIX

MAX_VALUE_BYTES = 128 * 1024  # As JSON. An admin can store more than a pack could.


async def perform(core: Core, ticket: Ticket, request: object) -> Response:
    if ticket.kind == "register":
        return _register(core, checked(request, Register))
    place = checked(request, Assignment if ticket.kind == "set" else Lookup)
    category = core.store.categories.get(PACK_PREFIX + place.category)
    if category is None:
        raise RequestError(
            f"No category {shorten(place.category, 64)} is registered. Run aidbwapi:register first."
        )
    db = category.db(_owner(ticket, place))
    try:
        if isinstance(place, Assignment):
            await asyncio.to_thread(lambda: db.set(place.key, _storable(ticket, place.value)))
            return Response(success())
        if ticket.kind == "delete":
            return Response(success(found=await asyncio.to_thread(db.delete, place.key)))
        return await asyncio.to_thread(lambda: _found(ticket, db.get(place.key)))
    except StoreError as error:
        message = "The store could not do that. The bridge's output tells an admin why."
        raise RequestError(message, STORE_ERROR) from error


def _register(core: Core, request: Register) -> Response:
    try:
        categories.register(core, request.category)
    except StoreError as error:
        raise RequestError(str(error)) from None
    return Response(success())


def _owner(ticket: Ticket, place: Lookup) -> str:
    """Return the UUID of the player whose value it is, or nothing for a global one."""
    if isinstance(place.player, tuple):
        return uuid_text(place.player)
    if place.player and not ticket.player:
        raise RequestError(
            "The request has player:true, but no player ran it. Use execute as, or give a UUID."
        )
    return ticket.player_uuid if place.player else ""


def _storable(ticket: Ticket, value: object) -> object:
    if value is msgspec.UNSET:
        raise RequestError("The request has no value. To remove one, run aidbwapi:delete.")
    _found(ticket, value)  # Refuses now what could not be given back later.
    return value


def _found(ticket: Ticket, value: object) -> Response:
    if value is None:
        return Response(success(found=False))
    if len(msgspec.json.encode(value)) > MAX_VALUE_BYTES:
        raise RequestError(f"That value is over {MAX_VALUE_BYTES:,} bytes. Split it among keys.")
    if isinstance(value, str):
        return Response(success(found=True), value, ("text", "value"))
    response = Response(success(found=True, value=value))
    mailbox.check_sendable(ticket, response)
    return response
