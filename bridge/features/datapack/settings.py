"""Defines `[datapacks]`: how many AI requests all datapacks together may send."""

from typing import Annotated

from bridge.common.i18n import N_
from bridge.config.about import About
from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section
from bridge.ledger.records import Account, Limit

CATEGORIES_SECTION = "datapack categories"
"""The section of the state that lists the categories that datapacks have registered."""

_DAILY_LIMIT_MESSAGE = N_(
    "Datapacks have reached their daily limit of AI requests. Ask less often, or raise the "
    "setting datapacks.dailyLimit."
)
_MINUTE_LIMIT_MESSAGE = N_(
    "Datapacks have sent too many AI requests in one minute. Ask less often, or raise the setting "
    "datapacks.minuteLimit."
)


class DatapackSettings(Strict, frozen=True):
    """The `[datapacks]` section of the settings file."""

    minute_limit: Annotated[
        LimitValue,
        About(
            N_(
                "How many AI requests all datapacks together may send in a minute. -1 means no "
                "limit."
            )
        ),
    ] = 20
    daily_limit: Annotated[
        LimitValue,
        About(
            N_(
                "How many AI requests all datapacks together may send in a day. A request that "
                "fails because of an outage does not count. -1 means no limit."
            )
        ),
    ] = 500

    def limits(self) -> list[Limit]:
        """Return the daily and per-minute limits that all datapacks share."""
        account = Account("datapack:tries")
        return [
            Limit(account, self.daily_limit, _DAILY_LIMIT_MESSAGE),
            Limit(account, self.minute_limit, _MINUTE_LIMIT_MESSAGE, 60),
        ]


DATAPACKS = Section(
    "datapacks",
    DatapackSettings,
    DatapackSettings(),
    about=About(N_("The limits on AI requests from datapacks.")),
)
