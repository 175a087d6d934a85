"""Texts as models write them when a server leaves their marks in, and texts that only look so."""

ANSWER = "Feed it bones."
FOOD = '{"food": "bread", "count": 3}'
CALL = f'{{"name": "give_food", "arguments": {FOOD}}}'
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "give_food",
            "parameters": {
                "properties": {"food": {"type": "string"}, "count": {"type": "integer"}}
            },
        },
    },
    {"type": "function", "function": {"name": "get_time", "parameters": {"properties": {}}}},
]

# A player should read ANSWER for each of these.
MARKED_ANSWERS = {
    "thinking": f"<thinking>\nA secret.\n</thinking>\n\n{ANSWER}",
    "seed": f"<seed:think>A secret.</seed:think>{ANSWER}<seed:eos>",
    "reasoning": f"<reasoning>A </reasoning><reasoning>secret.</reasoning>{ANSWER}",
    "mistral": f"[THINK]A secret.[/THINK]{ANSWER}</s>[INST] A secret? [/INST]",
    "kimi": f"◁think▷A secret.◁/think▷{ANSWER}",
    "cohere": "<|START_THINKING|>A secret.<|END_THINKING|>"
    f"<|START_RESPONSE|>{ANSWER}<|END_RESPONSE|>",
    "gemma 4": f"<|channel>thought\nA secret.\n<channel|>{ANSWER}<turn|>",
    "gemma 4, opened by the template": f"thought\nA secret.\n<channel|>{ANSWER}",
    "gemma 4, empty and unmarked": f"thought\n{ANSWER}",
    "opened by the template": f"Okay, the user wants a secret.\nSo be it.\n</think>\n\n{ANSWER}",
    "a call inside a thought": f"<think>Maybe <tool_call>{CALL}</tool_call>? No.</think>{ANSWER}",
    "harmony": "<|channel|>analysis<|message|>A secret.<|end|><|start|>assistant"
    f"<|channel|>final<|message|>{ANSWER}<|return|>",
    "harmony, final only": f"<|start|>assistant<|channel|>final<|message|>{ANSWER}<|end|>",
    "harmony, opened by the template": "We need to answer a secret.<|end|><|start|>assistant"
    f"<|channel|>final<|message|>{ANSWER}",
    "harmony, unmarked": f"analysisA secret.\nAnother.assistantfinal{ANSWER}",
    "harmony, unmarked with spaces": f"analysis a secret.\nAnother. assistantfinal {ANSWER}",
    "qwen's next turn": f"{ANSWER}<|im_end|>\n<|im_start|>user\nA secret?<|im_end|>",
    "qwen's next turn with no end": f"{ANSWER}\n<|im_start|>user\nA secret?",
    "qwen's own header": f"<|im_start|>assistant\n{ANSWER}<|endoftext|>Human: a secret",
    "llama's next turn": f"{ANSWER}<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\nMore",
    "llama's own header": f"<|start_header_id|>assistant<|end_header_id|>\n\n{ANSWER}",
    "llama's next turn, unmarked": f"{ANSWER}assistant\n\nA secret.",
    "gemma's next turn": f"{ANSWER}<end_of_turn>\n<start_of_turn>user\nA secret?",
    "phi": f"{ANSWER}<|end|><|user|>A secret?",
    "deepseek": f"{ANSWER}<｜end▁of▁sentence｜>",
    "a token cut by the cap": f"{ANSWER}<|im_e",
    "gemma's token cut by the cap": f"{ANSWER}<end_of_tu",
    "gemma's end as a closing tag": f"{ANSWER}</end_of_turn>",
    "gemma's start as a closing tag": f"{ANSWER}</start_of_turn>",
    "medgemma": f"<unused94>thought\nA secret.\n<unused95>{ANSWER}",
    "harmony, as words": f"analysis a secret. assistant final {ANSWER}",
    "harmony, as lines": f"analysis\nA secret.\nassistant\nfinal\n{ANSWER}",
    "harmony, in lower case": f"analysiswe keep a secret.assistantfinal{ANSWER}",
    "harmony, final on a line": f"final\n{ANSWER}",
}

