"""The `keyname` commands. A key name is a provider's URL and API key, under a short name."""

from typing import Any

import msgspec
from msgspec.structs import replace

from bridge.ai.billing.prices import budget_of
from bridge.ai.outcomes import Outcome, Result
from bridge.commands.command import Channel, Effect, Group, Known, Sender, Sensitive
from bridge.commands.parser.arguments import Boolean, Token
from bridge.commands.parser.reader import quote
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _, ngettext
from bridge.config.decoding import UNLIMITED
from bridge.config.keynames import KeyEntry, clean_key, key_variable, read_dollars, show_key
from bridge.config.presets import PRESETS, preset_for
from bridge.config.urls import check_url, origin, shown_url
from bridge.features.admin.money import spent_of_budget
from bridge.host import Host
from bridge.text.spans import Reply, Span, dollars, faint, styled

_MOST_MODELS_IN_CHAT = 40
"""Limit: The models that `keyname models` lists in chat. The reply says how many more there are. A
terminal shows them all."""


def _mask_url_argument(typed: str) -> str:
    """Mask the secrets in a typed URL. Long text that is not a URL may be a misplaced key."""
    may_hold_secret = "://" in typed or len(typed) >= 16
    return shown_url(typed) if may_hold_secret else typed


KEY_NAME = Known(
    lambda host: host.config.key_names, N_("There is no key name {name}. {hint}"), "keyname list"
)
COMMANDS = Group(
    keyName=KEY_NAME,
    apiUrl=Sensitive(show=_mask_url_argument),
    apiKey=Sensitive(show=show_key),
    confirm=Boolean(),
)


@COMMANDS.command("keyname list", "List the key names (saved provider URLs with their API keys)")
async def list_key_names(host: Host, sender: Sender) -> Reply:
    data = [_as_data(host, name) for name in host.config.key_names]
    if not data:
        link = sender.link("keyname add ")
        return Reply.say("No key names yet. Add one with {link}", link=link, data=[])
    reply = Reply.say("Key names: {number}", number=len(data), data=data)
    for entry in data:
        models = len(entry["models"])
        message = ngettext(
            "{url}, key {key}, {count} model", "{url}, key {key}, {count} models", models
        )
        link = sender.link(f"keyname info {quote(entry['name'])}", entry["name"])
        reply = reply.line(
            link, " ", styled(message, url=Span(entry["apiUrl"]), key=entry["apiKey"])
        )
    return reply


@COMMANDS.command("keyname info <keyName>", "Show one key name and its models")
async def info(host: Host, sender: Sender, name: str) -> Reply:
    entry = _as_data(host, name)
    message = N_(
        "Key name {name}\nURL: {apiUrl}\nKey: {apiKey}\nTime zone for daily limits and the budget: "
        "{resetTimezone}\nModels: {listed}"
    )
    reply = Reply.say(message, **entry, listed=", ".join(entry["models"]) or _("none"), data=entry)
    provider = host.config.providers[name]
    if entry["proxy"]:
        reply = reply.line(styled("Proxy: {proxy}", proxy=entry["proxy"]))
    if entry["usdThisMonth"] or provider.budget is not None:
        reply = reply.line(_("This month:"), " ", *spent_of_budget(host, provider))
    return reply.warn(provider.problem)


@COMMANDS.command("keyname presets", "List well-known providers and their URLs")
async def list_presets(host: Host, sender: Sender) -> Reply:
    data = [
        {"title": p.title, "keyName": p.key_name, "apiUrl": p.url, "isLocal": p.is_local}
        for p in PRESETS
    ]
    return Reply.say("Providers: {number}", number=len(data), data=data).lines(
        [sender.link(f"keyname add {p.key_name} {p.url} ", p.title), " ", p.url] for p in PRESETS
    )


@COMMANDS.command("keyname models <keyName>", "List the models that a key name's provider offers")
async def list_offered_models(host: Host, sender: Sender, name: str) -> Reply:
    provider = host.config.providers[name]
    if provider.problem:
        return Reply.error(provider.problem)
    listing = await host.ai.listings.fetch(provider)
    if isinstance(listing, Result):
        return _explain_missing_list(name, listing)
    ids = {model: f"{name}.{model}" for model in listing.chat}
    models = [
        {"name": model, "model": model_id, "isAdded": model_id in host.config.models}
        for model, model_id in ids.items()
    ]
    data = {"keyName": name, "models": models, "others": listing.others}
    reply = Reply.say("Chat models at {name}: {number}", name=name, number=len(ids), data=data)
    shown = list(ids.values())[: _MOST_MODELS_IN_CHAT if sender.player else None]
    reply = reply.lines([sender.link(f"model add {quote(one)}", one)] for one in shown)
    if len(shown) < len(ids):
        return reply.line(faint(_("and {more} more", more=len(ids) - len(shown))))
    return reply


