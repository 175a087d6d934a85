"""Works out what a question asks for and about what, in the light of the questions before it.

A material means its ingot or gem ("brass"), and a mod's name or short form ("mek") chooses that
mod's item. Plurals, typos, joined words, shortened words ("wind gen") and initials are understood,
and the model is told when a name is only similar to the one that was typed.

A name must cover a whole phrase, so "iron farm" gets no facts about iron. An unusual word beside a
name can therefore hide the name, but a model with tools can still look it up.
"""

import re
from collections.abc import Sequence

from bridge.knowledge.catalog.file import Catalog
from bridge.knowledge.intent import Intent, intent_of, process_in
from bridge.knowledge.question.fitting import Fitter
from bridge.knowledge.question.frames import frame_of
from bridge.knowledge.question.look_ups import LookUp, asks_the_same, is_only_a_name, look_up_in
from bridge.knowledge.question.matching import Mention, find_mentions
from bridge.knowledge.question.model import Certainty, Question, Subject
from bridge.knowledge.question.mods import NamedMod, find_mods
from bridge.knowledge.question.shortcuts import LOOK_UPS, Shortcut, read_shortcut
from bridge.knowledge.question.words import Role, Word, split_words, with_plain_counts
from bridge.knowledge.terms import folded
from bridge.minecraft.content.names import ENGLISH, JAPANESE, RUSSIAN
from bridge.minecraft.content.things import GAME, mod_of

MOST_EARLIER_QUESTIONS = 4
"""Limit: The earlier questions that a follow-up such as "what is it for?" can refer to. Older
questions are ignored.
"""

_IN_ENGLISH = re.compile(r"\b(how|whats?|where|which|why|the|make|recipe|you|does|my|this|and)\b")
_CONTINUES = re.compile(
    r"^\W*((ok|okay|cool|nice|thanks|thx|ty|oh|so|ок|ладно|спасибо)\W+)*"
    r"(and|also|now|same for|(what|how|wat) ?(about|bout)|а|и|теперь)\b"
    r"|\b(the|an?) \w+ (ones?|version)\b|^(じゃあ|では|あと)|は\W*$"
)
_REFERS_BACK = re.compile(r"\b(it|that|them|those|one|его|ее|их|него|нее|он|она|оно)\b|それ|その")
_JUST_ONE = re.compile(r"\b(an?|one|один|одну|одно) \w")
_IS_STATEMENT = re.compile(r"\b(i|im|we|my|that|is|was|я|мой|моя)\b")
_ID_WITH_COUNT = re.compile(
    r"((?P<before>\d{1,9}) )?(?P<thing>([a-z]+ )?\S+:\S+)( x?(?P<after>\d{1,9}))?"
)
_HOW_MUCH = frozenset({"much", "many", "сколько"})


def understand(
    catalog: Catalog, text: str, earlier: Sequence[str] = (), held: str | None = None
) -> Question:
    """Return what the text asks for, and the things that it is about.

    `earlier` has the asker's questions before this one, oldest first. `held` is the item in their
    hand, if the text may be about that.
    """
    earlier = earlier[-MOST_EARLIER_QUESTIONS:]
    previous_text = earlier[-1] if earlier else ""
    if shortcut := _read_shortcut(catalog, text):
        return shortcut._replace(previous_text=previous_text)
    intent = intent_of(text)
    if intent.small_talk or intent.inventory:
        return Question(text, intent)
    if earlier and _CONTINUES.search(folded(text)):
        previous = understand(catalog, earlier[-1], earlier[:-1])
        question = _read(catalog, text, _continued(intent, previous.intent), previous)
        if asks_the_same(question.frame):
            question = _asking_the_same(question, previous)
    else:
        previous = None
        question = _read(catalog, text, intent, None)
    question = question._replace(previous_text=previous_text, continues=previous is not None)
    if held and not any(subject.certainty is Certainty.CERTAIN for subject in question.subjects):
        # With a name as well, as in "this sword", the hand may hold something else.
        in_hand = Subject(held, Certainty.CERTAIN, is_unmistakable=not question.subjects)
        return question._replace(subjects=(in_hand,), language=ENGLISH)
    if earlier and _lacks_subject(question):
        previous = previous or understand(catalog, earlier[-1], earlier[:-1])
        return _about_the_same(catalog, question, previous)
    return question


