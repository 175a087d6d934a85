"""The `model` commands, which add, order, limit and remove models."""

import dataclasses
from collections.abc import Mapping
from difflib import get_close_matches

import msgspec
from msgspec.structs import replace

from bridge.ai.providers.listing import Listing
from bridge.commands.command import Effect, Group, Known, Sender
from bridge.commands.parser.arguments import Boolean, Integer, Token
from bridge.commands.parser.reader import quote
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _, did_you_mean, ngettext
from bridge.config.decoding import UNLIMITED
from bridge.config.keynames import KeyEntry, ModelEntry, Price, read_dollars
from bridge.features.admin import model_view
from bridge.features.admin.keyname import KEY_NAME
from bridge.features.admin.new_model_id import NewModelId
from bridge.host import Host
from bridge.text.spans import Reply, styled

_LIMIT = Integer(minimum=UNLIMITED)
MODEL = Known(lambda host: host.config.models, N_("There is no model {name}. {hint}"), "model list")

COMMANDS = Group(
    model=MODEL, dailyLimit=_LIMIT, minuteLimit=_LIMIT, value=_LIMIT, n=Integer(), confirm=Boolean()
)


@COMMANDS.command("model list", "List the models in the order they are tried")
async def list_models(host: Host, sender: Sender) -> Reply:
    await host.ai.look_up_prices()
    return model_view.listing(host, sender)


@COMMANDS.command("model info <model>", "Show a model's state, usage and price")
async def info(host: Host, sender: Sender, model_id: str) -> Reply:
    await host.ai.look_up_prices()
    return model_view.details(host, host.config.models[model_id])


def _guard_add(host: Host, sender: Sender, model_id: str, *_limits: int) -> None:
    """Refuse a model id that is malformed, has an unknown key name, or is already in use."""
    key_name, _dot, name = model_id.partition(".")
    if not name:
        raise BridgeError(
            "Write the key name, a dot and the model's name, as in: dbwapi model add "
            "groq.openai/gpt-oss-120b"
        )
    KEY_NAME.check(host, key_name)
    if model_id in host.config.models:
        raise BridgeError("You have already added {model}. See dbwapi model list.", model=model_id)


async def _warn_if_unlisted(
    added: Reply, host: Host, sender: Sender, model_id: str, *_limits: int
) -> Reply:
    """Add to the reply of `model add` whether the provider lists that model."""
    key_name, _dot, name = model_id.partition(".")
    listing = await host.ai.listings.to_check(host.config.providers[key_name], name)
    is_listed = listing.has(name)
    nearest = _nearest(name, listing) if is_listed is False else None
    nearest_id = nearest and f"{key_name}.{nearest}"
    assert isinstance(added.data, dict)
    reply = dataclasses.replace(
        added, data=added.data | {"isListed": is_listed, "nearest": nearest_id}
    )
    if is_listed is not False:
        return reply
    listing_command = f"keyname models {quote(key_name)}"
    hint = did_you_mean(nearest_id or "", filter(None, [nearest_id]), listing_command)
    warning = N_("{name} does not list {model}, so it may not answer. {hint}")
    return reply.warn(_(warning, name=key_name, model=name, hint=hint))


def _nearest(name: str, listing: Listing) -> str | None:
    """Return the listed name that was most likely meant: a near one, or one that contains this."""
    by_folded = {listed.casefold(): listed for listed in (*listing.chat, *listing.others)}
    longer = sorted((folded for folded in by_folded if name.casefold() in folded), key=len)
    found = longer or get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[found[0]] if found else None


@COMMANDS.command(
    "model add <model> [dailyLimit] [minuteLimit]",
    "Add a model, written as <keyName>.<model>. It is tried after your other models",
    Effect.RISKY,
    _guard_add,
    _warn_if_unlisted,
    model=NewModelId(lambda host: [f"{name}." for name in host.config.key_names]),
)
async def add(
    host: Host, sender: Sender, model_id: str, daily: int = UNLIMITED, minute: int = UNLIMITED
) -> Reply:
    name = model_id.partition(".")[2]
    priority = host.config.next_priority()
    await _save_models(host, {model_id: ModelEntry(name, priority, daily, minute)})
    message = N_("Added {model} at priority {priority}. Try it: {link}")
    link = sender.link(f"ai test {quote(model_id)}")
    warnings = host.ai.warnings()
    data = {"model": model_id, "priority": priority, "warnings": warnings}
    reply = Reply.say(message, model=model_id, priority=priority, link=link, data=data)
    return reply.warn(*warnings)


@COMMANDS.command(
    "model move <model> (up|down)",
    "Move a model up or down in the order in which models are tried",
    Effect.SAVE,
)
async def move(host: Host, sender: Sender, model_id: str, direction: str) -> Reply:
    models = host.config.models.values()
    entry = host.config.models[model_id].entry
    levels = sorted({model.entry.priority for model in models})
    step = -1 if direction == "up" else 1
    new_index = levels.index(entry.priority) + step
    if new_index < 0:
        return Reply.deny(
            "{model} already has the first priority. See dbwapi model list.", model=model_id
        )
    if new_index == len(levels):
        return Reply.deny(
            "{model} already has the last priority. See dbwapi model list.", model=model_id
        )
    displaced = [model for model in models if model.entry.priority == levels[new_index]]
    moved = {model.id: replace(model.entry, priority=entry.priority) for model in displaced}
    await _save_models(host, moved | {model_id: replace(entry, priority=levels[new_index])})
    return Reply.say("Moved {model} to priority {to}.", model=model_id, to=levels[new_index])


