"""Recognises the wordings that ask for nothing but a look-up, which needs no model.

`intent.py` guesses from keywords, since spare facts do a model little harm. Here the whole
question must match, since "how do I get in a boat?" must not be answered with a recipe.

The patterns are matched against a question's frame: see `frames.py`.
"""

import re
from enum import Enum, auto


class LookUp(Enum):
    """What a look-up asks of a thing."""

    MAKE = auto()
    COOK = auto()
    """How to make it with heat. "How do I cook rice?" does not ask how rice is threshed."""
    SMELT = auto()
    """As COOK, but never at a crafting table."""
    SUMMON = auto()
    UPGRADE = auto()
    GET = auto()
    WHERE = auto()
    HEIGHT = auto()
    CHESTS = auto()
    USES = auto()
    """What can be made from it."""
    PURPOSE = auto()
    """What it is for, which may be more than recipes tell."""
    PROCESS = auto()
    """What it gives in a process that is named, such as washing."""
    DROPS = auto()
    PLAN = auto()
    CRAFTABLE = auto()
    """What can be made from the asker's inventory. It names no thing."""
    TRADES = auto()
    ENCHANTMENT = auto()
    ADVANCEMENT = auto()


_I = "(i|you|u|we|one|ya)"
_DO_I = f"((do|does|can|could|would|should|will|am) {_I}|to|{_I}|am i supposed to)"
_HOW = f"(how( {_DO_I})?|(can|could) (i|we)|i (need|want|wanna)( to)?|trying to|way to)"
_WHERE = f"(where {_DO_I}|where)"
_WHAT = "(what|whats|wat|what is|what are)"
_MAKE = "(make|craft|create|produce)"
_RECIPE = r"(crafting )?(re[cs]+[ie]+p\w*|ingredi\w+)"
_FOR = f"(for|to {_MAKE}|to build)"
_NEED = f"({_DO_I} need|is needed|are needed|does it take|is required)"
_SOME = "(N (of )?)?X( N)?"
_RAW = "((total|full|raw|base) )"
_STUFF = "(mats|materials|resources|ingredients|items|cost)"
_OWNED = (
    "(what i (have|got|carry|am carrying)( on)?|(what is |whats |stuff |items )?(in )?my "
    "(inv|inventory|items|stuff))"
)
_CAN_MAKE = f"(what|wat)( else| items| things)? (can|could) {_I} (make|craft|cook|build)"
_LEVEL = "(max|maximum|highest|top) (level|lvl)"
_ADVANCEMENT = r"(advancement|achie?vement)"

