"""What the steps of `dbwapi init` share: its options, the server, and the changes so far."""

from typing import NamedTuple

import click

from bridge.cli.prompts import confirm
from bridge.cli.server.inspection import Inspection
from bridge.cli.server.rcon_settings import RconSettings
from bridge.common import hints
from bridge.common.errors import ConfigError
from bridge.common.i18n import _, find_language, languages, sentence
from bridge.common.quoting import join_arguments
from bridge.config.keynames import ModelEntry, is_variable_name
from bridge.config.urls import check_url


class InitOptions(NamedTuple):
    """The command-line options of `init`. Giving one skips the matching prompt."""

    yes: bool = False
    url: str | None = None
    model: str | None = None
    key_env: str | None = None
    datapack: bool | None = None
    aliases: bool | None = None
    language: str | None = None
    script: bool | None = None
    remote: str | None = None
    ssh_key: str | None = None
    rcon_in_clear: bool = False

    def check(self) -> None:
        """Raise an error for an invalid option, before anything has been changed."""
        names_provider = self.url or self.model or self.key_env
        if self.yes and names_provider and not (self.url and self.model):
            raise click.UsageError(_("With --yes, a provider needs both --url and --model."))
        if (self.ssh_key or self.rcon_in_clear) and not self.remote:
            raise click.UsageError(
                _("--ssh-key and --rcon-in-clear can only be used with --remote.")
            )
        if self.language and not find_language(self.language):
            choices = ", ".join(languages())
            raise click.UsageError(
                sentence(_("{key} must be one of {choices}", key="--language", choices=choices))
            )
        if self.key_env and not is_variable_name(self.key_env):
            raise ConfigError(
                "--key-env takes the name of an environment variable, such as GROQ_API_KEY, and "
                "not the key itself. Leave out the $."
            )
        try:
            if self.url:
                check_url(self.url.strip(), "--url")
            if self.model:
                ModelEntry(self.model.strip())
        except ValueError as error:
            raise ConfigError("Nothing was changed: {problem}.", problem=error) from None


class InitContext:
    """The state of one run of `init`, which is passed to each step."""

    def __init__(self, server: Inspection, options: InitOptions) -> None:
        self.server = server
        self.options = options
        # Read every file now, so that a broken one is reported before anything has been typed.
        self.rcon = RconSettings(server.paths, server.folder)
        server.config.read_settings()
        server.config.read_key_names()
        self.restart_for: list[str] = []
        """The names of the changes that take effect only when the server restarts."""
        self.is_first_run = not server.config.models
        """A first run asks only for what a first answer needs."""
        self.slash_words: list[str] = []
        """The slash commands that our aliases or our script provide, without the slash."""
        self.has_new_prefix = False
        """True if the admin has changed the triggers' prefixes in this run."""

    def agrees(self, question: str, *, default: bool, given: bool | None = None) -> bool:
        """Ask a yes-or-no question, unless an option has `given` the answer or `--yes` is set."""
        if given is not None:
            return given
        return default if self.options.yes else confirm(question, default=default)

    def command_line(self, *words: str) -> str:
        """Return a `dbwapi` command as it must be typed in the admin's terminal."""
        return f"{hints.command()} {join_arguments(words)}"
