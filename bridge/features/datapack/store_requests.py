"""Answers `aidbwapi:register`, `get`, `set` and `delete`."""

import asyncio
import contextlib

import msgspec

from bridge.common.errors import StoreError
from bridge.common.files import make_folder
from bridge.common.i18n import _
from bridge.common.text import shorten
from bridge.features.datapack import mailbox, messages
from bridge.features.datapack.messages import RequestError, Response, Ticket, checked, success
from bridge.features.datapack.settings import CATEGORIES
from bridge.host import Host
from bridge.store.store import PACK_PREFIX

MAX_CATEGORIES = 256
MAX_VALUE_BYTES = 128 * 1024  # As JSON. An admin can store more than a pack could.


async def perform(host: Host, ticket: Ticket, request: object, *, has_callback: bool) -> Response:
    if ticket.kind == "get" and not has_callback:
        raise RequestError("The value has nowhere to go. Give a callback.")
    if ticket.kind == "register":
        return await _register(host, PACK_PREFIX + checked(request, messages.Register).category)
    place = checked(request, messages.Assignment if ticket.kind == "set" else messages.Lookup)
    category = host.store.categories.get(PACK_PREFIX + place.category)
    if category is None:
        raise RequestError(
            "No category {name} is registered. Run aidbwapi:register first.",
            name=shorten(place.category, 64),
        )
    db = category.db(_owner(ticket, place))
    try:
        if isinstance(place, messages.Assignment):
            await db.in_thread(db.set, place.key, _storable(ticket, place.value))
            return Response(success())
        if ticket.kind == "delete":
            return Response(success(found=await db.in_thread(db.delete, place.key)))
        return await db.in_thread(lambda: _found(ticket, db.get(place.key)))
    except StoreError as error:
        message = _("The store could not do that. The bridge's output tells an admin why.")
        raise RequestError(message, kind=messages.STORE_ERROR) from error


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
        return messages.uuid_text(place.player)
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
        raise RequestError(
            "That value is over {limit:,} bytes. Split it among keys.", limit=MAX_VALUE_BYTES
        )
    if isinstance(value, str):
        return Response(success(found=True), value, ("text", "value"))
    response = Response(success(found=True, value=value))
    mailbox.check_sendable(ticket, response)
    return response
