"""Reads the YAML files of Bukkit and its plugins."""

from pathlib import Path
from typing import Any

from bridge.common.errors import ConfigError
from bridge.common.i18n import N_
from bridge.common.paths import path_to_show
from bridge.config.decoding import read_bytes

_NOT_YAML = N_(
    "Cannot load {path}: it is not YAML in the UTF-8 encoding. Open it in a text editor, check its "
    "content, and save it as UTF-8."
)
_MISTAKE_AT_LINE = N_(
    "Cannot load {path}: there is a YAML mistake at line {line}. Fix that line. A common mistake "
    "is a tab in place of spaces."
)


def load_yaml(path: Path, errors: str = "strict") -> tuple[str, dict[Any, Any]]:
    """Return a YAML file's text and its parsed content. A missing file counts as empty."""
    import yaml  # Slow to import, and most servers have no such file.

    try:
        text = (read_bytes(path) or b"").decode(errors=errors)
        loaded = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        if mark := getattr(error, "problem_mark", None):
            raise ConfigError(
                _MISTAKE_AT_LINE, path=path_to_show(path), line=mark.line + 1
            ) from None
        raise ConfigError(_NOT_YAML, path=path_to_show(path)) from None
    return text, loaded if isinstance(loaded, dict) else {}


def yaml_setting(path: Path, section: str, key: str) -> Any:
    """Return one setting, or None if it is not set. A file without the key is not parsed."""
    if key.encode() not in (read_bytes(path) or b""):
        return None
    found = load_yaml(path, errors="replace")[1].get(section)
    return found.get(key) if isinstance(found, dict) else None