# Each text, with what a player should read of it.
OTHER_MARKED_ANSWERS = {
    "final3 bones will do.": "3 bones will do.",
    "analysisHm.assistantfinalAsk an assistant final tips.": "Ask an assistant final tips.",
    "final**Bones** will do.": "**Bones** will do.",
    "```\n/give @s bone<|im_end|>\n<|im_start|>user\nA secret\n```": "```\n/give @s bone",
    "Press the ` key.<|im_end|><|im_start|>user A secret `x`": "Press the ` key.",
    "Use ``` marks.<end_of_turn>\n<start_of_turn>user\nA secret ```x```": "Use ``` marks.",
    "Feed it <think> a secret.</think>bones.": "Feed it bones.",
    "Feed it <think>a secret": "Feed it",
    "Type /give @s bone </s>": "Type /give @s bone",
}

# Each of these asks for three bread.
TEXT_CALLS = {
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "hermes, unclosed": f"<tool_call>{CALL}",
    "hermes, twice": f"<tool_call>{CALL}</tool_call>\n<tool_call>{CALL}</tool_call>",
    "hermes, with an invented result": f"<tool_call>{CALL}</tool_call>\nYou have it now.",
    "hermes, in a fence": f"```xml\n<tool_call>\n{CALL}\n</tool_call>\n```",
    "a Python dict": "<tool_call>" + CALL.replace('"', "'") + "</tool_call>",
    "arguments as a string": '<tool_call>{"name": "give_food", "arguments": '
    '"{\\"food\\": \\"bread\\", \\"count\\": 3}"}</tool_call>',
    "qwen's XML": "<tool_call>\n<function=give_food>\n<parameter=food>\nbread\n</parameter>\n"
    "<parameter=count>\n3\n</parameter>\n</function>\n</tool_call>",
    "qwen's XML, unwrapped": "<function=give_food><parameter=food>bread</parameter>"
    "<parameter=count>3</parameter></function>",
    "qwen 2.5 coder": f"<tools>\n{CALL}\n</tools>",
    "smollm3, in the wrong tag": f"<tool_response>\n{CALL}\n</tool_response>",
    "glm": "<tool_call>give_food\n<arg_key>food</arg_key>\n<arg_value>bread</arg_value>\n"
    "<arg_key>count</arg_key>\n<arg_value>3</arg_value>\n</tool_call>",
    "dsml": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="give_food">\n'
    '<｜DSML｜parameter name="food" string="true">bread</｜DSML｜parameter>\n'
    '<｜DSML｜parameter name="count" string="false">3</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜function_calls>",
    "deepseek 3.1": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>give_food<｜tool▁sep｜>{FOOD}"
    "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek r1": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>give_food\n"
    f"```json\n{FOOD}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "minimax": '<minimax:tool_call><invoke name="give_food"><parameter name="food">bread'
    '</parameter><parameter name="count">3</parameter></invoke></minimax:tool_call>',
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.give_food:0"
    f"<|tool_call_argument_begin|>{FOOD}<|tool_call_end|><|tool_calls_section_end|>",
    "mistral's list": f"[TOOL_CALLS] [{CALL}]",
    "mistral's ARGS": f"[TOOL_CALLS]give_food[ARGS]{FOOD}",
    "mistral, unmarked": f"give_food{FOOD}",
    "llama's tag": f'<|python_tag|>{{"name": "give_food", "parameters": {FOOD}}}<|eom_id|>',
    "llama's function": f"<function=give_food>{FOOD}</function>",
    "llama's Python": '[give_food(food="bread", count=3)]',
    "lfm": "<|tool_call_start|>[give_food(food='bread', count=3)]<|tool_call_end|>",
    "gemma 4": '<|tool_call>call:give_food{food:<|"|>bread<|"|>,count:3}<tool_call|>',
    "gemma 3": '```tool_code\nprint(give_food(food="bread", count=3))\n```',
    "cohere": f'<|START_ACTION|>[{{"tool_call_id": "0", "tool_name": "give_food", '
    f'"parameters": {FOOD}}}]<|END_ACTION|>',
    "harmony": "<|channel|>analysis<|message|>A secret.<|end|><|start|>assistant<|channel|>"
    f"commentary to=functions.give_food <|constrain|>json<|message|>{FOOD}<|call|>",
    "harmony, recipient first": "<|start|>assistant to=functions.give_food<|channel|>commentary"
    f" json<|message|>{FOOD}",
    "harmony, unmarked": f"analysisA secret.assistantcommentary to=functions.give_foodjson{FOOD}",
    "bare JSON": CALL,
    "bare JSON with a brace too many": CALL + "}",
    "bare JSON in OpenAI's form": f'{{"tool_calls": [{{"type": "function", "function": {CALL}}}]}}',
    "fenced JSON": f"```json\n{CALL}\n```",
    "bare JSON, twice": f"{CALL}; {CALL}",
    "fenced JSON, twice": f"```json\n{CALL}\n```\n```json\n{CALL}\n```<|im_end|>",
    "bare JSON with another key": f'{{"reason": "Hungry.", {CALL[1:]}',
    "bare JSON with input": f'{{"type": "tool_use", "name": "give_food", "input": {FOOD}}}',
    "bare JSON, flat": f'{{"name": "give_food", {FOOD[1:]}',
    "bare JSON with action": f'{{"action": "give_food", "action_input": {FOOD}}}',
    "a bare Python dict": CALL.replace('"', "'"),
}

