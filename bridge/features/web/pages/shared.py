"""The buttons that can be on any page, or in any reply."""

from bridge.features.web.forms import Form
from bridge.features.web.page import Action, address
from bridge.features.web.visit import Visit


async def test(visit: Visit, form: Form) -> None:
    if form["name"]:
        await visit.do("ai test {}", form["name"])
    else:
        await visit.do("ai test")


async def choose_models(visit: Visit, form: Form) -> str:
    return address("/models", choose=form["name"].removesuffix("."))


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
    action.__name__: action for action in (test, choose_models, resume, reload, mute, unmute, teach)
}
