"""The Settings page, whose forms are drawn from what `config list` says of each setting."""

import json
from typing import Any

from bridge.common.i18n import N_, _
from bridge.features.web.forms import Form
from bridge.features.web.page import Page, address
from bridge.features.web.setting_fields import Setting, as_argument, as_text, is_group, is_lines
from bridge.features.web.visit import Visit
from bridge.text.spans import Reply, safe_to_show, shorten

# A section that is not named here, such as a new feature's, goes by its key.
_TITLES = {
    "": N_("General"),
    "triggers": N_("Personas"),
    "ranks": N_("Ranks"),
    "actions": N_("Actions"),
    "questionLog": N_("Question log"),
    "knowledge": N_("Knowledge"),
    "plugins": N_("Plugins"),
    "datapacks": N_("Datapacks"),
    "gateway": N_("Gateway"),
}
# A long form opens with these, and with any that are required or have been changed.
_OFTEN_CHANGED = {
    *("language", "blockedWords", "commandPermissionLevel", "requestTimeoutSeconds"),
    *("system", "public", "players", "permissionLevel", "playerDailyLimit", "serverDailyLimit"),
}
_SHORT_FORM_FIELDS = 8
_SHOWN_LENGTH = 500
_CHANGED_MEANWHILE = N_(
    "{key} was not saved, because it has been changed since you opened the page. Save again to "
    "replace the new value with yours. It is now: {value}"
)


async def view(visit: Visit) -> dict[str, Any]:
    """Return the group that the address names, and the one form of it that is shown."""
    groups = _groups(await visit.read("config list") or [])
    group = groups.get(visit.query.get("open", ""), groups[""])
    blocks = [setting for setting in group["settings"] if is_group(setting)]
    block = next((one for one in blocks if one["name"] == visit.query.get("block")), None)
    has_own_fields = len(blocks) < len(group["settings"])
    is_new = group["type"] == "blocks" and ("new" in visit.query or not blocks)
    if blocks and not (block or is_new or has_own_fields):
        block = blocks[0]
    settings = group["fields"] if is_new else _plain_settings(block or group)
    fields = [one | {"text": as_text(one), "is_lines": is_lines(one)} for one in settings]
    is_short = len(fields) <= _SHORT_FORM_FIELDS
    first = [field for field in fields if is_short or _comes_first(field)]
    return {
        "titles": {key: _(_TITLES.get(key, key)) for key in groups},
        "group": group,
        "blocks": blocks,
        "block": block,
        "has_own_fields": has_own_fields,
        "is_new": is_new,
        "first_fields": first,
        "other_fields": [field for field in fields if field not in first],
    }


PAGE = Page("settings", "/settings", N_("Settings"), view)


@PAGE.action
async def save(visit: Visit, form: Form) -> str | None:
    changes = {key: form.as_typed(key) for key in form.changed()} | form.take_secrets()
    naming_key = form["named_by"]
    # A block's new name changes the keys of its other settings, so it is saved last.
    for key in sorted(changes, key=lambda key: key == naming_key):
        if setting := await visit.read("config get {}", key):
            await _save_one(visit, setting, changes[key], shown=form.as_typed(f"was:{key}"))
    if naming_key in changes:
        return visit.on_success(address(PAGE.path, open=form["group"], block=form[naming_key]))
    return None


@PAGE.action
async def add_block(visit: Visit, form: Form) -> str | None:
    group = await visit.read("config get {}", form["group"]) or {}
    fields = group.get("fields", [])
    entries = [
        f"{json.dumps(field['name'])}: {argument}"
        for field in fields
        if form.is_changed(field["key"]) and (argument := as_argument(field, form[field["key"]]))
    ]
    if fields and await visit.do("config add {} {}", form["group"], f"{{{', '.join(entries)}}}"):
        return address(PAGE.path, open=form["group"], block=form[fields[0]["key"]])
    return None


@PAGE.action
async def remove_block(visit: Visit, form: Form) -> str | None:
    await visit.do(
        "config remove {} {}", form["group"], json.dumps(form["name"], ensure_ascii=False)
    )
    return visit.on_success(address(PAGE.path, open=form["group"]))


async def _save_one(visit: Visit, setting: Setting, typed: str, *, shown: str) -> None:
    """Save one field, unless that would undo a change that the admin has not seen."""
    key, current = setting["key"], as_text(setting)
    if current not in (shown, typed):
        value = shorten(safe_to_show(current), _SHOWN_LENGTH)
        visit.outcome.replies.append(Reply.deny(_CHANGED_MEANWHILE, key=key, value=value))
    elif (argument := as_argument(setting, typed)) is None:
        await visit.do("config reset {}", key)
    else:
        await visit.do("config set {} {}", key, argument)


def _groups(settings: list[Setting]) -> dict[str, Setting]:
    """Return the sections by key, in the order of the tabs. The top-level settings make one."""
    top_level = [setting for setting in settings if not is_group(setting)]
    general = {"key": "", "type": "section", "meaning": "", "settings": top_level}
    found = {"": general} | {setting["key"]: setting for setting in settings if is_group(setting)}
    return {key: found[key] for key in [*_TITLES, *found] if key in found}


def _plain_settings(group: Setting) -> list[Setting]:
    """Return those of a group's settings that each fit in one field."""
    return [setting for setting in group["settings"] if not is_group(setting)]


def _comes_first(setting: Setting) -> bool:
    """Return True if a long form shows this setting without being asked to."""
    is_changed = setting["value"] != setting["default"]
    return bool(setting["isRequired"] or is_changed or setting["name"] in _OFTEN_CHANGED)