BAD_CALLS = {
    "not offered": '<tool_call>{"name": "web_search", "arguments": {}}</tool_call>',
    "one of two not offered": f'[TOOL_CALLS][{CALL}, {{"name": "op", "arguments": {{}}}}]',
    "bare, not offered": '{"name": "web_search", "parameters": {"query": "wolf"}}',
    "bare, not offered, after prose": 'Let me look.\n{"name": "web_search", "arguments": {}}',
    "two bare, not offered": '{"name": "a", "parameters": {}}; {"name": "b", "parameters": {}}',
    "unfinished JSON": f"<tool_call>{CALL[:-8]}",
    "unfinished bare JSON": CALL[:-8],
    "unfinished XML": "<tool_call><function=give_food><parameter=count>3",
    "code": '<|python_tag|>give_food(food=open("x").read())',
}

ORDINARY_TEXTS = [
    "If a < b and b > c, then <3 is a heart.",
    "Type /msg <user> <reasoning> or /function <function>.",
    "analysis shows that iron is better.",
    "Analysis: the final boss is the dragon. Ask an assistant",
    "The user asks, and the server answers.",
    'A pack.mcmeta:\n```json\n{"pack": {"description": "Mine"}}\n```\nSave it.',
    '{"name": "Steve", "level": 3}',
    '{"name": "Steve"}',
    'A call looks like this: {"name": "my_tool", "arguments": {"x": 1}}',
    '{"text": "Qwen ends with <|im_end|> and thinks in <think> tags."}',
    "Qwen writes a <tool_call> tag, then `<|im_end|>` at the end.",
    "```\n<think>an example</think>\n```",
    "It was <s>five</s> six, [see below] and [INFO] too.",
    "give_food(food) is the action, and get_time is a tool.",
    "haha 1110",
    f"Only admins get food, so I will not call {CALL} for you.",
    f"I will not call {CALL}",
    "I will not call " + CALL.replace('"', "'") + " for you.",
    f"I would send this:\n```json\n{CALL}\n```\nAsk an admin instead.",
    f"{CALL}\nThat is how a call looks.",
    'A recipe:\n{"type": "farm:cutting", "tool": "axe", "input": {"item": "oak_log"}}',
    'Click it:\n{"action": "run_command", "value": "/spawn"}',
    '{"function": "minecraft:set_count", "count": 3}',
    "Use /msg <player> <message> or /note <thought> to save one. Then sleep.",
    "Type /note <thought>\nThen sleep.",
    "Run /schedule <function=name> later, or /schedule <function=name>",
    "Use <eos> or </s> to close.",
    "It goes between <think> and </think> tags.",
    "finally, the assistant final exam.",
]
