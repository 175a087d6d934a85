"""A datapack's questions, on a server whose staff have approved an answer."""

from tests.knowledge.test_approved_answers import ANSWER, QUESTION, teach


def test_a_pack_gets_the_approved_answer_only_with_knowledge_on(author, provider):
    teach(author.server.folder)
    steve = author.server.join("Steve")
    provider.replies("No idea.", "yes")

    for_player = author.call("ask", f'prompt:"{QUESTION}",persona:"!ai"', steve)
    for_nobody = author.call("ask", f'prompt:"{QUESTION}",knowledge:true')
    author.call("ask", f'prompt:"{QUESTION}"')
    author.call("ask", f'prompt:"{QUESTION}",knowledge:true,choices:["yes","no"]')

    assert for_player["text"] == for_nobody["text"] == ANSWER
    assert [ANSWER in request.prompt for request in provider.requests] == [False, True]
