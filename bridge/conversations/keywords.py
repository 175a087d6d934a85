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
    """Shows what the persona can do, and how many questions the player has left today."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    MORE = N_("more")
    """Shows the next page of a long answer."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    NEXT = N_("next, next page, next please")
    """Does the same as `more`. After a plugin's prefix, this word is left to the plugin."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    STOP = N_("stop, stop it, stop please, please stop, cancel")
    """Ends the player's answers in progress, and drops this persona's unread pages."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    CLEAR = N_("clear, reset, clear chat, clear history, reset chat, new chat, start over")
    """Starts a new conversation with this persona, and stops its answer in progress."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    FORGET = N_("forget, forget me, forget all, forget everything")
    """Erases all of the player's conversations and private questions."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    UNDO = N_("undo")
    """Restores the conversations that `clear` or `forget` erased in the last minute."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    LANGUAGE = N_("language, lang")
    """Lets the player choose the language of the bridge's messages."""
    # NOTE: The words that a player may type for this, with ", " between. The first is shown.
    WRONG = N_("wrong, wrong answer")
    """Reports the last answer to the admins."""

    def typed_after(self, prefix: str, code: str = "") -> str:
        """Return the line to type, such as `!ai more`, in the reader's language.

        A code says which answer the line is about.
        """
        line = f"{prefix} {spellings(self)[0]}"
        return f"{line} #{code}" if code else line


def read_keyword(text: str) -> tuple[Keyword | None, str]:
    """Return the keyword that the text is, or None, and its argument.

    The argument is the word after `language`, or the code of an answer after `wrong` or `undo`.
    The keyword must be the whole text, so "stop the creeper" is a question. So is "/clear".
    """
    words = _without_final_marks(_fold(text)).lstrip(" .!?。").split()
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


def _without_final_marks(text: str) -> str:
    """Return the text without the punctuation and the spaces at its end."""
    marks = [character for character in text if unicodedata.category(character)[0] in "PZ"]
    return text.rstrip("".join(marks) + "~")


def _fold(text: str) -> str:
    """Normalise text, so that letter case, full-width forms and ё make no difference."""
    return unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")
