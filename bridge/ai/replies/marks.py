"""The marks that models write around reasoning, tool calls and turns.

A server normally removes them. One with a wrong chat template passes them on as text.
"""

import re
from enum import Enum, auto


class Mark(Enum):
    """The kinds of markup that can appear in a model's text."""

    THOUGHT_START = auto()
    THOUGHT_END = auto()
    CHANNEL = auto()
    """The header of one of gpt-oss's messages, with or without its special tokens."""
    MESSAGE_END = auto()
    """Ends a message for gpt-oss, and the whole turn for Phi."""
    OWN_TURN_START = auto()
    TURN_END = auto()
    """The end of the model's turn, or the start of someone else's."""
    CALL = auto()
    NOISE = auto()
    """A special token that only has to be removed."""
    FENCE = auto()
    CODE = auto()
    JSON = auto()
    FUNCTION = auto()
    """A word at the start of a line that is followed by arguments."""


_THOUGHT_TAG = r"(?i:(?:\w{1,12}:)?(?:think|thinking|thought))"
_CALL_TAG = r"(?i:(?:\w{1,12}:)?(?:tool_?calls?|function_?calls?|tool_use))"
_DSML = r"\s?[|｜]{1,2}\s?DSML\s?[|｜]{1,2}[^<>]{0,200}>"
_RECIPIENT = r"\s?to=[\w.-]{1,100}"
_CHANNEL = "(?:analysis|commentary|final)"
_OWN_ROLE = r"\s?(?:assistant|model)\b"
_CALL_BODY = r"(?=\s*+(?:[{\[<`]|\Z|[\w.-]++\s*+(?:[({<]|\Z)))"
_NAME_AND_ARGUMENTS = r'\s*+\{\s*+"name":\s*+"[\w.-]{1,100}",\s*+"arguments"'
_MESSAGE_START = r"""[A-ZА-Я\u3040-\u9fff\d\n*#`"{\[]|- |<\|message\|>"""

# These are ordinary words, except in a text that opens with one of gpt-oss's headers.
SPACED_CHANNEL = re.compile(rf"assistant\s{{1,2}}{_CHANNEL}(?![a-z])")
CHANNEL_OPENING = re.compile(rf"\s*+(?:analysis|commentary|assistant\s{{0,2}}{_CHANNEL})")

# Where two forms start at the same place, the earlier one here wins.
FORMS: dict[Mark, tuple[str, ...]] = {
    Mark.THOUGHT_START: (
        rf"<{_THOUGHT_TAG}>",
        r"(?:\A\s*+|(?<=</reasoning>))<reasoning>",  # Elsewhere it may be a command's argument.
        r"\[THINK\]",  # Mistral
        r"<\|channel>",  # Gemma 4
        r"<unused94>",  # MedGemma
        r"◁think▷",  # Kimi
        r"<\|(?:START_THINKING|begin_of_thought)\|>",
    ),
    Mark.THOUGHT_END: (
        rf"</(?:{_THOUGHT_TAG}|reasoning)>",
        r"\[/THINK\]",
        r"<channel\|>|<unused95>",
        r"◁/think▷",
        r"<\|(?:END_THINKING|end_of_thought)\|>",
    ),
    Mark.CHANNEL: (
        rf"(?:<\|end\|>\s*+)?(?:<\|start\|>)?(?:assistant)?(?:{_RECIPIENT})?"
        rf"<\|channel\|>\s?{_CHANNEL}(?:{_RECIPIENT})?"
        r"(?:\s?(?:<\|constrain\|>)?\w{0,12}<\|message\|>)?",
        rf"(?:<\|end\|>\s*+)?(?:<\|start\|>)?assistant{_CHANNEL}(?:{_RECIPIENT})?",
        rf"{SPACED_CHANNEL.pattern}(?:{_RECIPIENT})?",
        r"\A\s*+(?:(?:analysis|commentary) )?to=functions\.",
        rf"\A\s*+(?:analysis|final)(?={_MESSAGE_START})",
        r"\A\s*+analysis(?=[^\W_]| [A-ZА-Я])",  # Not after `final`, which begins other words.
    ),
    Mark.MESSAGE_END: (r"<\|end\|>",),
    Mark.OWN_TURN_START: (
        rf"(?:<\|im_start\|>|<start_of_turn>|<\|turn>|<\|start\|>){_OWN_ROLE}",
        rf"<\|(?:start_header_id|header_start|start_of_role)\|>{_OWN_ROLE}",
        r"<[|｜](?i:assistant)[|｜]>",
        r"(?:\A|(?<=[.!?]))assistant\n\n",  # Llama 3's header without its special tokens.
    ),
    Mark.TURN_END: (
        r"<\|(?:im_end|im_start|endoftext|end_of_text|eot_id|eom_id|eot|eom|return|call|start"
        r"|start_header_id|header_start|start_of_role|end_of_turn|END_OF_TURN_TOKEN"
        r"|user|system|observation)\|>",
        r"</?(?:end_of_turn|start_of_turn)>",
        r"<(?:eos|seed:eos|turn\||\|turn|\|tool_response)>",
        rf"<tool_response>(?!{_NAME_AND_ARGUMENTS})",
        r"<[|｜](?:end▁of▁sentence|User|tool▁outputs?▁begin)[|｜]>",
        r"</s>|\[INST\]|\[TOOL_RESULTS\]",
    ),
    Mark.CALL: (
        rf"<{_CALL_TAG}>{_CALL_BODY}",  # Qwen, Hermes, GLM, SmolLM and many more
        r"<tools>(?=\s*+\{)",  # Qwen2.5-Coder
        rf"<tool_response>(?={_NAME_AND_ARGUMENTS})",  # SmolLM3 sometimes takes the wrong tag.
        r"<(?:function=|(?:function|invoke) name=)",
        rf"<{_DSML}",  # DeepSeek
        r"<[|｜]tool[▁_]calls?[▁_](?:section_)?(?:begin|start)[|｜]>",  # DeepSeek, Kimi, LFM
        r"<\|(?:python_tag|python_start|tool_call|START_ACTION)\|>",  # Llama, Granite, Cohere
        r"<\|tool_call>|<start_function_call>",  # Gemma
        r"\[TOOL_CALLS\]|\[TOOL_REQUEST\]",  # Mistral, LM Studio
    ),
    Mark.NOISE: (
        r"<[|｜][\w▁]{2,40}[|｜]>",
        r"<(?:bos|pad|unused\d{1,4}|tool_call\|)>",
        rf"</{_DSML}",
        rf"</{_CALL_TAG}>",
        r"\Athought\n",  # The name of Gemma 4's channel without its special tokens.
    ),
    Mark.FENCE: (r"```\w{0,20}",),
    Mark.CODE: (r"`",),
    Mark.JSON: (r"""(?:\[\s{0,20})?\{\s{0,20}["']""", r'\A\s*+\[\s{0,20}"'),
    Mark.FUNCTION: (r"(?:(?m:^)|(?<=>))\[?(?:call:)?[\w.-]{1,100}+(?=[({]|\[ARGS\])",),
}

