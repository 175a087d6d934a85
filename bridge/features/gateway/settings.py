"""Defines `[gateway]`: where the gateway listens, and each token's limits on AI requests."""

from typing import Annotated

from msgspec import Meta

from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section
from bridge.ledger.records import Account, Limit

_DAILY_LIMIT_MESSAGE = (
    "This token has used up its day. Ask less often, or raise gateway.dailyLimit."
)
_MINUTE_LIMIT_MESSAGE = "This token asks too fast. Ask less often, or raise gateway.minuteLimit."


class GatewaySettings(Strict, frozen=True):
    """The `[gateway]` section of the settings file."""

    enabled: bool = False
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65_535)] = 8765
    minute_limit: LimitValue = 300
    daily_limit: LimitValue = 2000

    def limits(self, client: str) -> list[Limit]:
        """Return the daily and per-minute limits of the token with this name."""
        account = Account(f"token:{client}")
        return [
            Limit(account, self.daily_limit, _DAILY_LIMIT_MESSAGE),
            Limit(account, self.minute_limit, _MINUTE_LIMIT_MESSAGE, 60),
        ]


GATEWAY = Section("gateway", GatewaySettings, GatewaySettings())
