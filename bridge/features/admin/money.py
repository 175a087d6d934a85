"""Dollars, as commands show them."""

import math

from bridge.ai.prices import budget_of
from bridge.common.text import Span, bar, value
from bridge.config.keynames import Provider
from bridge.host import Host


def dollars(usd: float) -> str:
    """With two figures at least, since an answer costs a fraction of a cent."""
    places = min(8, max(2, 1 - math.floor(math.log10(usd)))) if usd else 2
    whole, _point, fraction = f"{usd:,.{places}f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def spent_of_budget(host: Host, provider: Provider) -> list[Span]:
    spent = host.ledger.used(budget_of(provider))
    if provider.budget is None:
        return [value(dollars(spent))]
    return [*bar(spent, provider.budget), value(f" {dollars(spent)}/{dollars(provider.budget)}")]
