"""Tells a slip of the finger from a different word that is one letter away.

Only English has a dictionary. In Russian only the likeliest slips count as typos, and in Japanese
none do. A player's or a mod's name that is one letter from an English word can be mistaken for a
typo.
"""

import functools
from os.path import commonprefix

from bridge.knowledge.terms import is_unspaced

_SHORTEST_WORD = 4
_SHORTEST_WITH_WRONG_LETTER = 5
_SHORTEST_WITH_LOST_VOWEL = 6
_SHORTEST_WITH_LOST_CONSONANT = 8
_PREFIX_LENGTH = 4
_VOWELS = "aeiouаеиоуыэюяьъ"
_SOUND_ALIKE = [set(pair) for pair in ("оа", "еи", "еэ", "ия", "ьъ", "шщ")]
# These are words of the game that the dictionary lacks.
_GAME_WORDS = """
    aether deop elytra ender endstone ghast ghasts hoglin mana orc orcs
    netherite piglin redstone respawn sculk shulker spawner unban unclaim unmute untrust warg zoglin
    """


def is_typo(typed: str, meant: str) -> bool:
    """Return True if two words differ by one slip, and are unlikely to be two real words.

    Either may be the misspelt one, since staff copy questions from players. If neither is in the
    dictionary, as with Russian words and the names in mods, only the likeliest slips count.
    """
    shorter, longer = sorted((typed, meant), key=len)
    if len(longer) < _SHORTEST_WORD or len(longer) - len(shorter) > 1:
        return False
    # In Japanese one character can be a whole word, such as "not".
    if not (typed.isalpha() and meant.isalpha()) or is_unspaced(longer):
        return False
    at = len(commonprefix([shorter, longer]))  # noqa: RUF071 - These are words, not paths.
    if len(shorter) < len(longer):
        is_one_slip = shorter[at:] == longer[at + 1 :]
        is_likely = _is_easily_lost(longer, at)
    elif shorter[at:] == longer[at : at + 2][::-1] + longer[at + 2 :]:
        return not (_is_word(typed) and _is_word(meant))
    else:
        is_long = len(longer) >= _SHORTEST_WITH_WRONG_LETTER
        is_one_slip = is_long and shorter[at + 1 :] == longer[at + 1 :]
        is_likely = {shorter[at], longer[at]} in _SOUND_ALIKE
    if not (is_one_slip and at):  # Another first letter makes another word: nether, aether.
        return False
    real_words = _is_word(typed) + _is_word(meant)
    return real_words == 1 or (real_words == 0 and is_likely)


def _is_easily_lost(word: str, at: int) -> bool:
    """Return True if a word without the letter at this place is seldom another word."""
    if word[at] == word[at - 1]:
        return True
    if at == len(word) - 1:
        return False
    if word[at] in _VOWELS:
        return len(word) >= _SHORTEST_WITH_LOST_VOWEL
    # Near the start it may make another prefix, as in "поставить" and "подставить".
    return len(word) >= _SHORTEST_WITH_LOST_CONSONANT and at >= _PREFIX_LENGTH


@functools.lru_cache(1000)
def _is_word(word: str) -> bool:
    """Return True for a real English word or name."""
    return word.isascii() and f"\n{word}\n" in _english_words()


@functools.cache
def _english_words() -> str:
    """Return pyspellchecker's English dictionary, with one word on each line.

    Only a dictionary can tell a typo from a real word that is one letter away. It takes about 13
    MiB, so it is loaded at the first possible typo. As a set it would take ten times the memory.
    """
    from spellchecker import SpellChecker  # Most servers never need it.

    return "\n".join(["", *_GAME_WORDS.split(), *SpellChecker("en"), ""])