_ENGLISH = {
    LookUp.MAKE: (
        f"{_HOW} {_MAKE}( more( of)?)? {_SOME}",
        f"({_WHAT} )?{_RECIPE}( for| of)? X",
        f"({_WHAT} |i need |need )?X ({_RECIPE}|craft|crafting|how|how to {_MAKE})",
        "(craft|crafting) X",
        "how (is|are) X (made|crafted)",
        "what (is|are) X made (of|from|with|out of)",
        "what goes (in|into) X",
        f"what( {_STUFF})? {_NEED} {_FOR} X",
        f"(what|which) machine (makes|{_NEED} {_FOR}) X",
    ),
    LookUp.COOK: (f"{_HOW} (cook|bake|brew) X",),
    LookUp.SMELT: (f"{_HOW} smelt X",),
    LookUp.SUMMON: (f"{_HOW} summon X",),
    LookUp.UPGRADE: (f"{_HOW} upgrade to X",),
    LookUp.GET: (
        f"({_HOW}|{_WHERE}) (get|obtain)( more)? X( from)?",
        "where (does|do) X come from",
    ),
    LookUp.WHERE: (
        f"({_HOW} find|{_WHERE} (find|mine)) X",
        "where (is|are) X found",
        "(what|which)( mobs?)? drops? X",
    ),
    LookUp.HEIGHT: (
        f"(at )?({_WHAT}|which)?( ?best)? ?(y|y level|y lvl|ylevel|height|depth|level)"
        f"( is| are| for| do| does| (is )?best for| {_DO_I} (find|mine|mine for))? X"
        "( at| on| found( at)?| (spawn|generate)( at)?)?",
        "X (y level|ylevel|height)",
        "where (is|are) X|where (does|do) X (spawn|generate)",
    ),
    LookUp.CHESTS: (
        "(what|which) (chests?|structures?) (has|have|contains?) X",
        f"(in )?(what|which) (chests?|structures?) {_DO_I} (find|get) X( in| from)?",
    ),
    LookUp.USES: (
        f"{_CAN_MAKE} (with|from|out of|using) X( X)?",
        f"i (have|got) X( X)? {_CAN_MAKE}( with (it|them|that|these|those))?",
        "(what|which)( recipes?)? (uses?|needs?|takes?|requires?) X",
        "what (is|are) X used (in|to (make|craft))",
    ),
    LookUp.PURPOSE: (
        f"{_WHAT} X( used| good| useful)? for",
        f"what {_DO_I} (do with X|use X for)",
        f"({_WHAT} )?(uses?) (for|of) X",
        "X uses",
    ),
    LookUp.PROCESS: (f"what {_DO_I} get (from|by|if {_I}|when( {_I})?) P X",),
    LookUp.DROPS: (
        "what (does|do|can) X drop",
        "X drops",
        f"what {_DO_I} get (from|for|by) killing X",
    ),
    LookUp.PLAN: (
        f"(what|how many|how much)( {_RAW}*{_STUFF})? {_NEED}( in total)? {_FOR} {_SOME}"
        "( in total| total| from scratch)?",
        f"({_WHAT} )?{_RAW}*{_STUFF}( needed)? ({_FOR}|of) {_SOME}( in total)?",
        f"(how much|how many) X( {_NEED})? {_FOR} {_SOME}( what else)?",
        f"{_HOW} {_MAKE} {_SOME} from scratch",
        f"i (need|want)( to {_MAKE})? N X what {_NEED}",
        f"(shopping list|total) for {_SOME}",
    ),
    LookUp.CRAFTABLE: (f"{_CAN_MAKE} ((with|from|out of|using) {_OWNED}( right)?|right)",),
    LookUp.TRADES: ("what (does|do) X( villagers?)? (sell|buy|trade)", "X( villagers?)? trades"),
    LookUp.ENCHANTMENT: (
        f"({_WHAT} )?{_LEVEL}( of| for| on)? X( enchant(ment)?)?",
        f"({_WHAT} )?(X {_LEVEL}|(max|maximum|highest) X( level| lvl)?)",
        "how (high does X go|many levels does X have)",
        "what (does|can) X( enchant(ment)?)? (go on|be (put|applied) (on|to)|conflict with)",
        f"what( items)? {_DO_I} (put X on|enchant with X)",
        "what( enchant(ment)?s?)? (conflicts?|is incompatible) with X",
        "X enchant(ment)?",
    ),
    LookUp.ADVANCEMENT: (
        f"({_HOW} (get|do|earn|unlock|complete)|{_WHAT}|what {_NEED} for|what {_DO_I} do for) "
        f"(X {_ADVANCEMENT}|{_ADVANCEMENT} X)",
        f"X {_ADVANCEMENT}|{_ADVANCEMENT} X",
    ),
}

_RU_MAKE = "(с?делать|с?крафтить|создать|собрать|изготовить)"
_RU_FOR = f"(для( крафта)?|на|чтобы {_RU_MAKE})"
_RU_CAN_MAKE = f"что( еще)?( я могу| можно| могу)? ({_RU_MAKE}|приготовить)"
_RUSSIAN = {
    LookUp.MAKE: (
        f"(как|из чего)( можно)? ({_RU_MAKE}|делается|делают|крафтится) {_SOME}",
        f"(какой )?(крафт|рецепт)( у| для)? X|X (крафт|рецепт|как {_RU_MAKE})",
        f"что (нужно|надо) {_RU_FOR} X",
    ),
    LookUp.COOK: ("как( можно)? ((при)?готовить|с?варить|испечь) X",),
    LookUp.SMELT: ("как( можно)? выплавить X",),
    LookUp.GET: ("(как|где|откуда)( можно)? (получить|добыть|взять|достать) X",),
    LookUp.WHERE: ("(как|где)( можно)? (найти|искать) X", "(с|из) кого (падает|выпадает) X"),
    LookUp.HEIGHT: ("на какой высоте( искать| копать| добывать| найти)? X",),
    LookUp.CHESTS: ("в каких сундуках( есть| бывает| найти)? X",),
    LookUp.USES: (f"{_RU_CAN_MAKE} (из|с) X( X)?",),
    LookUp.PURPOSE: (r"(зачем|для чего)( нуж\w+| используется)? X", "где используется X"),
    LookUp.DROPS: ("что (падает|выпадает) (с|из) X", "дроп( с)? X"),
    LookUp.PLAN: (
        f"(что|(сколько|скок)( всего)?( ресурсов| ресов)?|какие ресурсы)( нужно| надо| нужны)? "
        f"{_RU_FOR} {_SOME}",
        f"сколько( нужно| надо)? X( нужно| надо)? {_RU_FOR} {_SOME}",
    ),
    LookUp.CRAFTABLE: (f"{_RU_CAN_MAKE} из (того что у меня есть|(моего )?инвентаря|моих вещей)",),
    LookUp.ENCHANTMENT: ("(какой )?(максимальный|макс) уровень( у)? X",),
    LookUp.ADVANCEMENT: ("как (получить|выполнить) (достижение|ачивку) X",),
}

