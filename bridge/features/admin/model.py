"""`dbwapi model ...`"""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from bridge.commands.command import Effect, Group, Sender
from bridge.commands.parser.arguments import Boolean, Integer, Token
from bridge.commands.parser.reader import quote
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.common.text import Reply, styled_plural
from bridge.config.decoding import UNLIMITED
from bridge.config.keynames import KeyEntry, ModelEntry
from bridge.features.admin import model_view
from bridge.features.admin.arguments import KEY_NAME, MODEL
from bridge.host import Host

_LIMIT = Integer(minimum=UNLIMITED)

COMMANDS = Group(
    model=MODEL, dailyLimit=_LIMIT, minuteLimit=_LIMIT, value=_LIMIT, n=Integer(), confirm=Boolean()
)


@COMMANDS.add("model list", N_("List the models in the order they are tried"))
async def list_models(host: Host, sender: Sender) -> Reply:
    return model_view.listing(host, sender)


@COMMANDS.add("model info <model>", N_("Show a model's state and use"))
async def info(host: Host, sender: Sender, model_id: str) -> Reply:
    return model_view.details(host, sender, host.config.models[model_id])


def _guard_add(host: Host, sender: Sender, model_id: str, *_limits: int) -> None:
    key_name, _dot, name = model_id.partition(".")
    if not name:
        raise BridgeError("Name the model as <keyName>.<model>, such as groq.llama-3.3-70b.")
    KEY_NAME.check(host, key_name)
    if model_id in host.config.models:
        raise BridgeError(
            "The model {model} is already there. See dbwapi model list.", model=model_id
        )


@COMMANDS.add(
    "model add <model> [dailyLimit] [minuteLimit]",
    N_("Add <keyName>.<model>, last in priority"),
    Effect.RISKY,
    _guard_add,
    model=Token(lambda host: [f"{name}." for name in host.config.key_names]),
)
async def add(
    host: Host, sender: Sender, model_id: str, daily: int = UNLIMITED, minute: int = UNLIMITED
) -> Reply:
    key_name, _dot, name = model_id.partition(".")
    priority = host.config.next_priority()

    def edit(entries: dict[str, KeyEntry]) -> None:
        models = (*entries[key_name].models, ModelEntry(name, priority, daily, minute))
        entries[key_name] = replace(entries[key_name], models=models)

    await host.config.edit_key_names(edit)
    link = sender.link(f"ai test {quote(model_id)}")
    return Reply.say(
        "Added {model} at priority {priority}. Try it: {link}",
        model=model_id,
        priority=priority,
        link=link,
    )


@COMMANDS.add(
    "model move <model> (up|down)", N_("Swap it with the next level of priority"), Effect.SAVE
)
async def move(host: Host, sender: Sender, model_id: str, direction: str) -> Reply:
    models, own = host.config.models.values(), host.config.models[model_id].entry.priority
    levels = sorted({model.entry.priority for model in models})
    place = levels.index(own) + (-1 if direction == "up" else 1)
    if place < 0:
        raise BridgeError(
            "{model} is already in the first level. See dbwapi model list.", model=model_id
        )
    if place == len(levels):
        raise BridgeError(
            "{model} is already in the last level. See dbwapi model list.", model=model_id
        )
    displaced = {m.id: {"priority": own} for m in models if m.entry.priority == levels[place]}
    await _change(host, displaced | {model_id: {"priority": levels[place]}})
    return Reply.say(
        "Moved {model} to priority {priority}.", model=model_id, priority=levels[place]
    )


@COMMANDS.add(
    "model priority <model> <n>",
    N_("Set it: lower goes first, and equals share the load"),
    Effect.SAVE,
)
async def set_priority(host: Host, sender: Sender, model_id: str, priority: int) -> Reply:
    await _change(host, {model_id: {"priority": priority}})
    return Reply.say(
        "Set the priority of {model} to {priority}.", model=model_id, priority=priority
    )


@COMMANDS.add(
    "model limit <model> (daily|minute) <value>",
    N_("Limit its requests; -1 for no limit"),
    Effect.RISKY,
)
async def set_limit(host: Host, sender: Sender, model_id: str, period: str, limit: int) -> Reply:
    await _change(host, {model_id: {f"{period}_limit": limit}})
    shown = _("unlimited") if limit == UNLIMITED else limit
    if period == "daily":
        return Reply.say("Set the daily limit of {model} to {limit}.", model=model_id, limit=shown)
    return Reply.say("Set the minute limit of {model} to {limit}.", model=model_id, limit=shown)


@COMMANDS.add("model enable <model>", N_("Use it again"), Effect.SAVE)
async def enable(host: Host, sender: Sender, model_id: str) -> Reply:
    model = host.config.models[model_id]
    if not model.entry.enabled:
        await _change(host, {model_id: {"enabled": True}})
    host.ai.health.enable(model)
    return Reply.say("Enabled {model}.", model=model_id).warn(model.provider.problem)


@COMMANDS.add("model disable <model>", N_("Stop using it"), Effect.SAVE)
async def disable(host: Host, sender: Sender, model_id: str) -> Reply:
    await _change(host, {model_id: {"enabled": False}})
    return Reply.say("Disabled {model}.", model=model_id)


@COMMANDS.add("model reset <model>", N_("Clear its penalty points and cool-down"), Effect.ADJUST)
async def reset(host: Host, sender: Sender, model_id: str) -> Reply:
    host.ai.health.reset(host.config.models[model_id])
    return Reply.say("Cleared the penalty points and cool-down of {model}.", model=model_id)


@COMMANDS.add("model resetall", N_("Do that for every model"), Effect.ADJUST)
async def reset_all(host: Host, sender: Sender) -> Reply:
    models = host.config.models.values()
    for model in models:
        host.ai.health.reset(model)
    cleared = styled_plural(
        "Cleared the penalty points and cool-downs of {count} model.",
        "Cleared the penalty points and cool-downs of {count} models.",
        len(models),
    )
    return Reply.ok(cleared)


@COMMANDS.add("model remove <model>", N_("Say what removing it would take"))
async def warn_of_removal(host: Host, sender: Sender, model_id: str) -> Reply:
    link = sender.link(f"model remove {quote(model_id)} true")
    return Reply.deny(
        "This would remove {model}, with its limits. To go ahead: {link}", model=model_id, link=link
    )


@COMMANDS.add("model remove <model> <confirm>", N_("With true, remove it"), Effect.RISKY)
async def remove(host: Host, sender: Sender, model_id: str, is_sure: bool) -> Reply:
    if not is_sure:
        return await warn_of_removal(host, sender, model_id)
    model = host.config.models[model_id]

    def edit(entries: dict[str, KeyEntry]) -> None:
        entry = entries[model.provider.name]
        others = tuple(other for other in entry.models if other.name != model.entry.name)
        entries[model.provider.name] = replace(entry, models=others)

    await host.config.edit_key_names(edit)
    host.ai.health.forget(model)
    return Reply.say("Removed {model}.", model=model_id)


async def _change(host: Host, fields_by_model: Mapping[str, Mapping[str, Any]]) -> None:
    def edit(entries: dict[str, KeyEntry]) -> None:
        for name, entry in entries.items():
            models = [
                replace(m, **fields_by_model.get(f"{name}.{m.name}", {})) for m in entry.models
            ]
            entries[name] = replace(entry, models=tuple(models))

    await host.config.edit_key_names(edit)
