"""The one way in which commands change settings: find it, check the result, save it, apply it."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bridge.commands.command import Channel, Effect, Group, Sender
from bridge.commands.parser.arguments import ArgumentType
from bridge.common.errors import BridgeError, InvalidError
from bridge.common.i18n import N_, _, did_you_mean
from bridge.common.secrets import MASK
from bridge.config.catalog import Kind, Setting, describe
from bridge.config.changes import Editor
from bridge.config.settings import Settings
from bridge.config.trust import check_not_shell_only, check_trust_is_kept
from bridge.config.typed_values import read_value, usual_values
from bridge.features.admin.settings_view import as_text, shown_value
from bridge.host import Host
from bridge.plugins.loader import PluginLoader
from bridge.plugins.registry import Plugin
from bridge.plugins.settings import PLUGINS, check_own_settings, describe_plugins
from bridge.text.spans import Reply, shorten

_WAITING_EDIT = N_(
    "The settings file also has an edit that is not loaded yet. Run dbwapi reload to apply it."
)


@dataclass(frozen=True)
class Change:
    """A change that has been asked for."""

    setting: Setting
    edit: Callable[[Editor], None]
    message: str
    """What is said when it is done, with the places `{key}` and `{value}`."""
    value: object
    """The value that the message names."""


def all_settings(host: Host) -> Setting:
    """Return every current setting, with each plugin's own."""
    return _described(host, host.config.settings)


def _described(host: Host, settings: Settings) -> Setting:
    """Return every setting of one version of the file, with each plugin's own."""
    root = describe(settings)
    plugins = describe_plugins(settings, _plugin_kinds(host))
    return replace(
        root, settings=tuple(plugins if s.key == plugins.key else s for s in root.settings)
    )


def setting_to(setting: Setting, typed: str) -> Change:
    """Return the change that gives a setting the typed value."""
    if setting.is_optional and typed.strip() == "null":  # This is how `--json` says "not set".
        return resetting(setting)
    new = read_value(setting, typed)
    if new == MASK and setting.path[0] == PLUGINS.key:
        raise InvalidError("**** only hides the saved value. Type the real value instead")
    is_sentence = isinstance(new, str) and (" " in new or new.endswith("."))
    message = N_("Set {key} to: {value}") if is_sentence else N_("Set {key} to {value}.")
    return Change(setting, lambda editor: editor.set(setting, new), message, new)


def resetting(setting: Setting) -> Change:
    """Return the change that puts a setting back to its default."""
    message = N_("Put {key} back to its default: {value}")
    if setting.kind is Kind.SECTION:
        message = N_("Put all of {key} back to the defaults.")
    return Change(setting, lambda editor: editor.reset(setting), message, setting.default)


def adding(setting: Setting, entry: object) -> Change:
    """Return the change that adds an entry to a list, or a block to the blocks."""
    if str(entry).casefold() in map(str.casefold, entries_of(setting)):
        raise BridgeError(
            "{key} already has that entry. See dbwapi config get {key}.", key=setting.key
        )
    message = N_("Added {value} to {key}.")
    return Change(setting, lambda editor: editor.add(setting, entry), message, [entry])


def removing(setting: Setting, typed: str) -> Change:
    """Return the change that removes an entry from a list, or a block by its name."""
    if setting.kind is Kind.BLOCKS:
        name = setting.child(typed.strip().strip("\"'")).name
    else:
        name = str(read_entry(setting, typed))
        entries = entries_of(setting)
        if name not in entries:
            same = [entry for entry in entries if entry.casefold() == name.casefold()]
            if not same:
                listing = f"config get {setting.key}"
                hint = did_you_mean(
                    name, () if setting.path[0] == PLUGINS.key else entries, listing
                )
                raise BridgeError("{key} has no such entry. {hint}", key=setting.key, hint=hint)
            name = same[0]
    message = N_("Removed {value} from {key}.")
    return Change(setting, lambda editor: editor.remove(setting, name), message, name)


def read_entry(setting: Setting, typed: str) -> object:
    """Return the one entry of a list that some text stands for. Raises BridgeError."""
    if setting.kind not in (Kind.LIST, Kind.BLOCKS):
        raise BridgeError(
            "{key} is not a list. To change it, use dbwapi config set.", key=setting.key
        )
    return read_value(setting.item(""), typed)


def entries_of(setting: Setting) -> list[str]:
    """Return the entries of a list, or the names of the blocks."""
    if setting.kind is Kind.LIST and isinstance(setting.value, list):
        return [str(entry) for entry in setting.value]
    return [block.name for block in setting.settings] if setting.kind is Kind.BLOCKS else []