def _explain_missing_list(name: str, failure: Result) -> Reply:
    """Return the reply for a provider that gave no list of models."""
    reason = failure.detail or failure.outcome.words
    if failure.outcome is Outcome.BAD_KEY:
        return Reply.deny(
            "The API key of {name} is wrong, or is not allowed to list models ({reason}). To "
            "replace the key, run this in a terminal: dbwapi keyname setkey {quoted}",
            name=name,
            reason=reason,
            quoted=quote(name),
        )
    return Reply.deny(
        "{name} gave no list of models: {reason}. You can still add a model by its name.",
        name=name,
        reason=reason,
    )


def _guard_add(host: Host, sender: Sender, name: str, url: str, key: str = "") -> None:
    """Refuse a name that is in use, an invalid URL, or a key that this sender may not set."""
    if name in host.config.key_names:
        raise BridgeError(
            "The key name {name} is already in use. Choose another name, or change the existing "
            "one with dbwapi keyname setkey or dbwapi keyname seturl.",
            name=name,
        )
    check_url(url.strip(), _("That text"))
    _guard_key(host, sender, name, key)


@COMMANDS.command(
    "keyname add <keyName> <apiUrl> [apiKey]",
    "Save a provider's URL and API key under a name that you choose",
    Effect.RISKY,
    _guard_add,
    keyName=Token(),
)
async def add(host: Host, sender: Sender, name: str, url: str, key: str = "") -> Reply:
    zone = preset_for(url.strip()).reset_timezone or msgspec.UNSET
    entry = KeyEntry(url.strip(), clean_key(key), zone)
    await host.config.edit_key_names(lambda entries: entries.update({name: entry}))
    masked = host.config.key_names[name].shown_key
    label = sender.link(f"model add {name}.<model>").text
    link = sender.link(f"model add {name}.", label)
    reply = Reply.say("Added {name} with key {key}. Next: {link}", name=name, key=masked, link=link)
    return reply.warn(host.config.providers[name].problem)


def _guard_url(host: Host, sender: Sender, name: str, url: str) -> None:
    """Refuse an invalid URL, and a command from the log that would send the key elsewhere."""
    entry = host.config.key_names[name]
    check_url(url.strip(), _("That text"))
    changes_origin = origin(url.strip()) != origin(entry.api_url)
    if sender.channel.is_through_log and entry.key_as_typed and changes_origin:
        raise BridgeError(
            "This would send the API key to another address, so you cannot do it from the game or "
            "the server console. Run the command in a terminal."
        )


@COMMANDS.command(
    "keyname seturl <keyName> <apiUrl>",
    "Change the URL of a key name's provider",
    Effect.RISKY,
    _guard_url,
)
async def set_url(host: Host, sender: Sender, name: str, url: str) -> Reply:
    await _update_key_name(host, name, api_url=url.strip())
    _enable_models(host, name)
    return Reply.say("Set the URL of {name} to {url}.", name=name, url=shown_url(url.strip()))


def _guard_key(host: Host, sender: Sender, name: str, key: str) -> None:
    """Refuse a key of the form `env:NAME` if the command came through the log."""
    if sender.channel.is_through_log and key_variable(key) is not None:
        raise BridgeError(
            "A key that starts with env: can read this computer's secrets, so you cannot set it "
            "from the game or the server console. Run the command in a terminal."
        )


@COMMANDS.command(
    "keyname setkey <keyName> <apiKey>",
    "Replace the API key of a key name",
    Effect.RISKY,
    _guard_key,
)
async def set_key(host: Host, sender: Sender, name: str, key: str) -> Reply:
    await _update_key_name(host, name, api_key=clean_key(key))
    _enable_models(host, name)
    masked = host.config.key_names[name].shown_key
    reply = Reply.say("Set the key of {name} to {key}.", name=name, key=masked)
    return reply.warn(host.config.providers[name].problem)


