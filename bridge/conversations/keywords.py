"""The words that are not questions. Those of every language work, whichever is set."""

import functools
import unicodedata
from enum import StrEnum

from bridge.common.i18n import N_, languages, spellings


class Keyword(StrEnum):
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    HELP = N_("help")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    MORE = N_("more")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    FORGET = N_("forget, forget me, forget all, forget everything")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    LANGUAGE = N_("language, lang")

    def typed_after(self, prefix: str) -> str:
        return f"{prefix} {spellings(self)[0]}"


def read_keyword(text: str) -> tuple[Keyword | None, str]:
    """Return it with the one word that `language` may have after it."""
    words = _fold(text).strip(" .!?。").split()
    is_question = text.endswith(("?", "？"))  # Such as "язык эльфов?"
    if len(words) > 2:
        return None, ""
    if len(words) == 2 and _keywords().get(words[0]) is Keyword.LANGUAGE and not is_question:
        return Keyword.LANGUAGE, words[1]
    return _keywords().get(" ".join(words)) if words else Keyword.HELP, ""


@functools.cache
def _keywords() -> dict[str, Keyword]:
    return {
        _fold(word): keyword
        for code in languages()
        for keyword in Keyword
        for word in spellings(keyword, code)
    }


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")