def suggesting(
    find: Callable[..., Setting], offer: Callable[[Setting], list[str]] = usual_values
) -> Callable[[Host, Sequence[str]], list[str]]:
    """Return a Tab function that offers something for the setting that the earlier words name."""

    def suggest(host: Host, earlier: Sequence[str]) -> list[str]:
        with contextlib.suppress(BridgeError):
            setting = find(all_settings(host), *earlier)
            if setting.path[0] != PLUGINS.key or setting.kind is Kind.BOOLEAN:
                return offer(setting)
        return []

    return suggest


def change_command(
    group: Group,
    usage: str,
    summary: str,
    make: Callable[..., Change],
    **types: ArgumentType,
) -> None:
    """Declare a command that changes a setting. `make` takes all settings, then the arguments."""

    def guard(host: Host, sender: Sender, *typed: str) -> None:
        root = all_settings(host)
        if sender.channel.is_through_log and "key" in types:
            # This comes first, since any other refusal could give away what the setting holds.
            check_not_shell_only(root.find(typed[0]))
        change = make(root, *typed)
        host.config.try_edit(_edit_of(root, change), partial(_check, host, sender, change))

    async def run(host: Host, sender: Sender, *typed: str) -> Reply:
        root = all_settings(host)
        return await _apply(host, sender, root, make(root, *typed))

    group.command(usage, summary, Effect.SAVE, guard, follow_up=None, **types)(run)


async def _apply(host: Host, sender: Sender, root: Setting, change: Change) -> Reply:
    """Save a change, apply it, and reply with any new warning that it causes.

    A plugin is reloaded only if its own settings changed. A question that is in progress finishes
    with the persona as it was.
    """
    old_warnings = _warnings(host)
    check = partial(_check, host, sender, change)
    has_waiting_edit = await host.config.edit_settings(_edit_of(root, change), check)
    await host.shared(PluginLoader).apply_settings()
    warnings = [warning for warning in _warnings(host) if warning not in old_warnings]
    if has_waiting_edit:
        warnings.append(_(_WAITING_EDIT))
    key = change.setting.key
    shown = as_text(shown_value(sender, replace(change.setting, value=change.value)))
    data = {"key": key, "warnings": warnings}
    return Reply.say(change.message, key=key, value=shorten(shown, 200), data=data).warn(*warnings)


def _edit_of(root: Setting, change: Change) -> Callable[[str], str]:
    """Return a function that makes the change in the text of a settings file."""

    def edit(text: str) -> str:
        editor = Editor(root, text)
        change.edit(editor)
        return editor.text

    return edit


def _check(host: Host, sender: Sender, change: Change, before: Settings, after: Settings) -> None:
    """Make the checks that loading the file does not: who may do this, and what plugins take."""
    if sender.channel.is_through_log:
        check_trust_is_kept(host.config.sections, before, after)
    if sender.channel is Channel.PAGE and not change.setting.has_settings:
        # A form sends a whole value, made from the loaded one. It would undo a hand edit.
        values = {one.key: one.value for one in _described(host, before).walk()}
        if values.get(change.setting.key) != change.setting.value:
            raise InvalidError(
                "{key} has been edited by hand in the settings file. Run dbwapi reload, then try "
                "again",
                key=change.setting.key,
            )
    if change.setting.path[0] == PLUGINS.key:
        check_own_settings(before, after, _plugin_kinds(host))
    new_prefixes = _prefixes(after) - _prefixes(before)
    for plugin in _own_plugins(host):
        for prefix in new_prefixes.intersection(map(str.casefold, plugin.triggers)):
            raise InvalidError(
                "the plugin {name} already uses the prefix {prefix}. Choose another prefix",
                name=plugin.name,
                prefix=prefix,
            )


def _prefixes(settings: Settings) -> set[str]:
    """Return every persona's prefix and aliases, case-folded."""
    personas = describe(settings).child("triggers").value
    return {prefix.casefold() for one in personas for prefix in (one["prefix"], *one["aliases"])}


def _own_plugins(host: Host) -> list[Plugin]:
    """Return the admin's plugins that are loaded, without the built-in assistant."""
    return [plugin for plugin in host.shared(PluginLoader).registry.in_force if plugin.is_limited]


def _plugin_kinds(host: Host) -> dict[str, type | None]:
    """Return each of the admin's plugins, with the dataclass of its settings if it has one."""
    return {plugin.name: plugin.settings_kind for plugin in _own_plugins(host)}


def _warnings(host: Host) -> list[str]:
    """Return the warnings that `reload` would give."""
    return [*host.shared(PluginLoader).failures(), *host.warnings()]
