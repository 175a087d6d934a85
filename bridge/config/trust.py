"""Refuses the changes of settings that must not come through the server's log."""

from collections.abc import Iterable
from typing import Any

from bridge.common.errors import DeniedError
from bridge.config.catalog import Setting, describe
from bridge.config.settings import Section, Settings


def check_not_shell_only(setting: Setting) -> None:
    """Raise DeniedError if the setting is marked as shell-only."""
    if setting.about.is_shell_only:
        raise DeniedError(
            "For security, {key} cannot be changed from the game or the server console. Use "
            "dbwapi in a terminal, or the admin page.",
            key=setting.key,
        )


def check_trust_is_kept(
    sections: Iterable[Section[Any]], before: Settings, after: Settings
) -> None:
    """Raise DeniedError if a shell-only setting differs, or if more people would be trusted.

    It compares the results, so it does not matter by which command or spelling they came about.
    """
    old = {setting.path: setting.value for setting in describe(before).walk()}
    for setting in describe(after).walk():
        if setting.value != old.get(setting.path, setting.default):
            check_not_shell_only(setting)
    for section in sections:
        if reason := section.widens_trust(before, after):
            raise DeniedError(
                "{reason} For security, it cannot be made from the game or the server console. "
                "Use dbwapi in a terminal, or the admin page.",
                reason=reason,
            )
