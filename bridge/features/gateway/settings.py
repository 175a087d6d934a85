"""Defines `[gateway]`: where the gateway listens, and each token's limits on AI requests."""

from typing import Annotated

from msgspec import Meta

from bridge.common.i18n import N_
from bridge.config.about import About
from bridge.config.decoding import LimitValue, Strict
from bridge.config.settings import Section
from bridge.ledger.records import Account, Limit

_DAILY_LIMIT_MESSAGE = (
    "This gateway token has reached its daily limit. Send fewer requests, or raise the setting "
    "gateway.dailyLimit."
)
_MINUTE_LIMIT_MESSAGE = (
    "This gateway token has sent too many requests in one minute. Send them more slowly, or raise "
    "the setting gateway.minuteLimit."
)


class GatewaySettings(Strict, frozen=True):
    """The `[gateway]` section of the settings file."""

    enabled: Annotated[
        bool,
        About(
            N_(
                "Turn the gateway on. Each client also needs a gateway token, which dbwapi "
                "gateway add creates."
            ),
            is_shell_only=True,
        ),
    ] = False
    host: Annotated[
        str,
        Meta(min_length=1),
        About(
            N_(
                "The IP address that the gateway listens on. With 127.0.0.1, only programs on "
                "this computer can connect. The gateway does not encrypt its traffic."
            ),
            is_shell_only=True,
        ),
    ] = "127.0.0.1"
    port: Annotated[
        int,
        Meta(ge=1, le=65_535),
        About(N_("The port that the gateway listens on."), is_shell_only=True),
    ] = 8765
    minute_limit: Annotated[
        LimitValue,
        About(
            N_(
                "How many AI requests may be sent with each gateway token in a minute. -1 means "
                "no limit."
            )
        ),
    ] = 300
    daily_limit: Annotated[
        LimitValue,
        About(
            N_(
                "How many AI requests may be sent with each gateway token in a day. -1 means no "
                "limit."
            )
        ),
    ] = 2000

    def limits(self, client: str) -> list[Limit]:
        """Return the daily and per-minute limits of the token with this name."""
        account = Account(f"token:{client}")
        return [
            Limit(account, self.daily_limit, _DAILY_LIMIT_MESSAGE),
            Limit(account, self.minute_limit, _MINUTE_LIMIT_MESSAGE, 60),
        ]


GATEWAY = Section(
    "gateway",
    GatewaySettings,
    GatewaySettings(),
    about=About(N_("The gateway lets mods and other servers use this bridge's models.")),
)