@COMMANDS.command(
    "model priority <model> <n>",
    "Set a model's priority. Lower numbers are tried first, and equal numbers take turns",
    Effect.SAVE,
)
async def set_priority(host: Host, sender: Sender, model_id: str, priority: int) -> Reply:
    await _update_model(host, model_id, priority=priority)
    return Reply.say(
        "Set the priority of {model} to {priority}.", model=model_id, priority=priority
    )


@COMMANDS.command(
    "model limit <model> (daily|minute) <value>",
    "Limit a model's requests per day or per minute. -1 removes the limit",
    Effect.RISKY,
)
async def set_limit(host: Host, sender: Sender, model_id: str, period: str, limit: int) -> Reply:
    await _update_model(host, model_id, **{f"{period}_limit": limit})
    shown = _("unlimited") if limit == UNLIMITED else limit
    if period == "daily":
        return Reply.say("Set the daily limit of {model} to {limit}.", model=model_id, limit=shown)
    return Reply.say("Set the minute limit of {model} to {limit}.", model=model_id, limit=shown)


def _guard_price(host: Host, sender: Sender, model_id: str, *typed: str) -> None:
    """Refuse a price that is not an amount of dollars."""
    for amount in typed:
        read_dollars(amount)


@COMMANDS.command(
    "model price <model> <input> <output>",
    "Set a model's price, in dollars per million tokens",
    Effect.RISKY,
    _guard_price,
    input=Token(),
    output=Token(),
)
async def set_price(host: Host, sender: Sender, model_id: str, *typed: str) -> Reply:
    price = Price(*map(read_dollars, typed))
    before = host.config.models[model_id].entry.price
    if before and before.cached_input is not msgspec.UNSET:  # Only the file can set that one.
        price = Price(price.input, price.output, min(before.cached_input, price.input))
    await _update_model(host, model_id, price=price)
    return Reply.say(
        "Set the price of {model}: {price}.", model=model_id, price=model_view.price_in_words(price)
    )


@COMMANDS.command("model enable <model>", "Enable a model that was disabled", Effect.SAVE)
async def enable(host: Host, sender: Sender, model_id: str) -> Reply:
    model = host.config.models[model_id]
    if not model.entry.enabled:
        await _update_model(host, model_id, enabled=True)
    host.ai.health.enable(model)
    warnings = model_view.warnings_about(host, [model])
    return Reply.say("Enabled {model}.", model=model_id).warn(*warnings)


@COMMANDS.command("model disable <model>", "Disable a model, but keep its settings", Effect.SAVE)
async def disable(host: Host, sender: Sender, model_id: str) -> Reply:
    await _update_model(host, model_id, enabled=False)
    return Reply.say("Disabled {model}.", model=model_id)


@COMMANDS.command(
    "model reset <model>",
    "Clear a model's penalty points and cooldown, so that it is tried again",
    Effect.ADJUST,
)
async def reset(host: Host, sender: Sender, model_id: str) -> Reply:
    model = host.config.models[model_id]
    host.ai.health.reset(model)
    reply = Reply.say("Cleared the penalty points and cooldown of {model}.", model=model_id)
    if host.ai.health.record(model).last_failure:
        link = sender.link(f"ai test {quote(model_id)}")
        return reply.line(styled("To see whether it works now: {link}", link=link))
    return reply


@COMMANDS.command(
    "model resetall", "Clear the penalty points and cooldowns of all models", Effect.ADJUST
)
async def reset_all(host: Host, sender: Sender) -> Reply:
    models = host.config.models.values()
    for model in models:
        host.ai.health.reset(model)
    cleared = ngettext(
        "Cleared the penalty points and cooldowns of {count} model.",
        "Cleared the penalty points and cooldowns of {count} models.",
        len(models),
    )
    return Reply.ok(cleared)


@COMMANDS.command("model remove <model>", "Show what would be removed, but remove nothing yet")
async def warn_of_removal(host: Host, sender: Sender, model_id: str) -> Reply:
    link = sender.link(f"model remove {quote(model_id)} true")
    return Reply.deny(
        "This would remove {model}, with its limits. To go ahead: {link}", model=model_id, link=link
    )


@COMMANDS.command("model remove <model> <confirm>", "Remove a model, if you add true", Effect.RISKY)
async def remove(host: Host, sender: Sender, model_id: str, is_confirmed: bool) -> Reply:
    if not is_confirmed:
        return await warn_of_removal(host, sender, model_id)
    model = host.config.models[model_id]
    await _save_models(host, {model_id: None})
    host.ai.health.forget(model)
    return Reply.say("Removed {model}.", model=model_id)


async def _save_models(host: Host, changes: Mapping[str, ModelEntry | None]) -> None:
    """Add or replace models by id, and look up the prices again. None removes a model."""

    def edit(entries: dict[str, KeyEntry]) -> None:
        for model_id, model in changes.items():
            key_name, _dot, name = model_id.partition(".")
            by_name = {old.name: old for old in entries[key_name].models} | {name: model}
            remaining = tuple(entry for entry in by_name.values() if entry is not None)
            entries[key_name] = replace(entries[key_name], models=remaining)

    await host.config.edit_key_names(edit)
    await host.ai.look_up_prices()


async def _update_model(host: Host, model_id: str, **fields: object) -> None:
    """Save new values for some fields of a model."""
    await _save_models(host, {model_id: replace(host.config.models[model_id].entry, **fields)})
