"""An answer in OpenAI's format."""

import secrets
import time
from typing import Any

from bridge.ai.messages import Answer

Json = dict[str, Any]


def completion(answer: Answer) -> Json:
    choices = [choice(finish_reason(answer), message=message(answer))]
    return head("chat.completion") | {
        "model": answer.model,
        "choices": choices,
        "usage": usage(answer),
    }


def head(kind: str) -> Json:
    return {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "object": kind}


def message(answer: Answer) -> Json:
    content = answer.text or (None if answer.tool_calls else "")
    return answer.as_message() | {"content": content, "refusal": None}


def choice(finish: str | None, **content: Json) -> Json:
    return {"index": 0, **content, "logprobs": None, "finish_reason": finish}


def finish_reason(answer: Answer) -> str:
    return "length" if answer.is_cut_short else "tool_calls" if answer.tool_calls else "stop"


def usage(answer: Answer) -> Json:
    prompt, written = tokens = answer.tokens
    return {"prompt_tokens": prompt, "completion_tokens": written, "total_tokens": tokens.total}
