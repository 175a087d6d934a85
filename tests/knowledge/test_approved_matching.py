import pytest

from bridge.knowledge.approved.file import ApprovedAnswer
from bridge.knowledge.approved.matching import Matcher

SAME = {
    "How do I claim land?": [
        "HOW DO I CLAIM LAND",
        "  how   do i claim land???",
        "hey, how can i claim land pls",
        "how to claim lands",
        "how do i cliam land",
        "how do i claimm land",
        "hwo do i claim lnad",
        "ｈｏｗ　ｄｏ　Ｉ　ｃｌａｉｍ　ｌａｎｄ？",
        "can you tell me how to claim land on this server",
    ],
    "Is X-ray allowed?": ["is xray allowed", "x ray allowed?", "is xray alowed"],
    "Why can't I fly?": [
        "why cant i fly",
        "why can’t I fly",
        "why cannot i fly",
        "why can i not fly",
    ],
    "What is the best armour?": ["wats the best armor"],
    "Where is the grey town centre?": ["where is the gray town center"],
    "How do I customise my colours?": ["how do i customize my colors"],
    "What is the tier 1 reward?": ["whats the tier1 reward", "what are the tier 1 rewards"],
    "what is the servr address": ["What's the server address?"],
    "Как заприватить территорию?": [
        "как заприватить територию",
        "подскажите пожалуйста, как мне заприватить территорию",
        "а как заприватить терреторию",
    ],
    "Можно ли ставить ёлки?": ["можно ставить елки", "можно ли ставить ёлку"],
    "ネザーでPvPはできますか？": [
        "ネザーでpvpできる?",
        "ﾈｻﾞｰでＰｖＰは出来ますか",
        "ねざーで PvP できるの",
    ],
    "サーバーはいつ再起動しますか？": ["サーバーっていつ再起動するの？"],
    "土地の保護方法を教えてください": ["土地の保護方法は？", "すみません、土地の保護方法を教えて"],
}
DIFFERENT = {
    "can I PvP in the nether": [
        "can I PvP in the end",
        "can I PvP in the aether",
        "can I PvP outside the nether",
        "can I PvE in the nether",
        "can I PvP",
        "where can I PvP in the nether",
        "can I PvP in the nether with a bow",
    ],
    "is flying allowed": ["is flying not allowed", "isn't flying allowed", "is lying allowed"],
    "what does tier 1 cost": ["what does tier 2 cost", "what does tier 11 cost"],
    "is 1.21 supported": ["is 1.2.1 supported", "is 121 supported", "is 1 21 supported"],
    "what is at y -58": ["what is at y 58"],
    "what does VIP give": ["what does VIP+ give", "what does MVP give"],
    "how do I sell my house": ["how do I sell my horse", "how do I sell your house"],
    "where is the desert": ["where is the dessert", "what is the desert"],
    "where is the tour": ["where is the tor"],
    "why can I fly": ["why can I not fly"],
    "where is the trial": ["where is the trail"],
    "how do I kill a ghost": ["how do I kill a ghast"],
    "how do I trade iron for gold": ["how do I trade gold for iron"],
    "who is banned": ["who bans", "who was banned"],
    "can I see my chest": ["can you see my chest"],
    "как купить дом": ["как купить дым", "как копить дом", "где купить дом"],
    "можно ли гриферить": ["нельзя ли гриферить", "можно ли не гриферить"],
    "как поставить блок": ["как подставить блок"],
    "как войти в клан": ["как выйти в клан", "как войти в план"],
    "ネザーでPvPはできますか": ["エンドでPvPはできますか", "ネザーでPvPはできませんか"],
    "エリトラの修理は可能ですか": ["エリトラの修理は不可能ですか"],
    "ゾンビを倒せますか": ["ゾンビが倒せますか"],
}
MATCHER = Matcher(ApprovedAnswer(question, "Yes.") for question in SAME)


def pairs(table):
    return [(taught, asked) for taught, questions in table.items() for asked in questions]


@pytest.mark.parametrize(("taught", "asked"), pairs(SAME))
def test_another_spelling_is_the_same_question(taught, asked):
    assert MATCHER.same(asked) == (taught, "Yes.")


@pytest.mark.parametrize(("taught", "asked"), pairs(DIFFERENT))
def test_a_question_with_another_meaning_is_not(taught, asked):
    assert not Matcher([ApprovedAnswer(taught, "Yes.")]).same(asked)
    assert not Matcher([ApprovedAnswer(asked, "Yes.")]).same(taught)


def test_a_typo_that_fits_two_questions_gets_neither():
    house, horse = ApprovedAnswer("sell my house", "1"), ApprovedAnswer("sell my horse", "2")

    assert Matcher([house]).same("sell my hotse") == house
    assert Matcher([house, horse]).same("sell my hotse") is None


def test_a_word_that_fits_any_topic_does_not_make_a_question_similar():
    homes = ApprovedAnswer("how do I set a home", "Type /sethome.")
    matcher = Matcher([homes])

    assert matcher.similar("how do I set my render distance") == []
    assert matcher.similar("where is my home") == [homes]


def test_the_closest_of_the_similar_questions_comes_first():
    nether = ApprovedAnswer("can I PvP in the nether", "Yes.")
    end = ApprovedAnswer("can I PvP in the end", "No.")
    matcher = Matcher([end, nether, ApprovedAnswer("how do I claim land", "Dig.")])

    assert matcher.similar("is pvp on in the nether today") == [nether, end]
    assert matcher.similar("what do wolves eat") == []
    assert matcher.similar("???") == []
