"""Takes a shell's words to the `/dbwapi` tree, to be run or completed."""

import sys
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import click
from click.shell_completion import CompletionItem

from bridge.cli.options import Options, json_option, pass_options, shared_options
from bridge.common.errors import BridgeError
from bridge.common.i18n import _
from bridge.terminal.control_client import ask_daemon, wants_color

_BAD_SYNTAX = 2
_OWN_WORDS = ["init", "run", "doctor", "uninstall"]


def completions(ctx: click.Context, words: Sequence[str], begun: str) -> list[CompletionItem]:
    request = {"words": [*words, begun], "style": "complete"}
    try:
        found = _respond(ctx.ensure_object(Options), request)["output"].splitlines()
    except BridgeError:
        return []  # A message would land in the middle of the line being typed.
    return [CompletionItem(word) for word in found]


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.option("--help", "wants_help", is_flag=True)
@shared_options()
@json_option
@click.argument(
    "words",
    nargs=-1,
    type=click.UNPROCESSED,
    shell_complete=lambda ctx, _param, begun: completions(ctx, ctx.params["words"] or [], begun),
)
@pass_options
def send(options: Options, wants_help: bool, words: tuple[str, ...]) -> int:
    if wants_help or "-h" in words:
        typed = ["help", *(word for word in words if word != "-h")]
    else:
        typed = _with_key(list(words))
    style = "json" if options.json else "color" if wants_color() else "plain"
    if typed[:2] == ["ai", "diagnose"] and typed[2:] in ([], ["--yes"], ["-y"]):
        shown = _respond(options, {"words": typed[:2], "style": style})
        click.echo(shown["output"], err=bool(options.json and typed[2:]))
        if shown["status"] or not (typed[2:] or (not options.json and _agrees_to_send())):
            return int(shown["status"])
        typed = ["ai", "diagnose", "send"]
    response = _respond(options, {"words": typed, "style": style})
    click.echo(response["output"])
    if response["status"] == _BAD_SYNTAX and not options.json:
        # The tree does not know the program's own words, so it cannot say that one is misspelt.
        for nearest in get_close_matches(words[0].lower(), _OWN_WORDS, 1, 0.65):
            click.echo(_("Did you mean dbwapi {command}?", command=nearest))
    return int(response["status"])


def _agrees_to_send() -> bool:
    try:
        return click.confirm(_("Send it now?"), default=False, err=True)
    except click.Abort:  # There is nobody to ask.
        return False


def _with_key(words: list[str]) -> list[str]:
    """Ask for a key that was left out, so that it stays off the screen and out of the history."""
    is_webhook = words == ["webhook", "set"]
    is_needed = is_webhook or (words[:2] == ["keyname", "setkey"] and len(words) == 3)
    is_optional = words[:2] == ["keyname", "add"] and len(words) == 4
    if not (is_needed or is_optional):
        return words
    if sys.stdin.isatty():
        question = (
            _("API key (not shown; Enter for none)") if is_optional else _("API key (not shown)")
        )
        question = _("The webhook's address (not shown)") if is_webhook else question
        key = click.prompt(question, "", hide_input=True, show_default=False, err=True)
    else:
        key = sys.stdin.readline() if is_needed else ""
    return [*words, key.strip()] if key.strip() else words


def _respond(options: Options, request: dict[str, Any]) -> dict[str, Any]:
    if response := ask_daemon(options.paths, request):
        return response
    from bridge.one_shot import run_one_shot

    return run_one_shot(options.paths, options.overrides(), request)
