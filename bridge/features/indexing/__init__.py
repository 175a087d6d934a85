"""Builds the knowledge indexes before the first question.

This feature also declares the `[knowledge]` settings, the `knowledge` commands, and those for
approved answers.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from bridge.common.i18n import _, did_you_mean
from bridge.config.settings import KNOWLEDGE
from bridge.events import ConfigChanged, DaemonStarted, ServerPhase
from bridge.features.indexing.answer_commands import ANSWER_COMMANDS
from bridge.features.indexing.commands import COMMANDS
from bridge.features.indexing.note_commands import NOTE_COMMANDS
from bridge.features.indexing.plan_command import PLAN_COMMANDS
from bridge.host import Host
from bridge.knowledge.approved.service import ApprovedAnswers
from bridge.knowledge.notes import Notes
from bridge.knowledge.server_files import ServerFiles
from bridge.knowledge.service import Knowledge
from bridge.knowledge.watch import stamp_at
from bridge.minecraft.loglines import DataReload

_NOTES_NAMED = 3


def setup(host: Host) -> None:
    """Register the settings and the commands, and update the indexes when files may change."""
    knowledge = host.shared(Knowledge)
    host.add_settings(KNOWLEDGE, defaults=Path(__file__).with_name("default_settings.toml"))
    for commands in (COMMANDS, PLAN_COMMANDS, NOTE_COMMANDS, ANSWER_COMMANDS):
        host.add_commands(commands, host)
    host.add_check(partial(_embedding_problems, host))
    host.add_check(partial(_notes_left_out, knowledge.notes))
    host.add_check(partial(_faulty_answers, knowledge.approved))
    host.add_check(partial(_faulty_tables, knowledge.files))

    def update_indexes(event: object) -> None:
        if host.is_daemon and event not in (ServerPhase.STARTING, ServerPhase.STOPPING):
            knowledge.files.reload()
            host.tasks.start(knowledge.notes.update_index())
            if knowledge.approved.has_file:
                host.tasks.start(knowledge.approved.all())

    for kind in (DaemonStarted, ServerPhase, ConfigChanged):
        host.on(kind, update_indexes)
    host.on(DataReload, lambda _line: knowledge.files.reload())


def _notes_left_out(notes: Notes) -> Iterator[str]:
    """Yield a warning that names the notes that are left out, unless they have changed since."""
    names = (
        name
        for name, file in notes.left_out.items()
        if file.is_note and stamp_at(file.path) == file.stamp
    )
    if first_names := list(islice(names, _NOTES_NAMED)):
        yield _(
            "Some notes are left out, such as {names}. To see why, run dbwapi knowledge list.",
            names=", ".join(first_names),
        )


def _faulty_answers(approved: ApprovedAnswers) -> Iterator[str]:
    """Yield a warning of a mistake in the approved answers."""
    if problem := approved.describe_problem():
        yield problem


def _faulty_tables(files: ServerFiles) -> Iterator[str]:
    """Yield a warning that names the admin's recipe tables that are left out or have warnings."""
    summary = files.summary
    names = [
        name for name, warnings in summary.tables.items() if warnings or summary.files.get(name)
    ]
    if names and not files.updater.is_running:  # The update may find them fixed.
        yield _(
            "Some recipe tables have a mistake, such as {name}. To see it, run dbwapi knowledge "
            "list.",
            name=names[0],
        )


def _embedding_problems(host: Host) -> Iterator[str]:
    """Yield a warning for each problem with the `embeddingModel` setting."""
    key_name, name = KNOWLEDGE.of(host.config.settings).embedding_names
    if model := host.config.embedding_model:
        health = host.ai.health
        if host.config.models and not host.config.chat_models:
            yield _(
                "Your only model is set as embeddingModel, so no model can answer questions. Add "
                "another model, or run dbwapi config reset knowledge.embeddingModel."
            )
        if problem := health.problem(model) or health.record(model).disabled_because:
            yield _(
                "Your notes are searched by words only, because the embedding model {model} "
                "cannot be used: {problem}.",
                model=model.id,
                problem=problem.rstrip("."),
            )
    elif name:
        yield _(
            "The setting embeddingModel uses the key name {name}, which is not set up. {hint}",
            name=key_name,
            hint=did_you_mean(key_name, host.config.providers, "keyname list"),
        )
