"""The Models page: providers with their keys, and the models in the order they are tried."""

from dataclasses import replace
from itertools import count
from typing import Any

from bridge.common.i18n import N_
from bridge.common.secrets import mask_possible_keys
from bridge.config.decoding import UNLIMITED
from bridge.features.web.forms import Form
from bridge.features.web.page import Page, address
from bridge.features.web.visit import Visit
from bridge.text.spans import Reply, Span


async def view(visit: Visit) -> dict[str, Any]:
    """Return the lists, and whichever one model or provider the address names."""
    providers = await visit.read("keyname list") or []
    models = await visit.read("model list") or []
    choosing = _find(providers, "name", visit.query.get("choose"))
    return {
        "providers": providers,
        "models": models,
        "warnings": _warnings_to_show(visit, models),
        "presets": await visit.read("keyname presets") or [],
        "model": _find(models, "model", visit.query.get("model")),
        "provider": _find(providers, "name", visit.query.get("provider")),
        "choosing": choosing,
        "offer": await visit.run("keyname models {}", choosing["name"]) if choosing else None,
    }


PAGE = Page("models", "/models", N_("Models"), view)


@PAGE.action
async def add_provider(visit: Visit, form: Form) -> str | None:
    key, url, name = form.take("key"), _unless_secret(form, "url"), _unless_secret(form, "name")
    presets = await visit.read("keyname presets")
    preset = None if url else _find(presets, "keyName", form["preset"])
    if not (preset or url):
        visit.outcome.replies.append(Reply.deny("Choose a provider, or type its URL."))
        return None
    name = name or await _unused_name(visit, preset["keyName"] if preset else "provider")
    values = [name, preset["apiUrl"] if preset else url, *([key] if key else [])]
    is_added = await visit.do("keyname add" + " {}" * len(values), *values)
    return address(PAGE.path, choose=name) if is_added else None


@PAGE.action
async def save_provider(visit: Visit, form: Form) -> str | None:
    name, key = form["name"], form.take("key")
    if form["url"]:
        await visit.do("keyname seturl {} {}", name, _unless_secret(form, "url"))
    if key and not visit.has_failed:  # It may be meant for the address that was just refused.
        await visit.do("keyname setkey {} {}", name, key)
    if form.is_changed("budget"):
        await visit.do("keyname budget {} {}", name, form["budget"] or UNLIMITED)
    return visit.on_success(PAGE.path)


@PAGE.action
async def remove_provider(visit: Visit, form: Form) -> str | None:
    await visit.do("keyname remove {} {}", form["name"], "true")
    return visit.on_success(PAGE.path)


@PAGE.action
async def add_models(visit: Visit, form: Form) -> str | None:
    for name in dict.fromkeys(form.all("models") + form.all("other")):
        await visit.do("model add {}", f"{form['name']}.{name}")
    _keep_last_warnings(visit.outcome.replies)
    if not visit.outcome.replies:
        visit.outcome.replies.append(Reply.deny("Tick a model, or type its name."))
    return visit.on_success(PAGE.path)


@PAGE.action
async def save_model(visit: Visit, form: Form) -> str | None:
    name = form["name"]
    if form.is_changed("daily"):
        await visit.do("model limit {} daily {}", name, form["daily"] or UNLIMITED)
    if form.is_changed("minute"):
        await visit.do("model limit {} minute {}", name, form["minute"] or UNLIMITED)
    if form.is_changed("priority"):
        await visit.do("model priority {} {}", name, form["priority"])
    if form.is_changed("input") or form.is_changed("output"):
        await visit.do("model price {} {} {}", name, form["input"], form["output"])
    return visit.on_success(PAGE.path)


@PAGE.action
async def move_up(visit: Visit, form: Form) -> None:
    await visit.do("model move {} up", form["name"])


@PAGE.action
async def move_down(visit: Visit, form: Form) -> None:
    await visit.do("model move {} down", form["name"])


@PAGE.action
async def enable(visit: Visit, form: Form) -> None:
    await visit.do("model enable {}", form["name"])


@PAGE.action
async def disable(visit: Visit, form: Form) -> None:
    await visit.do("model disable {}", form["name"])


@PAGE.action
async def reset(visit: Visit, form: Form) -> None:
    await visit.do("model reset {}", form["name"])


@PAGE.action
async def remove_model(visit: Visit, form: Form) -> str | None:
    await visit.do("model remove {} {}", form["name"], "true")
    return visit.on_success(PAGE.path)


def _find(rows: list[dict[str, Any]], key: str, wanted: str | None) -> dict[str, Any] | None:
    """Return the first row with this value, if there is one."""
    return next((row for row in rows if row[key] == wanted), None)


def _unless_secret(form: Form, name: str) -> str:
    """Return a field's text. If a key may have been pasted into it, it is not shown again."""
    text = form[name]
    return text if mask_possible_keys(text) == text else form.take(name)


async def _unused_name(visit: Visit, usual: str) -> str:
    """Return the usual name for a provider's key, with a number if it is a second key."""
    taken = {provider["name"] for provider in await visit.read("keyname list")}
    names = (f"{usual}{number}" if number > 1 else usual for number in count(1))
    return next(name for name in names if name not in taken)


def _keep_last_warnings(replies: list[Reply]) -> None:
    """Remove the warnings of each `model add` but the last, whose warnings name all the models."""
    added = [at for at, reply in enumerate(replies) if not reply.status]
    for at in added[:-1]:
        replies[at] = _without_warnings(replies[at])


def _without_warnings(added: Reply) -> Reply:
    """Return the reply of `model add` without the warnings that are about all the models."""
    assert isinstance(added.data, dict)
    body: list[Span] = []
    for span in added.body:
        if span.text in added.data["warnings"]:
            body.pop()  # This is the line break before the warning.
        else:
            body.append(span)
    return replace(added, body=tuple(body))


def _warnings_to_show(visit: Visit, models: list[dict[str, Any]]) -> list[str]:
    """Return each warning about the models once, unless a reply on this page already has it."""
    warnings = dict.fromkeys(warning for model in models for warning in model["warnings"])
    replies = "\n".join(reply.text for reply in visit.outcome.replies)
    return [warning for warning in warnings if warning not in replies]