# The look-ahead lets the search skip ordinary letters quickly.
ANY_MARK = re.compile(
    r"(?:(?=[<\[{`◁])|(?=assistant)|(?<![^\n>]))(?:"
    + "|".join(f"(?P<{mark.name}>{'|'.join(forms)})" for mark, forms in FORMS.items())
    + ")"
)
CALL_MARK = re.compile("|".join(FORMS[Mark.CALL]))
THOUGHT_END = re.compile("|".join(FORMS[Mark.THOUGHT_END]))
ANSWER_START = re.compile(rf"(?:{THOUGHT_END.pattern}|<\|message\|>|assistant\s?final)\Z")
# The end of a turn and the start of the next, which together end an answer even inside code.
_TURN_END = "|".join(FORMS[Mark.TURN_END] + FORMS[Mark.MESSAGE_END])
NEXT_TURN = re.compile(rf"(?:{_TURN_END})\s*+(?:{_TURN_END}|(?i:user|human|assistant)[:\n])")
# Marks that an answer may also use as a word, as in `/note <thought>`.
WORD_LIKE_MARK = re.compile(
    rf'</?{_THOUGHT_TAG}>|<(?:eos|bos|pad|/s)>|<(?:function=|\w+ name=)[\w:."]{{1,100}}>'
)

# The end of a text that may still grow into a mark.
UNFINISHED_MARK = re.compile(
    r"(?:(?:<\|end\|>\s*)?<\|(?:start|channel)\|>(?:(?!<\|message\|>).){0,150}"
    r"|(?:<\|(?:im_start|start_header_id|header_start|start_of_role)\|>|<start_of_turn>|<\|turn>)"
    r"\s?\w{0,9}"
    r"|<(?:(?:[^\s<>]|\s?[|｜])[^<>\n]{0,80})?"
    r"|<tools>\s*\{?\s*|assistantcommentary(?: t?o?=?)?"
    r"|\[/?[A-Z_]{0,12}|◁/?\w{0,5}|`+|(?:\[\s{0,20})?\{\s{0,20}|\[\s{0,20})\Z"
)
# What is left when the cap on an answer falls inside a special token.
CUT_MARK = re.compile(
    r"(?:<[|｜][\w▁]{0,40}[|｜]?|\[TOOL_[A-Z]*"
    r"|</?(?:(?:end|start|tool|function)_\w*|end|eos|thi(?:nk?)?|unused\d*))\Z"
)
# Marks that are plain words, so that only their whole length tells them from text.
WORD_MARKS = ("assistantanalysis", "assistantcommentary", "assistantfinal", "assistant\n\n")
OPENING_WORD_MARKS = (
    "commentary to=functions.",
    "to=functions.",
    "final-",
    *(f"assistant{space}{channel}" for space in " \n" for channel in ("analysis", "final")),
)

# The names of models whose template opens the reasoning, so that only its end is marked.
THINKING_MODEL = re.compile(r"(?i)(?<![a-z\d])(?:r1|qwq|thinking)(?![a-z\d])")

# How reasoning tends to begin. A text that begins so is not shown until it is known to be the
# answer, since the model's template may have opened a block of which only the end is marked.
REASONING_OPENINGS = (
    "analysis",
    "thought\n",
    "Thinking Process",
    "The user ",
    "The player ",
    "We need to ",
    "I need to ",
    "Let me think",
    *(
        f"{interjection}, {rest}"
        for interjection in ("Okay", "Ok", "Alright", "Hmm", "First")
        for rest in ("the user", "the player", "so the user", "so I need", "let me", "let's see")
    ),
)
