"""`dbwapi knowledge list`"""

from bridge.commands.command import Group, Sender
from bridge.common.i18n import _
from bridge.host import Host
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Reply, Span, faint, styled

COMMANDS = Group()

_SHOWN_IN_GAME = 50


@COMMANDS.command("knowledge list", "List what the assistant answers from, and what it cannot use")
async def list_sources(host: Host, sender: Sender) -> Reply:
    knowledge, is_in_game = host.shared(Knowledge), sender.channel.is_through_log
    notes, server = knowledge.notes, knowledge.files
    await notes.search("")  # Brings the index up to date.
    await server.upkeep.catch_up(wholly=not is_in_game)
    own = server.summary.files | (
        {_("The server's files"): server.problem} if server.problem else {}
    )
    reply = Reply.say(
        "Files in {folder}: {number}",
        folder=notes.folder,
        number=len(notes.files()),
        data=[
            {"name": name, "problem": problem, "isNote": files is not own}
            for files in (notes.files(), own)
            for name, problem in files.items()
        ],
    ).lines(_lines(notes.files(), is_in_game=is_in_game))
    if notes.files():
        reply = reply.line(faint(_how_notes_are_searched(host, knowledge)))
    reply = reply.line(styled("The server's own files: {number}", number=len(own)))
    reply = reply.lines(_lines(own, is_in_game=is_in_game))
    if server.upkeep.is_running:
        reply = reply.line(faint(_("They are still being read.")))
    if server.summary.may_be_scripted:
        reply = reply.warn(
            _(
                "Scripts change recipes here, so answers about them carry a warning. With KubeJS, "
                "/kubejs export debug mends that. It reloads the server's data."
            )
        )
    return reply


def _lines(files: dict[str, str | None], *, is_in_game: bool) -> list[list[Span]]:
    lines = [
        [Span(_("{name} is left out: {problem}.", name=name, problem=problem), "red")]
        if problem
        else [Span(name, "yellow")]
        for name, problem in sorted(files.items(), key=lambda file: not file[1])
    ]
    if is_in_game and len(lines) > _SHOWN_IN_GAME:
        return [*lines[:_SHOWN_IN_GAME], [faint(_("The rest show in a shell."))]]
    return lines


def _how_notes_are_searched(host: Host, knowledge: Knowledge) -> str:
    if knowledge.notes.are_sent_whole:
        return _("They are short, so they go whole with each question.")
    if not (model := host.config.embedding_model):
        return _("They are searched by words. Set embeddingModel to search by meaning too.")
    if (status := host.ai.health.status(model)).reason:
        return _(
            "They are searched by words alone for now. {model}: {reason}.",
            model=model.id,
            reason=status.reason.rstrip("."),
        )
    return _(
        "They are searched by words, and by meaning with {model}. Pieces still to embed: {number}",
        model=model.id,
        number=knowledge.notes.texts_to_embed,
    )
