"""`[datapacks]`: how many AI requests all datapacks together may send."""

from bridge.common.i18n import N_
from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section
from bridge.ledger.records import Account, Limit

CATEGORIES = "datapack categories"
_DAY = N_("Datapacks have used up their budget. Ask less often, or raise datapacks.dailyLimit.")
_MINUTE = N_("Datapacks have used up their budget. Ask less often, or raise datapacks.minuteLimit.")


class DatapackSettings(Strict, frozen=True):
    minute_limit: LimitValue = 20
    daily_limit: LimitValue = 500

    def limits(self) -> list[Limit]:
        tries = Account("datapack:tries")
        return [Limit(tries, self.daily_limit, _DAY), Limit(tries, self.minute_limit, _MINUTE, 60)]


DATAPACKS = Section("datapacks", DatapackSettings, DatapackSettings())
