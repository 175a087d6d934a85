"""The `dbwapi doctor` checks of the bridge: its settings, keys, knowledge, data and plugins."""

import asyncio
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bridge.ai.outcomes import Outcome
from bridge.cli.server import probes
from bridge.cli.server.findings import Finding, broken, fine, note
from bridge.cli.server.inspection import Inspection
from bridge.common.errors import StoreError
from bridge.common.i18n import N_, _, ngettext, sentence
from bridge.features.assistant.settings import TRIGGERS, small_token_limits
from bridge.features.plugin_manager.game_jar import warning_from_folder
from bridge.knowledge.left_out import say_left_out
from bridge.minecraft.content.sources import has_game_jar
from bridge.state.error_log import ErrorLog
from bridge.state.file import StateFile, copy_state
from bridge.store import document
from bridge.store.store import STORE_FOLDER

_EARLIER_DEFAULT_CONCURRENCY = 8  # A settings file that version 0.2.0 wrote still says this.
_CHECKED_ELSEWHERE = ("rcon", "log", "chat", "models")


def check_settings(server: Inspection) -> Iterator[Finding]:
    """Check that the settings file loads, and point out settings that are likely mistakes."""
    server.config.read_settings()
    is_there = server.paths.settings.exists()
    yield fine(
        _("{file} has no errors.", file=server.paths.settings.name)
        if is_there
        else _("There is no settings file yet, so the default settings apply.")
    )
    widen = N_(
        "The bridge slows down by itself for a slow provider, so a high limit is safe. Run: "
        "dbwapi config set maxConcurrentRequests 64"
    )
    if server.config.settings.max_concurrent_requests == 1:
        yield note(
            "Questions are answered one at a time, so one slow answer delays all the others.", widen
        )
    elif server.config.settings.max_concurrent_requests == _EARLIER_DEFAULT_CONCURRENCY:
        yield note(
            "At most 8 questions are answered at the same time, so players may wait on a busy "
            "server.",
            widen,
        )
    for warning in small_token_limits(server.config.settings):
        yield note(warning)
    for prefix in server.prefixes:
        if prefix.startswith("/") and not server.kind.is_bukkit:
            fix = _("In the settings file, change the prefix to !{word}.", word=prefix[1:])
            yield broken(
                "This server does not write {prefix} to its log, so the bridge cannot see those "
                "questions.",
                fix,
                prefix=prefix,
            )


def check_keys(server: Inspection) -> Iterator[Finding]:
    """Check that the key names file loads, and that it has enough models in use."""
    server.config.read_key_names()
    entries = server.config.key_names
    models = sum(model.entry.enabled for model in server.config.chat_models)
    if not models:
        # Having no provider is a choice that `init` offers. Having one that is unused is a fault.
        finding = broken if entries else note
        yield finding(
            N_("No model is enabled, so players get only instant answers, such as recipes."),
            N_("To answer other questions, add a model with: dbwapi init"),
        )
        return
    in_use = ngettext(
        "{names}, with {count} model in use.", "{names}, with {count} models in use.", models
    )
    yield fine(in_use, names=ngettext("{count} key name", "{count} key names", len(entries)))
    if models == 1:
        yield note(
            "There is only one model. If it fails, no other model can answer.",
            N_("Add a second provider with: dbwapi init"),
        )
    for name, entry in entries.items():
        if not entry.models:
            fix = f"dbwapi model add {name}.<model>"
            yield note(
                "The key name {name} has no model, so its API key was not tested.", fix, name=name
            )


def check_knowledge(server: Inspection) -> Iterator[Finding]:
    """Check that the notes and the server's files can be read, and test the embedding model."""
    files = server.listing("knowledge")
    for file in files:
        if file["problem"]:  # A mod's faulty file is seldom the admin's to fix.
            make_finding = broken if file["isNote"] or file.get("isTable") else note
            yield make_finding(say_left_out(file["name"], file["problem"]))
        for warning in file.get("warnings", ()):
            yield note(f"{file['name']}: {warning}")
    yield from _check_game_jar(server)
    model = server.config.embedding_model
    if model and model.provider.budget is None:
        result = asyncio.run(probes.try_embedding(model, server.config.settings))
        if result.outcome is Outcome.OK:
            yield fine("The embedding model {model} works.", model=model.id)
        else:
            fix = N_(
                "Check the setting knowledge.embeddingModel. Until that model works, notes are "
                "searched by their words and not by meaning."
            )
            yield broken(sentence(f"{model.id}: {probes.describe_failure(result)}"), fix)
    if searched := sum(not file["problem"] for file in files):
        yield fine(
            ngettext(
                "The assistant can use {count} file.",
                "The assistant can use {count} files.",
                searched,
            )
        )


