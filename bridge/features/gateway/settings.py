"""`[gateway]`: where it listens, and how many AI requests each token may send."""

from typing import Annotated

from msgspec import Meta

from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section
from bridge.ledger.records import Account, Limit

_DAY = "This token has used up its day. Ask less often, or raise gateway.dailyLimit."
_MINUTE = "This token asks too fast. Ask less often, or raise gateway.minuteLimit."


class GatewaySettings(Strict, frozen=True):
    enabled: bool = False
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65_535)] = 8765
    minute_limit: LimitValue = 300
    daily_limit: LimitValue = 2000

    def limits(self, client: str) -> list[Limit]:
        own = Account(f"token:{client}")
        return [Limit(own, self.daily_limit, _DAY), Limit(own, self.minute_limit, _MINUTE, 60)]


GATEWAY = Section("gateway", GatewaySettings, GatewaySettings())
