"""Passes a shell's words to the `/dbwapi` command tree, to be run or completed."""

import re
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import click
from click.shell_completion import CompletionItem

from bridge.cli.options import Options, json_option, pass_options, shared_options
from bridge.common import hints
from bridge.common.errors import BridgeError
from bridge.common.i18n import _
from bridge.terminal.control_client import ask_daemon, wants_color

_BAD_SYNTAX = 2
_OWN_WORDS = ["init", "run", "doctor", "uninstall"]
_IS_WINDOWS = sys.platform == "win32"


def completions(
    ctx: click.Context, words: Sequence[str], partial_word: str
) -> list[CompletionItem]:
    """Return the shell's Tab completions for a `/dbwapi` command."""
    request = {"words": [*words, partial_word], "style": "complete"}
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
    shell_complete=lambda ctx, _param, partial_word: completions(
        ctx, ctx.params["words"] or [], partial_word
    ),
)
@pass_options
def send(options: Options, wants_help: bool, words: tuple[str, ...]) -> int:
    """Run a `/dbwapi` command, print its reply, and return its exit status."""
    words = tuple(map(_without_bash_quotes, words))
    if wants_help or "-h" in words:
        typed = ["help", *(word for word in words if word != "-h")]
    else:
        typed = _with_prompted_key(list(words))
    style = _output_style(options)
    if typed[:2] == ["ai", "diagnose"] and typed[2:] in ([], ["--yes"], ["-y"]):
        # Show what would be sent to the model, and send it only if the admin agrees.
        has_yes = bool(typed[2:])
        preview = _respond(options, {"words": typed[:2], "style": style})
        click.echo(preview["output"], err=options.json and has_yes)
        if preview["status"]:
            return int(preview["status"])
        if not has_yes and (options.json or not _agrees_to_send()):
            return 0
        typed = ["ai", "diagnose", "send"]
    response = _respond(options, {"words": typed, "style": style})
    click.echo(response["output"])
    if response["status"] == _BAD_SYNTAX and not options.json:
        # The tree does not know the program's own words, so it cannot say that one is misspelt.
        for nearest in get_close_matches(words[0].lower(), _OWN_WORDS, 1, 0.65):
            hint = _("Did you mean dbwapi {command}?", command=nearest)
            click.echo(hints.rewrite_all(hint, hints.command()))
    return int(response["status"])


def _without_bash_quotes(word: str) -> str:
    """Return `!sage` for `'!sage'` on Windows, and any other word as it is.

    The manual writes a prefix in single quotes, as bash needs. Windows' cmd does not remove them.
    """
    return re.sub(r"^'(![^\s']+)'$", r"\1", word) if _IS_WINDOWS else word


def _output_style(options: Options) -> str:
    """Return the style to ask the daemon for: `json`, `color` or `plain`."""
    if options.json:
        return "json"
    return "color" if wants_color() else "plain"


def _agrees_to_send() -> bool:
    """Ask whether to send the diagnosis to the model. The default is no."""
    try:
        return click.confirm(_("Send this to the model now?"), default=False, err=True)
    except click.Abort:  # There is nobody to ask.
        return False


def _with_prompted_key(words: list[str]) -> list[str]:
    """Ask for a key that was left out, so that it stays off the screen and out of the history."""
    is_webhook = words == ["webhook", "set"]
    is_needed = is_webhook or (words[:2] == ["keyname", "setkey"] and len(words) == 3)
    is_optional = words[:2] == ["keyname", "add"] and len(words) == 4
    if not (is_needed or is_optional):
        return words
    if sys.stdin.isatty():
        if is_webhook:
            question = _("Webhook URL (hidden as you type)")
        elif is_optional:
            question = _("API key (hidden as you type; press Enter if there is none)")
        else:
            question = _("API key (hidden as you type)")
        key = click.prompt(question, "", hide_input=True, show_default=False, err=True)
    else:
        key = sys.stdin.readline() if is_needed else ""
    return [*words, key.strip()] if key.strip() else words


def _respond(options: Options, request: dict[str, Any]) -> dict[str, Any]:
    """Get the response from the running daemon, or else by opening the folder in this process."""
    if response := ask_daemon(options.paths, request):
        return response
    from bridge.one_shot import run_one_shot

    return run_one_shot(options.paths, options.overrides(), request)
