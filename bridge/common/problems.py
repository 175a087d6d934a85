"""The one-word names of what can be wrong with a bridge."""

from enum import StrEnum


class Problem(StrEnum):
    """A problem that makes `status` and `/healthz` fail. Monitors rely on these names."""

    BRIDGE = "bridge"
    """The bridge is not running."""
    RCON = "rcon"
    """The bridge cannot reach the server over RCON."""
    REPLIES = "replies"
    """The bridge did not understand the server's reply to a command, or could not identify every
    player who is online."""
    LOG = "log"
    """The bridge cannot read the server's log. The file is missing, its lines have an unknown
    header, or the SFTP connection is down."""
    CHAT = "chat"
    """Players seem to be chatting, but the bridge does not know the chat format."""
    DISK = "disk"
    """The disk is full. Questions are still answered."""
    STATE = "state"
    """The bridge cannot record spending, so it does not ask any model that has a budget."""
    PAUSED = "paused"
    """An admin has run `ai pause`."""
    MODELS = "models"
    """No model can answer, so players get only instant and approved answers. Either no model is set
    up, or each one is disabled, is out of budget, is at a limit for longer than a question waits,
    has not answered since an outage, or has rejected three requests in a row from two or more
    askers."""
    ASSISTANT = "assistant"
    """Every persona has reached the server's daily limit, or may only use models that cannot
    answer."""
    SOME = "some"
    """Some personas or ranks have reached the server's daily limit, or may only use models that
    cannot answer."""
