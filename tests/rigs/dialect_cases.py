"""Plays one of `provider-dialects.jsonl` against anything that fails over between two mocks."""

from tests.harness import cases
from tests.mock_provider import completion

CASES = cases("provider-dialects")


def behaviour(case):
    def respond(request):
        if _rejects(case["rejects"], request.body):
            return case["status"], case["headers"], case["body"].encode()
        return completion("first")

    return respond


def request_body(case, question):
    system = [{"role": "system", "content": "You help players."}] if case["via"] == "chat" else []
    before = case["request"].get("messages", system)
    return case["request"] | {"messages": [*before, {"role": "user", "content": question}]}


def fault(case, ask, first, second):
    """Say how it went wrong, if it did. `ask` takes a body, and returns the answer or None."""
    first.behaviour = behaviour(case)
    second.replies("second")
    answer = ask(request_body(case, "One?"))
    right = {"same_model": "first", "next_model": "second", "refused": None}[case["expect"]]
    if answer != right or (right != "second" and second.requests):
        return f"the answer was {answer}, after {len(second.requests)} requests to the second model"
    if right == "first":
        before = len(first.requests)
        if ask(request_body(case, "Two?")) != "first" or len(first.requests) != before + 1:
            return "the lesson was not remembered"
    return None


def _rejects(rule, body):
    (kind, what), messages = next(iter(rule.items())), body["messages"]
    match kind:
        case "any" | "all" | "missing":
            sent = [name in body for name in what]
            return {"any": any(sent), "all": all(sent), "missing": not any(sent)}[kind]
        case "role":
            return any(message["role"] == what for message in messages)
        case "message_field":
            return any(what in message for message in messages)
    return True
