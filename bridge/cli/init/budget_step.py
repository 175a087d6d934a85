"""The part of `dbwapi init` that offers a monthly budget."""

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


def offer(server: Inspection, key_name: str, model_id: str) -> None:
    usd = _ask_dollars(_("The most that it may cost a month, in dollars (Enter for no limit)"), "")
    if usd and _change(server, "keyname", "budget", key_name, usd):
        try:
            see_to_price(server, model_id)
        except click.Abort:  # Half of the step would leave the model out of use.
            _change(server, "keyname", "budget", key_name, "-1")
            raise


def see_to_price(server: Inspection, model_id: str) -> None:
    """A budget can be kept only over a model whose price is known."""
    if not (_run(server, "model", "info", model_id)["data"] or {}).get("price"):
        say("Copy its price from the provider, in dollars for a million tokens.")
        prices = [_ask_dollars(side, None) for side in (_("Input"), _("Output"))]
        _change(server, "model", "price", model_id, *prices)


def _change(server: Inspection, *words: str) -> bool:
    reply = _run(server, *words)
    (done if reply["ok"] else warn)(reply["message"].partition("\n")[0])
    return bool(reply["ok"])


def _run(server: Inspection, *words: str) -> Any:
    response = run_one_shot(server.paths, Overrides(), {"words": [*words], "style": "json"})
    return json.loads(response["output"])


def _ask_dollars(question: str, default: str | None) -> str:
    while True:
        try:
            if (typed := ask(question, default)) != default:
                read_dollars(typed)
            return typed
        except BridgeError as error:
            warn(str(error))
