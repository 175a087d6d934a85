"""Formats a key name's spending for the commands that show it."""

from bridge.ai.billing.prices import budget_of
from bridge.config.keynames import Provider
from bridge.host import Host
from bridge.text.spans import Span, bar, dollars, value


def spent_of_budget(host: Host, provider: Provider) -> list[Span]:
    """Format this month's spending, with a progress bar if the provider has a budget."""
    spent = host.ledger.used(budget_of(provider))
    if provider.budget is None:
        return [value(dollars(spent))]
    return [*bar(spent, provider.budget), value(f" {dollars(spent)}/{dollars(provider.budget)}")]
