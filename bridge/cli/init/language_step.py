"""The part of `dbwapi init` that offers the system's language."""

import asyncio
import locale
import os
import sys
from collections.abc import Callable

from bridge.cli.prompts import done
from bridge.cli.server.inspection import Inspection
from bridge.common.i18n import ENGLISH, _, find_language, language, language_names, speaking


def set_up_language(server: Inspection, given: str | None, agrees: Callable[[str], bool]) -> None:
    """It is offered only on a first run: later, English is somebody's choice."""
    is_first_run = language() == ENGLISH and not server.config.models
    code = find_language(given) if given else system_language() if is_first_run else None
    if not code or code == language():
        return
    with speaking(code):
        name = language_names(code)[0]
        if not (given or agrees(_("Language of the bridge, in the game too: {name}?", name=name))):
            return
    asyncio.run(server.config.save_setting("language", code))
    server.ask_bridge("reload")
    done("Language: {name}", name=name)


def system_language() -> str | None:
    names = [os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")]
    if sys.platform == "win32":
        import ctypes

        names.append(locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage()))
    return find_language(next(filter(None, names), "").partition(":")[0])
