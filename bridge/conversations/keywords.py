"""Recognises the keywords that are not questions, such as `more`, in every language at once."""

import functools
import re
import unicodedata
from enum import StrEnum

from bridge.common.i18n import N_, languages, spellings

CODE_LENGTH = 8

_WORDS_AND_CODE = re.compile(rf"(.+?) ?#([0-9a-f]{{{CODE_LENGTH}}})")


class Keyword(StrEnum):
    """A word that a player types after a prefix to control the assistant."""

    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    HELP = N_("help")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    MORE = N_("more")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    FORGET = N_("forget, forget me, forget all, forget everything")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    UNDO = N_("undo")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    LANGUAGE = N_("language, lang")
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    WRONG = N_("wrong, wrong answer")

    def typed_after(self, prefix: str, code: str = "") -> str:
        """Return the line to type, such as `!ai more`, in the reader's language.

        A code says which answer the line is about.
        """
        line = f"{prefix} {spellings(self)[0]}"
        return f"{line} #{code}" if code else line


def read_keyword(text: str) -> tuple[Keyword | None, str]:
    """Return the keyword that the text is, or None, and its argument.

    That is the word after `language`, or the code of an answer after `wrong` or `undo`.
    """
    words = _fold(text).strip(" .!?。").split()
    is_question = text.endswith(("?", "？"))  # Such as "язык эльфов?"
    if found := _WORDS_AND_CODE.fullmatch(" ".join(words)):
        keyword = _keywords().get(found[1])
        if keyword in (Keyword.WRONG, Keyword.UNDO):
            return keyword, found[2]
    if len(words) > 2:
        return None, ""
    if len(words) == 2 and _keywords().get(words[0]) is Keyword.LANGUAGE and not is_question:
        return Keyword.LANGUAGE, words[1]
    if not words:
        return Keyword.HELP, ""
    return _keywords().get(" ".join(words)), ""


@functools.cache
def _keywords() -> dict[str, Keyword]:
    """Return each keyword by every spelling that it has in any language."""
    return {
        _fold(word): keyword
        for code in languages()
        for keyword in Keyword
        for word in spellings(keyword, code)
    }


def _fold(text: str) -> str:
    """Normalise text, so that letter case, full-width forms and ё make no difference."""
    return unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")
