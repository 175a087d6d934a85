"""The command `knowledge list`, which shows the files that the assistant answers from."""

from collections.abc import Container

from bridge.commands.command import Group, Sender
from bridge.common.i18n import _
from bridge.host import Host
from bridge.knowledge.left_out import say_left_out
from bridge.knowledge.service import Knowledge
from bridge.minecraft.content.summary import Summary
from bridge.text.spans import Reply, Span, faint, shorten, styled

COMMANDS = Group()

_SHOWN_IN_GAME = 50
_TYPES_SHOWN_IN_GAME = 5


@COMMANDS.command(
    "knowledge list",
    "List the files that the assistant gets its facts from, and any that it cannot read",
)
async def list_sources(host: Host, sender: Sender) -> Reply:
    knowledge = host.shared(Knowledge)
    notes = knowledge.notes
    server = knowledge.files
    is_in_game = sender.channel.is_through_log
    await notes.update_index(until_done=not is_in_game)
    await server.catch_up(every_file=True, until_done=not is_in_game)
    answers_file = await _answers_file(knowledge)
    note_files = answers_file | notes.files()
    not_notes = {name for name, file in notes.left_out.items() if not file.is_note}
    tables = server.summary.tables
    server_files = server.summary.files | {name: server.summary.files.get(name) for name in tables}
    if server.problem:
        server_files[_("The server's files")] = server.problem
    data = _as_data(note_files, not_notes, {}) + _as_data(server_files, server_files, tables)
    reply = Reply.say(
        "Files in {folder}: {number}",
        folder=notes.folder,
        number=len(note_files),
        data=[file | {"isAnswers": file["name"] in answers_file} for file in data],
    ).lines(_file_lines(note_files, is_in_game=is_in_game))
    if any(problem is None for problem in notes.files().values()):
        reply = reply.line(faint(_how_notes_are_searched(host, knowledge)))
    if notes.is_indexing:
        reply = reply.line(
            faint(_("The bridge is still reading these files. Run this command again in a minute."))
        )
    reply = reply.line(styled("The server's own files: {number}", number=len(server_files)))
    reply = reply.lines(_file_lines(server_files, is_in_game=is_in_game))
    reply = reply.lines(_uninterpreted_lines(server.summary, is_in_game=is_in_game))
    if server.updater.is_running:
        reply = reply.line(
            faint(_("The bridge is still reading these files. Run this command again in a minute."))
        )
    for name, warnings in tables.items():
        for warning in warnings:
            reply = reply.warn(f"{name}: {warning}")
    if server.summary.recipes_withheld:
        reply = reply.warn(
            _(
                "Recipes left out because the modpack's scripts change them: {number}. If the "
                "server has KubeJS, run dbwapi script install, and then /reload in the game. The "
                "assistant will then know the changed recipes.",
                number=server.summary.recipes_withheld,
            )
        )
    if server.summary.unclear_scripts:
        reply = reply.warn(
            _(
                "The bridge cannot tell which recipes these scripts change: {names}. Answers will "
                "warn that some recipes may be different on this server.",
                names=shorten(", ".join(server.summary.unclear_scripts), 300),
            )
        )
    return reply


async def _answers_file(knowledge: Knowledge) -> dict[str, str | None]:
    """Return the name of the approved answers' file with its mistake, if there is such a file."""
    approved = knowledge.approved
    if not approved.has_file:
        return {}
    await approved.all()
    return {approved.path.name: approved.problem}


def _as_data(
    files: dict[str, str | None], not_notes: Container[str], tables: dict[str, list[str]]
) -> list[dict[str, object]]:
    """Return each file's name, problem and kind as JSON data, with a recipe table's warnings."""
    return [
        {
            "name": name,
            "problem": problem,
            "isNote": name not in not_notes,
            "isTable": name in tables,
            "warnings": tables.get(name, []),
        }
        for name, problem in files.items()
    ]


def _file_lines(files: dict[str, str | None], *, is_in_game: bool) -> list[list[Span]]:
    """Format a line for each file, those with a problem first. The game gets a shorter list."""
    left_out = [
        [Span(say_left_out(name, problem), "red")] for name, problem in files.items() if problem
    ]
    in_use = [[Span(name, "yellow")] for name, problem in files.items() if not problem]
    lines = left_out + in_use
    if is_in_game and len(lines) > _SHOWN_IN_GAME:
        return [
            *lines[:_SHOWN_IN_GAME],
            [faint(_("To see the rest, run this command in a terminal."))],
        ]
    return lines


def _uninterpreted_lines(summary: Summary, *, is_in_game: bool) -> list[list[Span]]:
    """Format a line for each type of recipe that no table explains, under a heading."""
    if not summary.uninterpreted:
        return []
    heading = _(
        "The bridge does not understand these types of recipe, so answers about them may be "
        "wrong. To add a recipe table for a type, see docs/reference/recipe-types.md."
    )
    lines = [heading]
    for recipes in summary.uninterpreted[: _TYPES_SHOWN_IN_GAME if is_in_game else None]:
        line = f"{recipes.type}: {recipes.count}"
        if recipes.key:
            line += " " + _(
                "(the recipe table does not explain {key}: check the spelling, or add it to "
                "inputs, outputs, notes or ignore)",
                key=recipes.key,
            )
        if not is_in_game:
            line += "\n  " + _("For example: {name}", name=recipes.example)
        lines.append(line)
    return [[faint(line)] for line in lines]


def _how_notes_are_searched(host: Host, knowledge: Knowledge) -> str:
    """Say whether the notes are sent whole, searched by words, or searched by meaning too."""
    if knowledge.notes.are_sent_whole:
        return _("Your notes are short, so the model gets all of them with each question.")
    model = host.config.embedding_model
    if not model:
        return _(
            "Your notes are searched by words. To search by meaning too, set "
            "knowledge.embeddingModel."
        )
    status = host.ai.health.status(model)
    if status.reason:
        return _(
            "For now, your notes are searched by words only, because {model} is not available: "
            "{reason}.",
            model=model.id,
            reason=status.reason.rstrip("."),
        )
    return _(
        "Your notes are searched by words, and by meaning with {model}. Pieces of text still to "
        "send to that model: {number}",
        model=model.id,
        number=knowledge.notes.texts_to_embed,
    )
