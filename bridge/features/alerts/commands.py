"""The `webhook` commands, which set, test and remove the URL that alerts are posted to."""

from bridge.commands.command import Effect, Group, Sender, Sensitive
from bridge.common.errors import BridgeError
from bridge.common.i18n import _
from bridge.common.secrets import MASK
from bridge.config.keynames import clean_key, key_variable
from bridge.config.urls import check_webhook
from bridge.features.alerts.webhook import Webhook, explain_failure
from bridge.text.spans import Reply

COMMANDS = Group(url=Sensitive(show=lambda url: MASK if key_variable(url) is None else url))


def _guard_url(webhook: Webhook, sender: Sender, url: str) -> None:
    """Refuse an invalid URL, and refuse `env:NAME` if the command came through the log."""
    if key_variable(url) is None:
        check_webhook(clean_key(url))
    elif sender.channel.is_through_log:
        raise BridgeError(
            "You cannot use env: from the game or the server console, because it could send this "
            "computer's secrets to any URL. Type the command in a terminal instead."
        )


@COMMANDS.command(
    "webhook set <url>",
    "Send alerts to a webhook URL, such as a Discord channel's",
    Effect.RISKY,
    _guard_url,
)
async def set_url(webhook: Webhook, sender: Sender, url: str) -> Reply:
    await webhook.host.config.edit_key_names(lambda _entries: None, webhook=clean_key(url))
    webhook.reset_failure()
    reply = Reply.say(
        "Alerts will now be sent to that webhook. To test it: {link}",
        link=sender.link("webhook test"),
    )
    return reply.warn(*webhook.warnings())


@COMMANDS.command("webhook test", "Send a test alert to the webhook", Effect.RISKY)
async def send_test(webhook: Webhook, sender: Sender) -> Reply:
    if not webhook.host.config.webhook:
        return Reply.deny(
            "There is no webhook yet. To add one, type this in a terminal: dbwapi webhook set"
        )
    if failure := await webhook.test(_("This is a test. The bridge's alerts will come here.")):
        return Reply.error(explain_failure(failure))
    return Reply.say("The webhook accepted the test alert. Look for it in your channel.")


@COMMANDS.command("webhook remove", "Stop sending alerts to the webhook", Effect.RISKY)
async def remove(webhook: Webhook, sender: Sender) -> Reply:
    await webhook.host.config.edit_key_names(lambda _entries: None, webhook="")
    webhook.reset_failure()
    return Reply.say("Removed the webhook. Admins who are in the game still get alerts.")
