"""`dbwapi model ...`"""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from bridge.commands import model_view
from bridge.commands.call import Call, Effect, Group
from bridge.commands.lookups import MODEL, known_key_name, known_model
from bridge.common.errors import BridgeError
from bridge.common.text import Reply, value
from bridge.common.wording import count
from bridge.config.decoding import UNLIMITED
from bridge.config.keynames import KeyEntry, ModelEntry
from bridge.parser.arguments import Boolean, Integer, Token
from bridge.parser.reader import quote

COMMANDS = Group()

_LIMIT = Integer(minimum=UNLIMITED)
_NEW_MODEL = Token(suggest=lambda call: [f"{name}." for name in call.core.config.key_names])


def _is_known(call: Call, model_id: str, *_: object) -> None:
    known_model(call, model_id)


@COMMANDS.add("model list", "List the models in the order they are tried")
async def list_models(call: Call) -> Reply:
    return model_view.listing(call)


@COMMANDS.add("model info <model>", "Show a model's state and use", model=MODEL)
async def info(call: Call, model_id: str) -> Reply:
    return model_view.details(call, known_model(call, model_id))


def _guard_add(call: Call, model_id: str, *_: int) -> None:
    key_name, _dot, name = model_id.partition(".")
    if not name:
        raise BridgeError("Name the model as <keyName>.<model>, such as groq.llama-3.3-70b.")
    known_key_name(call, key_name)
    if model_id in call.core.config.models:
        raise BridgeError(f"The model {model_id} is already there. See dbwapi model list.")


@COMMANDS.add(
    "model add <model> [dailyLimit] [minuteLimit]",
    "Add <keyName>.<model>, last in priority",
    Effect.RISKY,
    _guard_add,
    model=_NEW_MODEL,
    dailyLimit=_LIMIT,
    minuteLimit=_LIMIT,
)
async def add(call: Call, model_id: str, daily: int = UNLIMITED, minute: int = UNLIMITED) -> Reply:
    key_name, _, name = model_id.partition(".")
    priority = max(_levels(call), default=-1) + 1

    def edit(entries: dict[str, KeyEntry]) -> None:
        models = (*entries[key_name].models, ModelEntry(name, priority, daily, minute))
        entries[key_name] = replace(entries[key_name], models=models)

    await call.core.config.edit_key_names(edit)
    test = call.sender.link(f"ai test {quote(model_id)}")
    return Reply.ok("Added ", value(model_id), " at priority ", value(priority), ". Try it: ", test)


@COMMANDS.add(
    "model move <model> (up|down)",
    "Swap it with the next level of priority",
    Effect.SAVE,
    _is_known,
    model=MODEL,
)
async def move(call: Call, model_id: str, direction: str) -> Reply:
    own, levels = known_model(call, model_id).entry.priority, _levels(call)
    place = levels.index(own) + (-1 if direction == "up" else 1)
    if not 0 <= place < len(levels):
        end = "first" if direction == "up" else "last"
        raise BridgeError(f"{model_id} is already in the {end} level. See dbwapi model list.")
    models = call.core.config.models.values()
    displaced = {m.id: {"priority": own} for m in models if m.entry.priority == levels[place]}
    await _change(call, displaced | {model_id: {"priority": levels[place]}})
    return Reply.ok("Moved ", value(model_id), " to priority ", value(levels[place]), ".")


@COMMANDS.add(
    "model priority <model> <n>",
    "Set it: lower goes first, and equals share the load",
    Effect.SAVE,
    _is_known,
    model=MODEL,
    n=Integer(),
)
async def set_priority(call: Call, model_id: str, priority: int) -> Reply:
    await _change(call, {model_id: {"priority": priority}})
    return Reply.ok("Set the priority of ", value(model_id), " to ", value(priority), ".")


@COMMANDS.add(
    "model limit <model> (daily|minute) <value>",
    "Limit its requests; -1 for no limit",
    Effect.RISKY,
    _is_known,
    model=MODEL,
    value=_LIMIT,
)
async def set_limit(call: Call, model_id: str, period: str, limit: int) -> Reply:
    await _change(call, {model_id: {f"{period}_limit": limit}})
    shown = value("unlimited" if limit == UNLIMITED else limit)
    return Reply.ok(f"Set the {period} limit of ", value(model_id), " to ", shown, ".")


@COMMANDS.add("model enable <model>", "Use it again", Effect.SAVE, _is_known, model=MODEL)
async def enable(call: Call, model_id: str) -> Reply:
    model = known_model(call, model_id)
    if not model.entry.enabled:
        await _change(call, {model_id: {"enabled": True}})
    call.core.ai.health.enable(model)
    reply = Reply.ok("Enabled ", value(model_id), ".")
    return reply.warn(model.provider.problem) if model.provider.problem else reply


@COMMANDS.add("model disable <model>", "Stop using it", Effect.SAVE, _is_known, model=MODEL)
async def disable(call: Call, model_id: str) -> Reply:
    await _change(call, {model_id: {"enabled": False}})
    return Reply.ok("Disabled ", value(model_id), ".")


@COMMANDS.add(
    "model reset <model>", "Clear its penalty points and cool-down", Effect.ADJUST, model=MODEL
)
async def reset(call: Call, model_id: str) -> Reply:
    call.core.ai.health.reset(known_model(call, model_id))
    return Reply.ok("Cleared the penalty points and cool-down of ", value(model_id), ".")


@COMMANDS.add("model resetall", "Do that for every model", Effect.ADJUST)
async def reset_all(call: Call) -> Reply:
    models = call.core.config.models.values()
    for model in models:
        call.core.ai.health.reset(model)
    cleared = value(count(len(models), "model"))
    return Reply.ok("Cleared the penalty points and cool-downs of ", cleared, ".")


@COMMANDS.add("model remove <model>", "Say what removing it would take", model=MODEL)
async def warn_of_removal(call: Call, model_id: str) -> Reply:
    again = call.sender.link(f"model remove {quote(known_model(call, model_id).id)} true")
    return Reply.error(f"This would remove {model_id}, with its limits. To go ahead: ", again)


@COMMANDS.add(
    "model remove <model> <confirm>",
    "With true, remove it",
    Effect.RISKY,
    _is_known,
    model=MODEL,
    confirm=Boolean(),
)
async def remove(call: Call, model_id: str, is_sure: bool) -> Reply:
    if not is_sure:
        return await warn_of_removal(call, model_id)
    model = known_model(call, model_id)

    def edit(entries: dict[str, KeyEntry]) -> None:
        entry = entries[model.provider.name]
        others = tuple(other for other in entry.models if other.name != model.entry.name)
        entries[model.provider.name] = replace(entry, models=others)

    await call.core.config.edit_key_names(edit)
    call.core.ai.health.forget(model)
    return Reply.ok("Removed ", value(model_id), ".")


def _levels(call: Call) -> list[int]:
    return sorted({model.entry.priority for model in call.core.config.models.values()})


async def _change(call: Call, fields_by_model: Mapping[str, Mapping[str, Any]]) -> None:
    def edit(entries: dict[str, KeyEntry]) -> None:
        for name, entry in entries.items():
            models = [
                replace(m, **fields_by_model.get(f"{name}.{m.name}", {})) for m in entry.models
            ]
            entries[name] = replace(entry, models=tuple(models))

    await call.core.config.edit_key_names(edit)
