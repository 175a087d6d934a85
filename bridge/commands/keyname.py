"""`dbwapi keyname ...`"""

from typing import Any

from msgspec.structs import replace

from bridge.ai.health import Condition
from bridge.commands.call import Call, Effect, Group, Sensitive
from bridge.commands.lookups import KEY_NAME, known_key_name
from bridge.common.errors import BridgeError
from bridge.common.text import Reply, value
from bridge.common.wording import count
from bridge.config.keynames import KeyEntry, Model, clean_key, key_variable, show_key
from bridge.config.urls import check_url, origin, shown_url
from bridge.parser.arguments import Boolean
from bridge.parser.reader import quote

COMMANDS = Group()

_URL = Sensitive(show=lambda url: shown_url(url) if "://" in url or len(url) >= 16 else url)
_KEY = Sensitive(show=show_key)


@COMMANDS.add("keyname list", "List the key names, with keys masked")
async def list_key_names(call: Call) -> Reply:
    described = [_describe(call, name) for name in call.core.config.key_names]
    if not described:
        return Reply.ok(
            "No key names yet. Add one with ", call.sender.link("keyname add "), data=[]
        )
    return Reply.ok("Key names: ", value(len(described)), data=described).lines(
        (
            call.sender.link(f"keyname info {quote(entry['name'])}", entry["name"]),
            f" {entry['apiUrl']}, key ",
            value(entry["apiKey"]),
            f", {count(len(entry['models']), 'model')}",
        )
        for entry in described
    )


@COMMANDS.add("keyname info <keyName>", "Show one key name and its models", keyName=KEY_NAME)
async def info(call: Call, name: str) -> Reply:
    entry = _describe(call, name)
    reply = Reply.ok("Key name ", value(name), data=entry).lines(
        [
            ("URL: ", value(entry["apiUrl"])),
            ("Key: ", value(entry["apiKey"])),
            ("Day resets at midnight in: ", value(entry["resetTimezone"])),
            ("Models: ", value(", ".join(entry["models"]) or "none")),
        ]
    )
    return _with_problem(call, name, reply)


def _guard_add(call: Call, name: str, url: str, key: str = "") -> None:
    if name in call.core.config.key_names:
        raise BridgeError(
            f"The key name {name} is already in use. Choose another, or change it with setkey or "
            "seturl."
        )
    _check_url(url)
    _refuse_variable_through_log(call, key)


@COMMANDS.add(
    "keyname add <keyName> <apiUrl> [apiKey]",
    "Add an endpoint and its key",
    Effect.RISKY,
    _guard_add,
    apiUrl=_URL,
    apiKey=_KEY,
)
async def add(call: Call, name: str, url: str, key: str = "") -> Reply:
    await call.core.config.edit_key_names(
        lambda entries: entries.update({name: KeyEntry(url.strip(), clean_key(key))})
    )
    key_shown = value(known_key_name(call, name).shown_key)
    next_step = call.sender.link(
        f"model add {name}.", call.sender.link(f"model add {name}.<model>").text
    )
    reply = Reply.ok("Added ", value(name), " with key ", key_shown, ". Next: ", next_step)
    return _with_problem(call, name, reply)


def _guard_set_url(call: Call, name: str, url: str) -> None:
    entry = known_key_name(call, name)
    _check_url(url)
    is_move = origin(url.strip()) != origin(entry.api_url)
    if call.sender.way.is_through_log and entry.key_as_typed and is_move:
        raise BridgeError(
            "That would send the key to another address, which is refused from the game and the "
            "server's console. Use dbwapi in a shell."
        )


@COMMANDS.add(
    "keyname seturl <keyName> <apiUrl>",
    "Change an endpoint's address",
    Effect.RISKY,
    _guard_set_url,
    keyName=KEY_NAME,
    apiUrl=_URL,
)
async def set_url(call: Call, name: str, url: str) -> Reply:
    await _change(call, name, api_url=url.strip())
    reply = Reply.ok("Set the URL of ", value(name), " to ", value(shown_url(url.strip())), ".")
    return _with_models_to_enable(call, name, reply)


def _guard_set_key(call: Call, name: str, key: str) -> None:
    known_key_name(call, name)
    _refuse_variable_through_log(call, key)


@COMMANDS.add(
    "keyname setkey <keyName> <apiKey>",
    "Change an endpoint's key",
    Effect.RISKY,
    _guard_set_key,
    keyName=KEY_NAME,
    apiKey=_KEY,
)
async def set_key(call: Call, name: str, key: str) -> Reply:
    await _change(call, name, api_key=clean_key(key))
    key_shown = value(known_key_name(call, name).shown_key)
    reply = Reply.ok("Set the key of ", value(name), " to ", key_shown, ".")
    return _with_models_to_enable(call, name, _with_problem(call, name, reply))


@COMMANDS.add("keyname remove <keyName>", "Say what removing it would take", keyName=KEY_NAME)
async def warn_of_removal(call: Call, name: str) -> Reply:
    models = count(len(known_key_name(call, name).models), "model")
    again = call.sender.link(f"keyname remove {quote(name)} true")
    return Reply.error(f"This would remove {name}, its key and its {models}. To go ahead: ", again)


@COMMANDS.add(
    "keyname remove <keyName> <confirm>",
    "With true, remove it and its models",
    Effect.RISKY,
    lambda call, name, _: known_key_name(call, name),
    keyName=KEY_NAME,
    confirm=Boolean(),
)
async def remove(call: Call, name: str, is_sure: bool) -> Reply:
    if not is_sure:
        return await warn_of_removal(call, name)
    models = _models_of(call, name)
    await call.core.config.edit_key_names(lambda entries: entries.pop(name))
    for model in models:
        call.core.ai.health.forget(model)
    return Reply.ok("Removed ", value(name), f" and its {count(len(models), 'model')}.")


async def _change(call: Call, name: str, **fields: str) -> None:
    def edit(entries: dict[str, KeyEntry]) -> None:
        entries[name] = replace(entries[name], **fields)

    await call.core.config.edit_key_names(edit)


def _check_url(url: str) -> None:
    try:
        check_url(url.strip())
    except ValueError as error:
        raise BridgeError(f"Nothing was changed: {error}") from None


def _refuse_variable_through_log(call: Call, key: str) -> None:
    if call.sender.way.is_through_log and key_variable(key) is not None:
        raise BridgeError(
            "env: could send any of this machine's secrets to any address, so it is refused from "
            "the game and the server's console. Use dbwapi in a shell."
        )


def _describe(call: Call, name: str) -> dict[str, Any]:
    entry = known_key_name(call, name)
    return {
        "name": name,
        "apiUrl": shown_url(entry.api_url),
        "apiKey": entry.shown_key,
        "resetTimezone": str(entry.timezone()),
        "models": [model.name for model in entry.models],
    }


def _models_of(call: Call, name: str) -> list[Model]:
    return [model for model in call.core.config.models.values() if model.provider.name == name]


def _with_problem(call: Call, name: str, reply: Reply) -> Reply:
    problem = call.core.config.providers[name].problem
    return reply.warn(problem) if problem else reply


def _with_models_to_enable(call: Call, name: str, reply: Reply) -> Reply:
    return reply.lines(
        ("Still disabled. To use it again: ", call.sender.link(f"model enable {quote(model.id)}"))
        for model in _models_of(call, name)
        if model.entry.enabled
        and not model.provider.problem
        and call.core.ai.health.standing(model).condition is Condition.DISABLED
    )