def read_name(catalog: Catalog, text: str) -> Question | None:
    """Return a question on the thing that the text is a name or the id of, or None.

    The text may have a count and a mod's name too, but no other word.
    """
    intent = intent_of("")._replace(make=True, asks=True)
    found = _ID_WITH_COUNT.fullmatch(with_plain_counts(folded(text)).strip(" ?"))
    if found and catalog.names.has(found["thing"]):
        count = found["before"] or found["after"]
        amount = int(count) if count else None
        subject = Subject(found["thing"], Certainty.CERTAIN, amount, is_unmistakable=True)
        return Question(text, intent, (subject,))
    question = _read(catalog, text, intent, None)
    if question.subjects and is_only_a_name(question.frame):
        return question
    # The words of some names, such as Cell Workbench, are read as two names or as none.
    if len(things := catalog.names.called(text.strip(" ?"))) == 1:
        subject = Subject(things[0], Certainty.CERTAIN, is_unmistakable=True)
        return Question(text, intent, (subject,))
    return None


def understand_keywords(catalog: Catalog, keywords: str, asked: Intent) -> Question:
    """Return what a model's search is about. The player's question says what is wanted of it."""
    intent = _continued(intent_of(keywords), asked._replace(totals=False))
    if not intent.wants_a_thing:
        intent = intent._replace(make=True, use=True)
    return _read(catalog, keywords, intent._replace(asks=True, small_talk=False), None)


def _read_shortcut(catalog: Catalog, text: str) -> Question | None:
    """Return the question that a text such as "recipe piston" is, or None if it is not one."""
    shortcut, name = read_shortcut(text)
    question = read_name(catalog, name) if shortcut in LOOK_UPS else None
    if not (shortcut and question):
        return None
    intent = question.intent._replace(
        make=shortcut in (Shortcut.RECIPE, Shortcut.PLAN),
        use=shortcut is Shortcut.USES,
        find=shortcut is Shortcut.WHERE,
        totals=shortcut is Shortcut.PLAN,
    )
    return question._replace(text=text, intent=intent, look_up=LOOK_UPS[shortcut], is_shortcut=True)


def _read(catalog: Catalog, text: str, intent: Intent, previous: Question | None) -> Question:
    """Find the things that the text itself names."""
    words = split_words(text, catalog.spellings)
    mods = find_mods(text, catalog.summary.mods)
    earlier_names = ""
    if previous and previous.subjects:
        earlier_names = catalog.names.without_mod(previous.things[0], previous.language)
    fitter = Fitter(
        catalog.spellings,
        frozenset(named.mod.id for named in mods),
        is_english=bool(_IN_ENGLISH.search(folded(text))),
        wants_a_thing=intent.wants_a_thing,
        earlier_terms=catalog.spellings.terms.of(earlier_names),
    )
    process = process_in(text)
    process_word = next((word for word in words if word.text == process), None)
    words = [word for word in words if word.text != process]
    mentions = [
        mention.with_usual_first(catalog.recipes.count_uses)
        for mention in _find_beside_mods(words, mods, fitter)
    ]
    in_names = {at for mention in mentions for at in range(mention.start, mention.end)}
    others = [word for at, word in enumerate(words) if at not in in_names]
    has_other_topic = any(word.role is not Role.FILLER for word in others)
    frame = frame_of(text, words, mentions, process_word)
    if not intent.asks and (has_other_topic or _IS_STATEMENT.search(folded(text))):
        mentions = list(filter(_is_remarkable, mentions))
    materials = []
    if intent.totals:
        targets = _targets(mentions, words)
        materials = [mention.subject(words) for mention in mentions if mention not in targets]
        mentions = targets
    other_text = " ".join([process, *(word.text for word in others)])
    languages = (mention.fits[0].spelling.language for mention in mentions)
    return Question(
        text,
        _without_names(intent, text, mentions, words),
        tuple(mention.subject(words) for mention in mentions),
        next((language for language in languages if language != ENGLISH), ENGLISH),
        catalog.spellings.terms.of(other_text),
        has_other_topic,
        frame=frame,
        look_up=_look_up_in(frame, intent, mods),
        materials=tuple(materials),
    )


def _look_up_in(frame: str, intent: Intent, mods: list[NamedMod]) -> LookUp | None:
    """Return the look-up that a frame asks for. Raw materials for X are a plan, not a recipe."""
    look_up = look_up_in(frame)
    if look_up is LookUp.CRAFTABLE and mods:  # The list cannot be narrowed to one mod.
        return None
    return LookUp.PLAN if look_up is LookUp.MAKE and intent.totals else look_up


