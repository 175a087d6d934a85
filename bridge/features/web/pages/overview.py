"""The Overview: whether the bridge works, what it costs, and who asks."""

from typing import Any

from bridge.common.i18n import N_, _
from bridge.features.web.charts import Series, bar_chart
from bridge.features.web.forms import Form
from bridge.features.web.page import Page
from bridge.features.web.visit import Visit
from bridge.text.spans import dollars

_PERIODS = (7, 30, 90)
_USUAL_PERIOD = 30
_SMALLEST_STEP_USD = 0.0001


async def view(visit: Visit) -> dict[str, Any]:
    """Return the figures for the period that the address names, and their charts."""
    days = visit.number("days", _USUAL_PERIOD)
    figures = await visit.read("ai overview {}", days if days in _PERIODS else _USUAL_PERIOD)
    if not figures:
        return {"figures": None}

    def daily(key: str) -> list[Any]:
        return [day[key] for day in figures["byDay"]]

    answers = [
        Series("model", _("From a model"), daily("modelAnswers")),
        Series("instant", _("Instant"), daily("instantAnswers")),
    ]
    cost = [Series("cost", _("Cost"), daily("usd"))]
    return {
        "figures": figures,
        "periods": _PERIODS,
        "question_chart": bar_chart(daily("day"), answers, "{:.0f}".format, least_step=1),
        "cost_chart": bar_chart(daily("day"), cost, dollars, least_step=_SMALLEST_STEP_USD),
    }


PAGE = Page("overview", "/", N_("Overview"), view)


@PAGE.action
async def pause(visit: Visit, form: Form) -> None:
    await visit.do("ai pause")
