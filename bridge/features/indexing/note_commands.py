"""The commands that list, show, save and remove notes."""

import asyncio

from bridge.commands.command import Effect, Group, Sender
from bridge.commands.paging import ListPage
from bridge.commands.parser.arguments import Integer
from bridge.commands.parser.reader import quote
from bridge.common.i18n import _
from bridge.host import Host
from bridge.knowledge.left_out import say_left_out
from bridge.knowledge.note_editing import EditableNote
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Reply, Span, faint, shorten, styled, value

NOTE_COMMANDS = Group(page=Integer(1), part=Integer(1))

_PAGE_SIZE = 50
_PAGE_SIZE_IN_GAME = 10
_LINES_SHOWN_IN_GAME = 15
_LENGTH_SHOWN_IN_GAME = 800


def _check_name(host: Host, _sender: Sender, name: str, *_rest: object) -> None:
    """Refuse a bad name before `confirm`. Having a guard also makes changes run one at a time."""
    EditableNote(host.paths.notes, name)


@NOTE_COMMANDS.command("knowledge note list [page]", "List your notes")
async def list_notes(host: Host, sender: Sender, number: int = 1) -> Reply:
    notes = host.shared(Knowledge).notes
    await notes.take_in_changes()
    not_notes = {name for name, file in notes.left_out.items() if not file.is_note}
    files = [(name, problem) for name, problem in notes.files().items() if name not in not_notes]
    size = _PAGE_SIZE_IN_GAME if sender.channel.is_through_log else _PAGE_SIZE
    page = ListPage(files, number, size)
    data = {
        "notes": [{"name": name, "problem": problem} for name, problem in page.rows],
        "folder": str(notes.folder),
        **page.data,
    }
    reply = Reply.say(
        "Files in {folder}: {number}", folder=notes.folder, number=len(files), data=data
    ).lines(
        [Span(say_left_out(name, problem), "red") if problem else value(name)]
        for name, problem in page.rows
    )
    return page.with_footer(reply, sender, "knowledge note list")


@NOTE_COMMANDS.command(
    "knowledge note show <name> [part]",
    "Show a note and its version code, which you need to replace the note",
)
async def show_note(host: Host, sender: Sender, name: str, part: int = 1) -> Reply:
    note = EditableNote(host.paths.notes, name)
    text, parts, version = await asyncio.to_thread(note.read, part)
    data = {"name": note.name, "text": text, "version": version, "part": part, "parts": parts}
    reply = Reply.say("{name}, version {version}:", name=note.name, version=version, data=data)
    shown = whole = text.rstrip()
    if sender.channel.is_through_log:
        shown = "\n".join(shorten(whole, _LENGTH_SHOWN_IN_GAME).split("\n")[:_LINES_SHOWN_IN_GAME])
    reply = reply.line(shown)
    if parts > 1:
        reply = reply.line(faint(_("Part {part} of {parts}", part=part, parts=parts)))
    if shown != whole:
        return reply.line(faint(_("To see the rest, run this command in a terminal.")))
    if part < parts:
        link = sender.link(f"knowledge note show {quote(note.name)} {part + 1}")
        return reply.line(styled("For more, send {command}", command=link))
    return reply


@NOTE_COMMANDS.command(
    "knowledge note save <name> <text> [version] [part]",
    "Create a note. To replace a note, add the version code that knowledge note show prints",
    Effect.RISKY,
    _check_name,
)
async def save_note(
    host: Host,
    _sender: Sender,
    name: str,
    text: str,
    version: str | None = None,
    part: int | None = None,
) -> Reply:
    note = EditableNote(host.paths.notes, name)
    new_version = await asyncio.to_thread(note.save, text, version, part)
    await host.shared(Knowledge).notes.update_index()
    data = {"name": note.name, "version": new_version}
    return Reply.say("Saved the note {name}.", name=note.name, data=data)


@NOTE_COMMANDS.command(
    "knowledge note remove <name> [version]", "Delete a note", Effect.RISKY, _check_name
)
async def remove_note(host: Host, _sender: Sender, name: str, version: str | None = None) -> Reply:
    note = EditableNote(host.paths.notes, name)
    await asyncio.to_thread(note.remove, version)
    await host.shared(Knowledge).notes.update_index()
    return Reply.say("Deleted the note {name}.", name=note.name, data={"name": note.name})
