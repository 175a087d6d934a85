"""The Questions page: the log, players' reports, and the topics that nothing covers."""

from typing import Any

from bridge.common.i18n import N_
from bridge.features.web.forms import Form
from bridge.features.web.page import Page
from bridge.features.web.visit import Visit


async def view(visit: Visit) -> dict[str, Any]:
    """Return the one list that the address names."""
    tab = visit.query.get("tab", "")
    number = visit.number("page")
    player = visit.query.get("player", "").strip()
    values: dict[str, Any] = {
        "tab": tab if tab in ("reports", "unanswered", "muted") else "log",
        "number": number,
        "player": player,
    }
    if tab == "reports":
        values["reports"] = await visit.read("ai reports {}", number)
    elif tab == "unanswered":
        values["topics"] = await visit.read("ai unanswered") or []
    elif tab == "muted":
        values["muted"] = (await visit.read("status") or {}).get("muted", [])
    else:
        if player:
            entries = await visit.read("ai log {} {}", player, number) or []
        else:
            entries = await visit.read("ai log page {}", number) or []
        values |= {"entries": entries[::-1], "has_next": entries and not entries[0]["isOldest"]}
    return values


PAGE = Page("questions", "/questions", N_("Questions"), view)


@PAGE.action
async def dismiss(visit: Visit, form: Form) -> None:
    await visit.do("ai reports dismiss {}", form["report"])
