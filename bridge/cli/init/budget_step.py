"""The step of `dbwapi init` that offers a monthly budget."""

import json
from typing import Any

import click

from bridge.cli.prompts import ask, done, say, warn
from bridge.cli.server.inspection import Inspection
from bridge.common.errors import BridgeError
from bridge.common.i18n import _
from bridge.config.keynames import read_dollars
from bridge.minecraft.properties import Overrides
from bridge.one_shot import run_one_shot


def offer_budget(server: Inspection, key_name: str, model_id: str) -> None:
    """Ask for a monthly budget for a key name, and set it if one is given."""
    usd = _ask_dollars(
        _("Monthly budget for this provider, in US dollars (press Enter for no limit)"), ""
    )
    if usd and _run_and_show(server, "keyname", "budget", key_name, usd):
        try:
            ensure_price(server, model_id)
        except click.Abort:  # A budget with no price would leave the model out of use.
            _run_and_show(server, "keyname", "budget", key_name, "-1")
            raise


def ensure_price(server: Inspection, model_id: str) -> None:
    """Ask for the model's price if it is not known, since a budget needs a price."""
    info = _run_command(server, "model", "info", model_id)["data"] or {}
    if not info.get("price"):
        say(
            "A budget needs the model's prices. Find them on the provider's website, in dollars "
            "per million tokens."
        )
        prices = [_ask_dollars(side, None) for side in (_("Price of input"), _("Price of output"))]
        _run_and_show(server, "model", "price", model_id, *prices)


def _run_and_show(server: Inspection, *words: str) -> bool:
    """Run a `dbwapi` command, print its reply's first line, and return whether it worked."""
    reply = _run_command(server, *words)
    first_line = reply["message"].partition("\n")[0]
    if reply["ok"]:
        done(first_line)
    else:
        warn(first_line)
    return bool(reply["ok"])


def _run_command(server: Inspection, *words: str) -> Any:
    """Run a `dbwapi` command, and return its reply as `--json` gives it."""
    response = run_one_shot(server.paths, Overrides(), {"words": [*words], "style": "json"})
    return json.loads(response["output"])


def _ask_dollars(question: str, default: str | None) -> str:
    """Ask until the answer is an amount in dollars or the default, and return it as typed."""
    while True:
        typed = ask(question, default)
        try:
            if typed != default:
                read_dollars(typed)
            return typed
        except BridgeError as error:
            warn(str(error))
