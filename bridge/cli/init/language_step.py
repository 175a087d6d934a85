"""The step of `dbwapi init` that offers the system's language."""

import asyncio
import locale
import os
import sys

from bridge.cli.init.context import InitContext
from bridge.cli.prompts import done
from bridge.common.i18n import ENGLISH, _, find_language, language, language_names, speaking


def set_up_language(context: InitContext) -> None:
    """Save the language that `--language` names, or else offer the system's language.

    The offer is made only on a first run, since after that English is somebody's choice.
    """
    server = context.server
    given = context.options.language
    if given:
        code = find_language(given)
    elif context.is_first_run and language() == ENGLISH:
        code = system_language()
    else:
        return
    if not code or code == language():
        return
    with speaking(code):
        name = language_names(code)[0]
        question = _("Use {name} for the bridge's messages, here and in the game?", name=name)
        if not (given or context.agrees(question, default=True)):
            return
    asyncio.run(server.config.save_setting("language", code))
    server.ask_bridge("reload")
    done("Language: {name}", name=name)


def system_language() -> str | None:
    """Return the code of the operating system's language, or None if the bridge lacks it."""
    names = [os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")]
    if sys.platform == "win32":
        import ctypes

        names.append(locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage()))
    first_set = next((name for name in names if name), "")
    return find_language(first_set.partition(":")[0])  # LANGUAGE may hold a list.
