"""The kinds of alert."""

from enum import StrEnum


class AlertKind(StrEnum):
    """What an alert is about. The webhook gets this as `event`, so programs rely on the values."""

    MODELS_DOWN = "models_down"
    """A request has failed, and no model can answer. A rate limit counts only if it lasts five
    minutes."""
    ONLY_MODELS_DOWN = "only_models_down"
    """A persona or a rank may only use certain models, and none of them can answer."""
    MODELS_BACK = "models_back"
    """The models answer again. After three outages in half an hour, they must first work for five
    minutes."""
    KEY_FAILED = "key_failed"
    """A provider has rejected an API key."""
    KEY_OUT_OF_QUOTA = "key_out_of_quota"
    """A provider says that an API key has no quota or credit left."""
    MODEL_DISABLED = "model_disabled"
    """The bridge has disabled a model, for example because its provider no longer offers it."""
    BUDGET_LOW = "budget_low"
    """80% of a monthly budget is used, or 80% of the daily limit of a persona, a plugin, a gateway
    token or the datapacks."""
    BUDGET_SPENT = "budget_spent"
    """A monthly budget or one of those daily limits has no room for another question."""
    SERVER_CRASHED = "server_crashed"
    """The server crashed, or went away without logging a stop, while the bridge was running. A
    killed server or a blocked RCON port looks the same. A lost SFTP connection does not count."""
    TEST = "test"
    """An admin has run `webhook test`."""