_JA_IS = "(って|は|を|が)?"
_JA_ASK = "(の|ん?ですか|ますか|のか|かな)?"
_JA_TELL = f"{_JA_IS}(教えて|おしえて|知りたい|何|なに|どう)?{_JA_ASK}"
_JA_HOW = "(どう|どうやって|どうすれば|どうやったら|何で|何から)"
_JA_MAKE = "((作|つく)(る|れる|ります|れます)|クラフト(する|できる))"
_JA_GET = "(手に入(る|れる|ります)|入手(する|できる)|取れる|見つかる)"
_JAPANESE = {
    LookUp.MAKE: (
        f"Xの?(作り方|つくりかた|レシピ|材料|クラフト(方法)?|作成方法){_JA_TELL}",
        f"X{_JA_IS}({_JA_HOW}{_JA_MAKE}{_JA_ASK}|(作|つく)りたい|(作|つく)るには)",
    ),
    LookUp.GET: (f"Xの?入手(方法)?{_JA_TELL}", f"X{_JA_IS}({_JA_HOW}|どこで){_JA_GET}{_JA_ASK}"),
    LookUp.WHERE: (f"X{_JA_IS}どこ(にある|で掘れる){_JA_ASK}",),
    LookUp.HEIGHT: (f"Xの高さ{_JA_TELL}",),
    LookUp.USES: (f"X(で|から)何[がを]?{_JA_MAKE}{_JA_ASK}",),
    LookUp.PURPOSE: (
        f"X{_JA_IS}(何|なに)に(使|つか)(う|える){_JA_ASK}",
        f"Xの(使い道|用途){_JA_TELL}",
    ),
    LookUp.DROPS: (f"Xのドロップ{_JA_TELL}", f"X{_JA_IS}何を落とす{_JA_ASK}"),
    LookUp.PLAN: (
        f"(Nの?X|X[をが]?N)(の|に|(作|つく)るの?には?)"
        f"(必要な)?(材料|素材|原材料|何が(必要|いる|要る)){_JA_TELL}",
    ),
    LookUp.CRAFTABLE: (
        f"(手持ち|持ち物|今?持って(いる|る)(もの|物))で何[がを]?{_JA_MAKE}{_JA_ASK}",
    ),
    LookUp.ENCHANTMENT: (f"Xの最大レベル{_JA_TELL}",),
}

_PATTERNS = [
    (look_up, re.compile("|".join(f"(?:{pattern})" for pattern in patterns)))
    for table in (_ENGLISH, _RUSSIAN, _JAPANESE)
    for look_up, patterns in table.items()
]
_ONLY_A_NAME = re.compile("(for |of |для )?(N ?(of )?)?X( ?N)?")
_SAME_OF_ANOTHER = re.compile(
    "((what|how|wat) (about|bout) |(same )?for |для )?((N (of )?)?X( ones?| version)?|N)|[XN]は"
)


def look_up_in(frame: str) -> LookUp | None:
    """Return the look-up that a frame asks for, or None if it asks for more or something else."""
    return next((look_up for look_up, pattern in _PATTERNS if pattern.fullmatch(frame)), None)


def is_only_a_name(frame: str) -> bool:
    """Return True for the frame of one name, perhaps with a count."""
    return bool(_ONLY_A_NAME.fullmatch(frame))


def asks_the_same(frame: str) -> bool:
    """Return True for the frame of a follow-up such as "what about the casing?"."""
    return bool(_SAME_OF_ANOTHER.fullmatch(frame))
