"""The `webhook` commands, which set, test and remove the address that alerts are posted to."""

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
            "env: could send any of this machine's secrets to any address, so it is refused from "
            "the game and the server's console. Use dbwapi in a shell."
        )


@COMMANDS.command(
    "webhook set <url>",
    "Send alerts to Discord, or to any address that takes JSON",
    Effect.RISKY,
    _guard_url,
)
async def set_url(webhook: Webhook, sender: Sender, url: str) -> Reply:
    await webhook.host.config.edit_key_names(lambda _entries: None, webhook=clean_key(url))
    webhook.reset_failure()
    reply = Reply.say(
        "Alerts go to that webhook now. Try it: {link}", link=sender.link("webhook test")
    )
    return reply.warn(*webhook.warnings())


@COMMANDS.command("webhook test", "Send it a trial alert", Effect.RISKY)
async def send_test(webhook: Webhook, sender: Sender) -> Reply:
    if not webhook.host.config.webhook:
        return Reply.deny("There is no webhook yet. In a shell: dbwapi webhook set")
    if failure := await webhook.test(_("This is a test. The bridge's alerts will come here.")):
        return Reply.error(explain_failure(failure))
    return Reply.say("The webhook took it.")


@COMMANDS.command("webhook remove", "Stop sending alerts there", Effect.RISKY)
async def remove(webhook: Webhook, sender: Sender) -> Reply:
    await webhook.host.config.edit_key_names(lambda _entries: None, webhook="")
    webhook.reset_failure()
    return Reply.say("Alerts go only to online admins now.")
