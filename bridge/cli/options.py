"""The options that every command takes, before its words or after them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from bridge.common.errors import ConfigError
from bridge.common.paths import Paths

if TYPE_CHECKING:
    from bridge.minecraft.properties import Overrides

F = TypeVar("F", bound=Callable[..., Any])

_FOLDER = click.Path(file_okay=False, readable=False, path_type=Path)
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
_SHARED: list[tuple[str, str, Any, str]] = [
    ("server", "DIR", _FOLDER, "The server's folder, if not this one."),
    ("rcon-host", "HOST", str, "Where RCON is, if not where server.properties says."),
    ("rcon-port", "PORT", click.IntRange(1, 65_535), "RCON's port, likewise."),
    ("rcon-password", "TEXT", str, "RCON's password, likewise. Others here can see options."),
    ("rcon-password-file", "FILE", _FILE, "A file that holds it, and outranks --rcon-password."),
    ("log", "FILE", _FILE, "The server's log, if not logs/latest.log."),
]


class Options:
    server = Path()
    rcon_host: str | None = None
    rcon_port: int | None = None
    rcon_password: str | None = None
    rcon_password_file: Path | None = None
    log: Path | None = None
    json = False

    @property
    def paths(self) -> Paths:
        return Paths(self.server.absolute(), self.log and self.log.absolute())

    def overrides(self) -> "Overrides":
        from bridge.common.secrets import Secret
        from bridge.minecraft.properties import Overrides

        file = self.rcon_password_file
        password = _read_password(file) if file else self.rcon_password
        host = self.rcon_host and self.rcon_host.strip()
        return Overrides(host, self.rcon_port, Secret(password) if password else None)


pass_options = click.make_pass_decorator(Options, ensure=True)


def shared_options(*, from_environment: bool = False) -> Callable[[F], F]:
    """Only the outermost command reads the environment, or that would outrank what was typed."""

    def add(command: F) -> F:
        for name, metavar, kind, summary in reversed(_SHARED):
            command = click.option(
                f"--{name}",
                type=kind,
                metavar=metavar,
                help=summary,
                envvar=f"DBWAPI_{name.upper().replace('-', '_')}" if from_environment else None,
                show_envvar=from_environment,
                expose_value=False,
                callback=_remember,
            )(command)
        return command

    return add


def _remember(ctx: click.Context, option: click.Parameter, given: object) -> None:
    options = ctx.ensure_object(Options)
    if given and option.name:
        setattr(options, option.name, given)


def _read_password(path: Path) -> str:
    from bridge.config.decoding import read_bytes

    if password := (read_bytes(path) or b"").decode("utf-8-sig", "replace").strip():
        return password
    raise ConfigError(
        "{path} is missing or empty. Put RCON's password in it, and nothing else.", path=path
    )


json_option = click.option(
    "--json", is_flag=True, help="Answer in JSON.", expose_value=False, callback=_remember
)
