"""Turns text into the terms that are indexed and searched for, in English, Russian and Japanese."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

import snowballstemmer

_CACHED_STEMS = 10_000

_KANJI, _KATAKANA, _HIRAGANA = "\u3400-\u9fff々", "\u30a1-\u30faー", "\u3041-\u3096"
_HANGUL = "\uac00-\ud7af"
_RUN = re.compile(
    rf"(?P<kanji>[{_KANJI}]+)|(?P<spelt>[{_KATAKANA}]+|[{_HANGUL}]+)|(?P<kana>[{_HIRAGANA}]+)"
    rf"|[^\W_{_KANJI}{_KATAKANA}{_HIRAGANA}{_HANGUL}]+"
)
_UNSPACED = re.compile(f"[{_KANJI}{_KATAKANA}{_HANGUL}]+")
_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_HYPHENATED = re.compile(r"(?<![a-zа-я])[a-zа-я]++-[a-zа-я]+")
_RUSSIAN_PREFIX = re.compile("^(за|по|вы|от|пере|раз|при)")
# Words that fit any passage. Without this list every question would cite a source.
_STOP_WORDS = frozenset(
    """
    a about after all also am an and any anyone anything are as at be been but by can cant could d
    did do does doesn don dont for from get go got had has have hello here hey hi how i if im in
    into is isn it its just know ll lol m make many me much my need no not of ok okay on or our
    please pls plz re s should so some t tell than thank thanks that the their them then there they
    this to u up us ve want was we were what whats when where which who why will with would you your
    а бы был в вам вас весь во вот все вы где да для до его ее если есть же за здесь зачем и из или
    их к как какая какие какой когда кто куда ли меня мне мной мог могу мое может можно мои мой моя
    мы на надо нас не нет но ну нужно о об он она они от по подскажи пожалуйста почему привет при с
    сколько со так там то тут ты у хочу чем что чтобы это этот я
    """.split()  # noqa: SIM905
)
# How players shorten the game's own words. Both forms are kept, in files and questions alike.
_SLANG = {
    "tp": "teleport", "tpa": "teleport", "xp": "experience", "exp": "experience",
    "inv": "inventory", "keepinv": "keep inventory", "pvp": "fight", "afk": "idle",
    "mats": "materials", "dupe": "duplication", "stole": "steal", "stolen": "steal",
    "тп": "телепорт", "пвп": "pvp бой", "афк": "afk", "флай": "fly полет", "ад": "нижний мир",
    "незер": "нижний мир", "энд": "край", "шмот": "вещи", "акк": "аккаунт", "инв": "инвентарь",
}  # fmt: skip
_KANA_GRAMMAR = re.compile(
    "ください|について|ですか|ますか|ません|ました|どうやって|でしょう|こんにちは|ありがとう|いくら|いくつ|"
    "られる|される|できる|できま|している|してい|して|した|する|です|ます|ない|たい|から|まで|ので|って|"
    "どこ|どう|どれ|なに|なん|いつ|だれ|これ|それ|あれ|この|その|こと|もの|ある|あり|いる|いい|たら|"
    "[はがをにへとでもやのかねよ]"
)


class Terms:
    """Splits text into stemmed terms. Use it in one thread at a time: a stemmer has state."""

    def __init__(self) -> None:
        self._english = _stemmer("english")
        self._russian = _stemmer("russian")

    def of(self, text: str) -> Iterator[str]:
        folded = unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")
        for found in _RUN.finditer(folded):
            run = found[0]
            # These scripts have no spaces, so overlapping pairs of characters stand in for words.
            if found.lastgroup == "kanji":
                yield from run
                yield from _pairs(run)
            elif found.lastgroup == "spelt":
                yield from _pairs(run)
            elif found.lastgroup == "kana":
                for word in _KANA_GRAMMAR.split(run):
                    yield from _pairs(word) if len(word) >= 3 else ()
            elif run not in _STOP_WORDS:
                yield from map(self._stem, [run, *_SLANG.get(run, "").split()])
        for word in _HYPHENATED.findall(folded) if "-" in folded else ():
            yield self._stem(word.replace("-", ""))  # Players type "xray" for "X-ray".

    def words(self, text: str) -> dict[str, str]:
        """Return the words that tell something, as they were typed, by their stems."""
        found = {}
        for run in _RUN.finditer(unicodedata.normalize("NFKC", text).casefold()):
            terms = [] if run.lastgroup == "kana" or run[0].isdigit() else [*self.of(run[0])]
            if terms and (run.lastgroup or len(run[0]) > 1):
                found[run[0] if run.lastgroup else terms[0]] = run[0]
        return found

    def of_name(self, text: str) -> set[str]:
        """A name is short, so all of it counts, in whichever kana it is spelt."""
        folded = unicodedata.normalize("NFKC", text).translate(_TO_KATAKANA)
        found = set(self.of(_UNSPACED.sub(" ", folded)))
        for run in _UNSPACED.findall(folded):
            found.update(_pairs(run), re.findall(f"[{_KANJI}]", run))
        return found

    def _stem(self, word: str) -> str:
        return self._english(word) if word.isascii() else self._russian(word)


def _stemmer(language: str) -> Callable[[str], str]:
    """Return a function that stems a word. It caches, since stemming in Python is slow."""
    return lru_cache(_CACHED_STEMS)(snowballstemmer.stemmer(language).stemWord)


def is_unspaced(word: str) -> bool:
    return bool(_UNSPACED.match(word))


def beginnings(term: str) -> list[str]:
    """For a term that no passage has: what a kindred word, or the whole word, may begin with."""
    roots = [term, _RUSSIAN_PREFIX.sub("", term)]
    return [root[:5] for root in dict.fromkeys(roots) if len(root) >= 4]


def language_of(sample: str) -> str:
    """Name it for a model, or else show it."""
    scripts = {
        "Russian": "[ыэьЫЭЬ]",
        "Japanese": f"[{_HIRAGANA}]",
        "English": r"\b(?:the|and|you)\b",
    }
    counts = {name: len(re.findall(marks, sample)) for name, marks in scripts.items()}
    names = [name for name, count in counts.items() if count * 500 > len(sample)]
    return " and ".join(names) or f'the language of "{" ".join(sample.split())[:80]}"'


def _pairs(run: str) -> Iterator[str]:
    return (run[at : at + 2] for at in range(len(run) - 1))
