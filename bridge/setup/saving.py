"""Saves one of the server's own files."""

from pathlib import Path

from bridge.common.errors import ConfigError
from bridge.common.files import cause, write_whole


def save(path: Path, data: bytes) -> None:
    try:
        write_whole(path, data)
    except OSError as error:
        raise ConfigError(
            f"{path} is as it was, since it cannot be written: {cause(error)}. Run this as the "
            "account that owns the server's folder."
        ) from None
