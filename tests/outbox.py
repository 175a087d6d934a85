"""Looks at the file in which the bridge keeps the chat messages that it cannot deliver yet."""

from tests.harness import eventually


def outbox_path(server):
    return server.folder / ".aidbwapi" / "outbox.json"


def wait_until_kept(server, text):
    """Wait until a message with this text is on disk, and so would survive a kill.

    That the file exists is not enough. The welcome of a player who leaves at once is kept there
    too, and may be saved before their answer is.
    """
    eventually(lambda: text in outbox_path(server).read_text("utf-8"))
