"""The Knowledge page: approved answers, notes, the other sources, and a trial of a question."""

from typing import Any

from bridge.common.i18n import N_
from bridge.features.web.forms import Form
from bridge.features.web.page import Page, address
from bridge.features.web.visit import Visit
from bridge.text.spans import Reply

_SOURCES_ON_A_PAGE = 50


async def view(visit: Visit) -> dict[str, Any]:
    """Return the one list that the address names, or the note that is being edited."""
    tab = visit.query.get("tab", "")
    number = visit.number("page")
    values: dict[str, Any] = {"number": number}
    if tab == "answers":
        return values | {"tab": tab, "answers": await visit.read("ai answers {}", number)}
    if tab == "sources":
        sources = await visit.read("knowledge list") or []
        sources.sort(key=lambda source: not (source["problem"] or source["warnings"]))
        end = number * _SOURCES_ON_A_PAGE
        shown = sources[end - _SOURCES_ON_A_PAGE : end]
        return values | {"tab": tab, "sources": shown, "has_next": len(sources) > end}
    note = None
    if name := visit.query.get("note"):
        note = await visit.read("knowledge note show {} {}", name, visit.number("part"))
    notes = await visit.read("knowledge note list {}", number)
    return values | {"tab": "notes", "notes": notes, "note": note}


PAGE = Page("knowledge", "/knowledge", N_("Knowledge"), view)


@PAGE.action
async def preview(visit: Visit, form: Form) -> None:
    """Try a question. It is posted, to keep it out of the browser's history."""
    visit.outcome.result = await visit.read("knowledge preview {}", form["question"])
    visit.outcome.form = form


@PAGE.action
async def unteach(visit: Visit, form: Form) -> None:
    await visit.do("ai unteach {}", form["question"])


@PAGE.action
async def create_note(visit: Visit, form: Form) -> str | None:
    name = form["name"]
    reply = await visit.run("knowledge note save {} {}", name, form.as_typed("text"))
    if reply.status and not (await visit.run("knowledge note show {}", name)).status:
        # The command asks for the note's version, for which this form has no field.
        reply = Reply.deny("That note exists already. Open it from the list, or use another name.")
    visit.outcome.replies.append(reply)
    return visit.on_success(PAGE.path)


@PAGE.action
async def save_note(visit: Visit, form: Form) -> str | None:
    name, text = form["name"], form.as_typed("text")
    await visit.do("knowledge note save {} {} {} {}", name, text, form["version"], form["part"])
    return visit.on_success(address(PAGE.path, note=name, part=form["part"]))


@PAGE.action
async def remove_note(visit: Visit, form: Form) -> str | None:
    await visit.do("knowledge note remove {} {}", form["name"], form["version"])
    return visit.on_success(PAGE.path)