def _guard_budget(host: Host, sender: Sender, name: str, typed: str) -> None:
    """Refuse a budget that is neither an amount of dollars nor -1."""
    if typed != str(UNLIMITED):
        read_dollars(typed)


@COMMANDS.command(
    "keyname budget <keyName> <usd>",
    "Set a key name's monthly budget in dollars. -1 removes the budget",
    Effect.RISKY,
    _guard_budget,
    usd=Token(),
)
async def set_budget(host: Host, sender: Sender, name: str, typed: str) -> Reply:
    if typed == str(UNLIMITED):
        await _update_key_name(host, name, monthly_budget_usd=msgspec.UNSET)
        return Reply.say(
            "{name} has no monthly budget now.", name=name, data=_budget_data(host, name)
        )
    usd = read_dollars(typed)
    await _update_key_name(host, name, monthly_budget_usd=usd)
    message = N_("Set the monthly budget of {name} to {usd}.")
    data = _budget_data(host, name)
    reply = Reply.say(message, name=name, usd=dollars(usd), data=data)
    reply = reply.warn(*host.ai.warnings(host.config.models_of(name)))
    can_click = sender.player or sender.channel is Channel.PAGE
    if can_click and data["unpricedModels"]:
        return _with_price_link(reply, sender, data["unpricedModels"][0])
    return reply


def _with_price_link(reply: Reply, sender: Sender, model: str) -> Reply:
    """Add a line to a reply, on which a click starts to set a model's price."""
    words = f"model price {quote(model)} "
    link = sender.link(words, sender.link(f"{words}<input> <output>").text)
    return reply.line(styled("To set the price of {model} now: {link}", model=model, link=link))


def _budget_data(host: Host, name: str) -> dict[str, Any]:
    """Return a key name's budget, and the models that it needs a price for, as JSON data."""
    enabled = [model for model in host.config.models_of(name) if model.entry.enabled]
    return {
        "keyName": name,
        "monthlyBudgetUsd": host.config.providers[name].budget,
        "unpricedModels": [model.id for model in enabled if host.ai.prices.is_missing(model)],
    }


@COMMANDS.command("keyname remove <keyName>", "Show what would be removed, but remove nothing yet")
async def warn_of_removal(host: Host, sender: Sender, name: str) -> Reply:
    warning = ngettext(
        "This would remove {name}, its key and its {count} model. To go ahead: {link}",
        "This would remove {name}, its key and its {count} models. To go ahead: {link}",
        len(host.config.models_of(name)),
    )
    return Reply.deny(warning, name=name, link=sender.link(f"keyname remove {quote(name)} true"))


@COMMANDS.command(
    "keyname remove <keyName> <confirm>",
    "Remove a key name and its models, if you add true",
    Effect.RISKY,
)
async def remove(host: Host, sender: Sender, name: str, is_confirmed: bool) -> Reply:
    if not is_confirmed:
        return await warn_of_removal(host, sender, name)
    models = host.config.models_of(name)
    await host.config.edit_key_names(lambda entries: entries.pop(name))
    for model in models:
        host.ai.health.forget(model)
    removed = ngettext(
        "Removed {name} and its {count} model.",
        "Removed {name} and its {count} models.",
        len(models),
    )
    return Reply.say(removed, name=name)


async def _update_key_name(host: Host, name: str, **fields: object) -> None:
    """Save new values for some fields of a key name, and look up the prices again."""
    await host.config.edit_key_names(
        lambda entries: entries.update({name: replace(entries[name], **fields)})
    )
    await host.ai.look_up_prices()


def _enable_models(host: Host, name: str) -> None:
    """Enable a key name's models again, in case a wrong key or URL had disabled them."""
    for model in host.config.models_of(name):
        host.ai.health.enable(model)


def _as_data(host: Host, name: str) -> dict[str, Any]:
    """Return a key name's settings and spending as JSON data, with secrets masked."""
    entry = host.config.key_names[name]
    provider = host.config.providers[name]
    proxy = shown_url(provider.proxy) if "://" in provider.proxy else provider.proxy
    return {
        "name": name,
        "apiUrl": shown_url(entry.api_url),
        "apiKey": entry.shown_key,
        "resetTimezone": str(entry.timezone()),
        "monthlyBudgetUsd": provider.budget,
        "usdThisMonth": round(host.ledger.used(budget_of(provider)), 6),
        "proxy": proxy or None,
        "models": [model.name for model in entry.models],
    }
