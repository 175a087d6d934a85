"""A key name's spending, as commands show it."""

from bridge.ai.billing.prices import budget_of
from bridge.config.keynames import Provider
from bridge.host import Host
from bridge.text.spans import Span, bar, dollars, value


def spent_of_budget(host: Host, provider: Provider) -> list[Span]:
    spent = host.ledger.used(budget_of(provider))
    if provider.budget is None:
        return [value(dollars(spent))]
    return [*bar(spent, provider.budget), value(f" {dollars(spent)}/{dollars(provider.budget)}")]
