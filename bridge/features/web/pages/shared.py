"""What every page has: the menu's figures, and the buttons that can be in any reply."""

from typing import Any

from bridge.features.web.forms import Form
from bridge.features.web.page import Action, address
from bridge.features.web.visit import Visit


async def shared_view(visit: Visit) -> dict[str, Any]:
    """Return the values that the template of any page may use."""
    return {"waiting": await visit.read("ai reports count") or {"total": 0, "isOn": True}}


async def test(visit: Visit, form: Form) -> None:
    if form["name"]:
        await visit.do("ai test {}", form["name"])
    else:
        await visit.do("ai test")


async def choose_models(visit: Visit, form: Form) -> str:
    return address("/models", choose=form["name"].removesuffix("."))


async def edit_model(visit: Visit, form: Form) -> str:
    return address("/models", model=form["name"])


async def resume(visit: Visit, form: Form) -> None:
    await visit.do("ai resume")


async def reload(visit: Visit, form: Form) -> None:
    await visit.do("reload")


async def mute(visit: Visit, form: Form) -> None:
    await visit.do("ai mute {} {}", form["name"], form["time"])


async def unmute(visit: Visit, form: Form) -> None:
    await visit.do("ai unmute {}", form["name"])


async def teach(visit: Visit, form: Form) -> None:
    await visit.do("ai teach {} {}", form["question"], form["answer"])


SHARED_ACTIONS: dict[str, Action] = {
    action.__name__: action
    for action in (test, choose_models, edit_model, resume, reload, mute, unmute, teach)
}
