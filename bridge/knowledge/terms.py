"""Turns text into the terms that are indexed and searched for, in English, Russian and Japanese."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache

import snowballstemmer

_CACHED_STEMS = 2000

_KANJI = "\u3400-\u9fff々"
_KATAKANA = "\u30a1-\u30faー"
_HIRAGANA = "\u3041-\u3096"
_HANGUL = "\uac00-\ud7af"
# Matches a run of letters in one script. Only the scripts without spaces have a named group.
_RUN = re.compile(
    rf"(?P<kanji>[{_KANJI}]+)|(?P<phonetic>[{_KATAKANA}]+|[{_HANGUL}]+)|(?P<kana>[{_HIRAGANA}]+)"
    rf"|[^\W_{_KANJI}{_KATAKANA}{_HIRAGANA}{_HANGUL}]+"
)
_UNSPACED = re.compile(f"[{_KANJI}{_KATAKANA}{_HANGUL}]+")
_TO_KATAKANA = {code: code + 0x60 for code in range(0x3041, 0x3097)}
_HYPHENATED = re.compile(r"(?<![a-zа-я])[a-zа-я]++-[a-zа-я]+")
_RUSSIAN_PREFIX = re.compile("^(за|по|вы|от|пере|раз|при)")
# These words fit any passage. Without this list every question would cite a source.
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
# Players shorten the game's own words. Both forms become terms, in files and questions alike.
_SLANG = {
    "tp": "teleport", "tpa": "teleport", "xp": "experience", "exp": "experience",
    "inv": "inventory", "keepinv": "keep inventory", "pvp": "fight", "afk": "idle",
    "mats": "materials", "dupe": "duplication", "stole": "steal", "stolen": "steal",
    "тп": "телепорт", "пвп": "pvp бой", "афк": "afk", "флай": "fly полет", "ад": "нижний мир",
    "незер": "нижний мир", "энд": "край", "шмот": "вещи", "акк": "аккаунт", "инв": "инвентарь",
}  # fmt: skip
# The stemmer does not know these plurals, which also end longer words such as "werewolves".
_SINGULARS = {
    "wolves": "wolf", "knives": "knife", "shelves": "shelf", "hooves": "hoof", "loaves": "loaf",
    "endermen": "enderman", "cacti": "cactus", "teeth": "tooth",
}  # fmt: skip
_IRREGULAR_PLURAL = re.compile(f"({'|'.join(_SINGULARS)})$")
# Matches Japanese particles and endings, which are dropped like stop words.
_KANA_GRAMMAR = re.compile(
    "ください|について|ですか|ますか|ません|ました|どうやって|でしょう|こんにちは|ありがとう|いくら|いくつ|"
    "られる|される|できる|できま|している|してい|して|した|する|です|ます|ない|たい|から|まで|ので|って|"
    "どこ|どう|どれ|なに|なん|いつ|だれ|これ|それ|あれ|この|その|こと|もの|ある|あり|いる|いい|たら|"
    "[はがをにへとでもやのかねよ]"
)


def folded(text: str) -> str:
    """Return the text in lower case, with full-width letters and "ё" made plain."""
    return unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")


def in_katakana(text: str) -> str:
    """Return the text with its hiragana written as katakana."""
    return text.translate(_TO_KATAKANA)


class Terms:
    """Splits text into stemmed terms. Use it in one thread at a time: a stemmer has state."""

    def __init__(self) -> None:
        self._english = _stemmer("english")
        self._russian = _stemmer("russian")

    def of(self, text: str) -> Iterator[str]:
        """Yield the text's search terms: stems without stop words, and bigrams of CJK text."""
        text = folded(text)
        for found in _RUN.finditer(text):
            run = found[0]
            # These scripts have no spaces, so overlapping pairs of characters stand in for words.
            if found.lastgroup == "kanji":
                yield from run
                yield from _bigrams(run)
            elif found.lastgroup == "phonetic":
                yield from _bigrams(run)
            elif found.lastgroup == "kana":
                for word in _KANA_GRAMMAR.split(run):
                    if len(word) >= 3:
                        yield from _bigrams(word)
            elif run not in _STOP_WORDS:
                yield from map(self.stem, [run, *_SLANG.get(run, "").split()])
        if "-" in text:
            for word in _HYPHENATED.findall(text):
                yield self.stem(word.replace("-", ""))  # Players type "xray" for "X-ray".

    def words(self, text: str) -> dict[str, str]:
        """Return the text's meaningful words in lower case, keyed by stem.

        A word in a script without spaces is its own key.
        """
        found = {}
        for run in _RUN.finditer(unicodedata.normalize("NFKC", text).casefold()):
            word = run[0]
            if run.lastgroup == "kana" or word.isdigit():
                continue
            terms = list(self.of(word))
            if not terms:
                continue
            if run.lastgroup:
                found[word] = word
            elif len(word) > 1:
                found[terms[0]] = word
        return found

    def of_name(self, text: str) -> set[str]:
        """Return the search terms of an item's name, with hiragana read as katakana.

        A name is short, so none of its kana is dropped as grammar.
        """
        name = in_katakana(unicodedata.normalize("NFKC", text))
        found = set(self.of(_UNSPACED.sub(" ", name)))
        for run in _UNSPACED.findall(name):
            found.update(_bigrams(run), re.findall(f"[{_KANJI}]", run))
        return found

    def stem(self, word: str) -> str:
        """Stem an ASCII word as English, and any other as Russian."""
        return self._english(word) if word.isascii() else self._russian(word)


def _stemmer(language: str) -> Callable[[str], str]:
    """Return a function that stems a word. It caches, since stemming in Python is slow."""
    stemmer = snowballstemmer.stemmer(language)
    stemmer.maxCacheSize = 0  # PyStemmer would keep a second, much larger copy of each word.

    @lru_cache(_CACHED_STEMS)
    def stem(word: str) -> str:
        singular = _IRREGULAR_PLURAL.sub(lambda found: _SINGULARS[found[0]], word)
        return str(stemmer.stemWord(singular))

    return stem


def is_unspaced(word: str) -> bool:
    """Return True if the word starts with kanji, katakana or Hangul."""
    return bool(_UNSPACED.match(word))


def related_prefixes(term: str) -> list[str]:
    """Return the prefixes by which to find related words, for a term that is not indexed.

    They also find the whole word, if the term is only its beginning.
    """
    roots = [term, _RUSSIAN_PREFIX.sub("", term)]
    return [root[:5] for root in dict.fromkeys(roots) if len(root) >= 4]


def describe_language(sample: str) -> str:
    """Name the sample's languages for a model, or quote the sample if none is recognised."""
    signs = {
        "Russian": "[ыэьЫЭЬ]",
        "Japanese": f"[{_HIRAGANA}]",
        "English": r"\b(?:the|and|you)\b",
    }
    counts = {name: len(re.findall(pattern, sample)) for name, pattern in signs.items()}
    names = [name for name, count in counts.items() if count * 500 > len(sample)]
    if names:
        return " and ".join(names)
    excerpt = " ".join(sample.split())[:80]
    return f'the language of "{excerpt}"'


def _bigrams(run: str) -> Iterator[str]:
    """Yield each pair of neighbouring characters."""
    return (run[at : at + 2] for at in range(len(run) - 1))