def _find_beside_mods(words: list[Word], mods: list[NamedMod], fitter: Fitter) -> list[Mention]:
    """Find the names among the words, and make fillers of the words that name mods.

    A mod may be named after its item, as Waystones is, so its name is tried if there is no other.
    """
    mod_words = {text for named in mods for text in named.words}
    for word in words:
        word.names_a_mod = word.text in mod_words
    demoted = [word for word in words if word.names_a_mod and word.role is not Role.FILLER]
    for word in demoted:
        word.role = Role.FILLER
    mentions = find_mentions(words, fitter)
    if mentions or not demoted:
        return mentions
    for word in demoted:
        word.role = Role.TOPIC
    return [mention for mention in find_mentions(words, fitter) if mention.fits[0].closeness]


def _is_remarkable(mention: Mention) -> bool:
    """Return True for a name that is worth facts even in a text that seems to ask nothing.

    "I love cake" has none. A mod's name of several words, or a translated one, is seldom idle.
    """
    best = mention.fits[0]
    if best.is_guess or not best.closeness:
        return False
    is_long = mention.end - mention.start > 1
    is_translated = best.spelling.language not in (ENGLISH, RUSSIAN, JAPANESE)
    return is_translated or (is_long and mod_of(best.spelling.thing) != GAME)


def _targets(mentions: list[Mention], words: list[Word]) -> list[Mention]:
    """Return what is to be made: the casings in "how much osmium for 8 steel casings"."""
    counted = [mention for mention in mentions if mention.subject(words).amount]
    if counted:
        return counted
    if mentions and words[mentions[0].start].is_japanese:
        return mentions[:1]

    def is_measured(mention: Mention) -> bool:
        at = mention.start
        while at and words[at - 1].role is Role.FILLER and not words[at].gap:
            at -= 1
        is_enough = mention.start > 0 and words[mention.start - 1].text == "enough"
        return is_enough or not _HOW_MUCH.isdisjoint(words[at].gap[-2:])

    return [mention for mention in mentions if not is_measured(mention)]


def _without_names(intent: Intent, text: str, mentions: list[Mention], words: list[Word]) -> Intent:
    """Return the intent without what a name seemed to ask: "crafting table" asks no recipe."""
    rest = folded(text)
    for mention in mentions:
        name = " ".join(word.text for word in words[mention.start : mention.end])
        rest = rest.replace(name, "x")
    reread = intent_of(rest)
    if not reread.wants_a_thing:
        return intent
    return intent._replace(make=reread.make, use=reread.use, find=reread.find)


def _continued(intent: Intent, previous: Intent) -> Intent:
    """Return the intent of a question that asks the same as the one before, unless it says."""
    if intent.wants_a_thing:
        return intent
    return intent._replace(
        make=previous.make,
        use=previous.use,
        find=previous.find,
        totals=previous.totals,
        asks=intent.asks or previous.asks,
    )


def _asking_the_same(question: Question, previous: Question) -> Question:
    """Return a follow-up with the look-up of the question before.

    After a plan it also keeps the count, unless it gives its own, as "and a stool?" does.
    """
    question = question._replace(look_up=previous.look_up)
    has_own_count = "N" in question.frame or _JUST_ONE.search(folded(question.text))
    if has_own_count or previous.look_up is not LookUp.PLAN or not previous.subjects:
        return question
    amount = previous.subjects[0].amount
    subjects = (subject._replace(amount=amount) for subject in question.subjects)
    return question._replace(subjects=tuple(subjects))


def _lacks_subject(question: Question) -> bool:
    """Return True for a question such as "what is it for?", whose subject was named before."""
    if question.subjects or not question.intent.asks:
        return False
    if question.intent.wants_a_thing:  # "How do I make it rain?" has a subject of its own.
        return not question.has_other_topic
    return bool(_REFERS_BACK.search(folded(question.text)))


def _about_the_same(catalog: Catalog, question: Question, previous: Question) -> Question:
    """Return the question with the subjects of the one before, and with any new count."""
    counts = [word.count for word in split_words(question.text, catalog.spellings) if word.count]
    subjects = previous.subjects
    if counts and len(subjects) == 1:
        subjects = (subjects[0]._replace(amount=counts[-1]),)
    # After any other question, "it" may be something that the model's answer named.
    look_up = question.look_up if previous.look_up else None
    return question._replace(subjects=subjects, language=previous.language, look_up=look_up)
