"""Defines `[datapacks]`: how many AI requests all datapacks together may send."""

from bridge.common.i18n import N_
from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section
from bridge.ledger.records import Account, Limit

CATEGORIES_SECTION = "datapack categories"
"""The section of the state that lists the categories that datapacks have registered."""

_DAILY_LIMIT_MESSAGE = N_(
    "Datapacks have used up their budget. Ask less often, or raise datapacks.dailyLimit."
)
_MINUTE_LIMIT_MESSAGE = N_(
    "Datapacks have used up their budget. Ask less often, or raise datapacks.minuteLimit."
)


class DatapackSettings(Strict, frozen=True):
    """The `[datapacks]` section of the settings file."""

    minute_limit: LimitValue = 20
    daily_limit: LimitValue = 500

    def limits(self) -> list[Limit]:
        """Return the daily and per-minute limits that all datapacks share."""
        account = Account("datapack:tries")
        return [
            Limit(account, self.daily_limit, _DAILY_LIMIT_MESSAGE),
            Limit(account, self.minute_limit, _MINUTE_LIMIT_MESSAGE, 60),
        ]


DATAPACKS = Section("datapacks", DatapackSettings, DatapackSettings())
