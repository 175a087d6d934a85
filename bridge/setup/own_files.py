"""Reads the bridge's two files without writing a missing one or changing a mode."""

import re

from bridge.common.paths import Paths
from bridge.config.decoding import decode, read_bytes
from bridge.config.keynames import KeyEntry, KeyNames
from bridge.config.settings import Settings


def read_settings(paths: Paths) -> Settings:
    data = read_bytes(paths.settings)
    return Settings() if data is None else decode(paths.settings, data, Settings)


def read_key_names(paths: Paths) -> dict[str, KeyEntry]:
    data = read_bytes(paths.key_names)
    return {} if data is None else decode(paths.key_names, data, KeyNames).key_names


def is_variable_name(text: str) -> bool:
    """Some keys are valid names too, but those are long and of mixed case."""
    return bool(re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,23}", text))
