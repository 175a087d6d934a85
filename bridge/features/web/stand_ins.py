"""Takes out of a field what a browser must not see or would change, and puts it back on saving.

That is each key or password, and each character that does not survive a form. The field gets a
stand-in such as `[****3fa9c2d1]`, which says nothing about the text that it stands for.
"""

import re
import secrets

from bridge.common.errors import DeniedError
from bridge.common.secrets import MASK, replace_secrets

_STAND_IN = re.compile(rf"\[{re.escape(MASK)}[0-9a-f]{{8}}]")
_CHANGED_BY_BROWSERS = re.compile(r"[\x00\r\ud800-\udfff]")

# These last as long as the process, as the secrets do, so a form can outlive its session.
_stand_ins: dict[str, str] = {}


def hide(text: str) -> str:
    """Return the text with stand-ins."""
    text = replace_secrets(text, _stand_in_for)
    return _CHANGED_BY_BROWSERS.sub(lambda found: _stand_in_for(found[0]), text)


def restore(text: str) -> str:
    """Return the text with what its stand-ins stand for. Raises DeniedError for an unknown one."""
    return _STAND_IN.sub(lambda found: _original_of(found[0]), text)


def is_hiding(text: str) -> bool:
    """Return True if a field with this text shows a stand-in."""
    return bool(_STAND_IN.search(hide(text)))


def _stand_in_for(original: str) -> str:
    return _stand_ins.setdefault(original, f"[{MASK}{secrets.token_hex(4)}]")


def _original_of(stand_in: str) -> str:
    for original, known in _stand_ins.items():
        if known == stand_in:
            return original
    raise DeniedError(
        "Nothing was saved. The mark {mark} stood for hidden text that the bridge no longer "
        "remembers. Open the page in a new tab, and copy the new mark from there.",
        mark=stand_in,
    )
