"""The commands that save, list and remove approved answers."""

from bridge.commands.command import Effect, Group, Sender
from bridge.commands.paging import ListPage
from bridge.commands.parser.arguments import Integer
from bridge.commands.parser.reader import quote
from bridge.common.i18n import _
from bridge.host import Host
from bridge.knowledge.approved.file import ApprovedAnswer
from bridge.knowledge.approved.service import checked_answer
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Part, Reply, faint, shorten, styled, value

ANSWER_COMMANDS = Group()

_PAGE_SIZE = 20
_PAGE_SIZE_IN_GAME = 5
_SHOWN_LENGTH = 100


def _check_answer(_host: Host, _sender: Sender, question: str, answer: str) -> None:
    checked_answer(question, answer)


@ANSWER_COMMANDS.command(
    "ai teach <question> <answer>",
    "Save an approved answer to a question. Put the question and the answer in quotes",
    Effect.RISKY,
    _check_answer,
)
async def teach(host: Host, _sender: Sender, question: str, answer: str) -> Reply:
    approved = checked_answer(question, answer)
    old = await host.shared(Knowledge).approved.teach(approved)
    reply = Reply.say(
        "Saved the approved answer to: {question}",
        question=approved.question,
        data=approved._asdict() | {"replaced": old.answer if old else None},
    )
    return reply.line(_old_answer(old)) if old else reply


@ANSWER_COMMANDS.command("ai unteach <question>", "Remove an approved answer", Effect.RISKY)
async def unteach(host: Host, _sender: Sender, question: str) -> Reply:
    old = await host.shared(Knowledge).approved.remove(question)
    return Reply.say(
        "Removed the approved answer to: {question}", question=old.question, data=old._asdict()
    ).line(_old_answer(old))


@ANSWER_COMMANDS.command("ai answers [page]", "List the approved answers", page=Integer(1))
async def list_answers(host: Host, sender: Sender, number: int = 1) -> Reply:
    approved = host.shared(Knowledge).approved
    answers = await approved.all()
    size = _PAGE_SIZE_IN_GAME if sender.channel.is_through_log else _PAGE_SIZE
    page = ListPage(answers[::-1], number, size)
    problem = approved.describe_problem()
    data = {
        "answers": [answer._asdict() for answer in page.rows],
        "file": str(approved.path),
        "problem": problem,
        **page.data,
    }
    reply = Reply.say(
        "Approved answers in {path}: {number}", path=approved.path, number=len(answers), data=data
    ).lines(_answer_lines(sender, answer) for answer in page.rows)
    if not answers:
        link = sender.link("ai teach ", sender.link('ai teach "<question>" "<answer>"').text)
        reply = reply.line(styled("To add an approved answer, send {command}", command=link))
    return page.with_footer(reply, sender, "ai answers").warn(problem)


def _answer_lines(sender: Sender, approved: ApprovedAnswer) -> list[Part]:
    """Format a question with its answer indented under it. The game gets less, and a button."""
    if not sender.channel.is_through_log:
        return [value(approved.question), *(f"\n  {line}" for line in approved.answer.split("\n"))]
    button = sender.link(f"ai unteach {quote(approved.question)}", _("[remove]"))
    return [value(approved.question), " ", button, f"\n  {_in_brief(approved)}"]


def _old_answer(old: ApprovedAnswer) -> Part:
    return faint(_("The old answer was: {answer}", answer=_in_brief(old)))


def _in_brief(approved: ApprovedAnswer) -> str:
    return shorten(" ".join(approved.answer.split()), _SHOWN_LENGTH)
