"""A datapack's question is held to the same rules as a question in chat."""

import pytest

from tests.harness import NO_COOLDOWN, NO_WAIT, say, shell, write
from tests.mock_provider import completion, failure

EMBEDDINGS = '[knowledge]\nembeddingModel = "mock.embedder"\n'
LONG_NOTES = "".join(f"# Plot {n}\nKeep plot {n} tidy, and light it well.\n" for n in range(200))


def answer_or_embed(request):
    if not request.path.endswith("/embeddings"):
        return completion("Answer.")
    return 200, {}, {"data": [{"embedding": [1.0, 0.0]} for _text in request.body["input"]]}


@pytest.fixture
def start(make_author, provider):
    """Start with notes that are too long to be sent whole, and so are searched."""

    def start(settings):
        provider.behaviour = answer_or_embed
        author = make_author(settings=settings, bridge=False)
        write(author.server.folder / "config" / "aidbwapi_knowledge" / "plots.md", LONG_NOTES)
        author.start_bridge()
        return author

    return start


def embedded(provider):
    return [text for request in provider.requests for text in request.body.get("input", [])]


def last_chat_request(provider):
    return [request for request in provider.requests if "messages" in request.body][-1]


def test_a_muted_players_question_goes_to_no_provider(start, provider):
    author = start(EMBEDDINGS)
    steve, alex = author.server.join("Steve"), author.server.join("Alex")
    shell(author.server.folder, "ai", "mute", "Steve")

    refused = author.call("ask", 'prompt:"from Steve",knowledge:true', steve)
    author.call("ask", 'prompt:"from Alex",knowledge:true', alex)

    assert refused["error"] == "MUTED"
    assert "from Alex" in embedded(provider)
    assert not any("from Steve" in str(request.body) for request in provider.requests)


def test_a_question_with_knowledge_counts_once_under_the_minute_limit(start, provider):
    author = start(f"{EMBEDDINGS}[datapacks]\nminuteLimit = 4\n")

    responses = [author.call("ask", f'prompt:"plot {n}?",knowledge:true') for n in range(5)]

    assert [response.get("error") for response in responses] == [None] * 4 + ["RATE_LIMITED"]
    assert "plot 3?" in embedded(provider)
    assert "plot 4?" not in embedded(provider)


def test_an_outage_of_the_chat_model_does_not_lift_the_limit_on_searches(start, provider):
    author = start(f"{NO_WAIT}{EMBEDDINGS}[datapacks]\nminuteLimit = 2\n")
    provider.behaviour = lambda r: answer_or_embed(r) if "input" in r.body else failure(503)

    for number in range(4):
        author.call("ask", f'prompt:"plot {number}?",knowledge:true')

    assert [text for text in embedded(provider) if text.endswith("?")] == ["plot 0?", "plot 1?"]


@pytest.mark.parametrize("has_tools", [True, False])
def test_a_persona_gets_search_tools_only_if_it_has_tools(start, provider, has_tools):
    author = start(f"{NO_COOLDOWN}tools = {str(has_tools).lower()}\n")
    shell(author.server.folder, "knowledge", "list")  # It waits for the first index.

    author.call("ask", 'prompt:"plot 7?",persona:"!ai"')

    request = last_chat_request(provider)
    offered = [tool["function"]["name"] for tool in request.body.get("tools", [])]
    assert offered == (["search_server_notes", "look_up", "plan_crafting"] if has_tools else [])
    assert "Keep plot 7 tidy" in request.prompt


def test_a_persona_has_the_same_system_prompt_as_in_chat(start, provider):
    author = start(f'{NO_COOLDOWN}system = "{"Be brief. " * 100}You speak to {{player}}."\n')
    steve = author.server.join("Steve")
    say(steve, "!ai hello")
    in_chat = last_chat_request(provider).body["messages"]

    author.call("ask", 'prompt:"hello",persona:"!ai"', steve)

    assert last_chat_request(provider).body["messages"] == in_chat
    assert "<player's name> is Steve" in in_chat[-1]["content"]