def _check_game_jar(server: Inspection) -> Iterator[Finding]:
    """Note a missing game jar, if any persona gives instant answers."""
    if not any(trigger.instant for trigger in TRIGGERS.of(server.config.settings)):
        return
    if asyncio.run(has_game_jar(server.paths.server, server.kind, server.folder)) is False:
        yield note(
            "The game's jar file was not found, so there are no instant answers about the game's "
            "own items and recipes.",
            N_(
                "Start the server once. It unpacks that file, usually into its versions folder. "
                "Check that the bridge can read that folder."
            ),
        )


def check_store(server: Inspection) -> Iterator[Finding]:
    """Check that every store file loads."""
    folder = server.game.properties.world / STORE_FOLDER
    faults = []
    paths = [*folder.glob("*/global.json"), *folder.glob("*/players/*.json")]
    paths += server.paths.private_store.glob("*/players/*.json")
    for path in paths:
        try:
            document.load(path, ErrorLog(), server.folder)
        except StoreError as error:
            faults.append(broken(str(error)))
    whole = ngettext(
        "Checked {count} file, and found no damage.",
        "Checked {count} files, and found no damage.",
        len(paths),
    )
    yield from faults or [fine(whole)]


def check_state(server: Inspection) -> Iterator[Finding]:
    """Check a copy of the state database for damage."""
    losses: list[str] = []
    if not server.ask_bridge("version"):  # A running bridge has checked the file already.
        with tempfile.TemporaryDirectory(prefix="dbwapi-") as folder:
            copy = copy_state(server.paths.state, Path(folder))
            StateFile(copy, losses.append, is_new=True).close()
    if losses:
        fix = N_(
            "Restore this file from a backup. If you do not, the bridge keeps what it can still "
            "read when it starts, and tells you what was lost."
        )
        yield broken("{path} is damaged.", fix, path=server.paths.state)


def check_plugins(server: Inspection) -> Iterator[Finding]:
    """Check that each plugin loads, and report any errors that it has had."""
    listed = server.listing("plugin")
    fix = _("Fix the plugin, or remove it from config/aidbwapi_plugins. Then run: dbwapi reload")
    for plugin in listed:
        if plugin["state"] == "waiting":
            yield note("{name} is waiting for the server.", _("Start the server."), **plugin)
        elif plugin["state"] != "loaded":
            yield broken("{name} does not load: {lastError}", fix, **plugin)
        elif plugin["errors"]:
            message = ngettext(
                "{name} has had {count} error. The latest: {lastError}",
                "{name} has had {count} errors. The latest: {lastError}",
                plugin["errors"],
            )
            yield note(message, fix, **plugin)
    listeners = [plugin["name"] for plugin in listed if plugin.get("needsGameJar")]
    if warning := asyncio.run(warning_from_folder(listeners, server.paths, server.game)):
        yield note(warning)
    if loaded := [plugin["name"] for plugin in listed if plugin["state"] == "loaded"]:
        yield fine("Loaded: {plugins}.", plugins=", ".join(loaded))


def check_daemon(server: Inspection) -> Iterator[Finding]:
    """Check that the bridge is running, and report the problems that no other check covers."""
    if answer := server.ask_bridge("version"):
        yield fine("The bridge is running, version {version}.", version=answer["data"]["version"])
        status = (server.ask_bridge("status") or {}).get("data") or {}
        for name, problem in status.get("problems", {}).items():
            if name not in _CHECKED_ELSEWHERE:
                yield broken(problem)
    else:
        yield note(
            "The bridge is not running, so players get no answers.",
            N_("Start the bridge with: dbwapi run"),
        )
