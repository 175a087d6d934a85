"""The commands that list, count and dismiss reports."""

from collections.abc import Sequence

import msgspec

from bridge.commands.command import Channel, Effect, Group, Sender
from bridge.commands.paging import ListPage
from bridge.commands.parser.arguments import Token
from bridge.common.errors import BridgeError
from bridge.common.i18n import N_, _
from bridge.features.oversight import listing
from bridge.features.oversight.recorder import Recorder
from bridge.features.oversight.reports import Report, digest_of
from bridge.knowledge.service import Knowledge
from bridge.text.spans import Part, Reply, Span, faint, shorten, styled

COMMANDS = Group(page=listing.PAGE, id=Token(lambda recorder: _ids(recorder)))

_SHOWN_IN_GAME = 3
_SHOWN_ON_PAGE = 5
_CHAT_IS_PUBLIC = N_(
    "All players see what you send in chat. To keep this question private, use a terminal."
)
_NOT_IN_DATA = ("playerUuid", "reporterUuid", "hiddenUntil", "approvedDigest")


@COMMANDS.command("ai reports [page]", "List the answers that players have reported as wrong")
async def show_reports(recorder: Recorder, sender: Sender, number: int = 1) -> Reply:
    await recorder.catch_up()
    reports = recorder.reports.newest_first(recorder.shown_period())
    page = ListPage(reports, number, listing.row_limit(sender, _SHOWN_IN_GAME, _SHOWN_ON_PAGE))
    corrected = {report.id for report in page.rows if await _is_corrected(recorder, report)}
    shown = await _as_sender_may_read(recorder, sender, page.rows)
    data = {
        **page.data,
        "isOn": recorder.settings.days > 0,
        "reports": [_report_data(one, is_corrected=one.id in corrected) for one in shown],
    }
    if not shown:
        empty = N_(
            "No answer has been reported. Players can report an answer by clicking [wrong?]."
        )
        return Reply.say(empty if recorder.settings.days else listing.OFF, data=data)
    reply = Reply.say("Reported answers: {number}", number=len(reports), data=data)
    for report in shown:
        reply = reply.lines(_report_lines(report, sender, is_corrected=report.id in corrected))
    return page.with_footer(reply, sender, "ai reports")


@COMMANDS.command("ai reports count", "Show how many reports are waiting")
async def count_reports(recorder: Recorder, sender: Sender) -> Reply:
    await recorder.catch_up()
    total = len(_ids(recorder))
    data = {"total": total, "isOn": recorder.settings.days > 0}
    return Reply.say("Reported answers: {number}", number=total, data=data)


def _ids(recorder: Recorder) -> list[str]:
    """Return the id of each report that the list shows."""
    return [report.id for report in recorder.reports.newest_first(recorder.shown_period())]


def _guard_id(recorder: Recorder, sender: Sender, report_id: str) -> None:
    """Refuse an unknown report, before the sender is asked to confirm."""
    if report_id.lower() not in _ids(recorder):
        raise BridgeError(
            "There is no report {id}. See dbwapi ai reports.", id=shorten(report_id, 40)
        )


@COMMANDS.command("ai reports dismiss <id>", "Delete a report", Effect.RISKY, _guard_id)
async def dismiss(recorder: Recorder, sender: Sender, report_id: str) -> Reply:
    report_id = report_id.lower()
    recorder.reports.delete(lambda report: report.id == report_id)
    await recorder.host.state.purge()
    return Reply.say("Dismissed the report {id}.", id=report_id, data={"id": report_id})


async def _is_corrected(recorder: Recorder, report: Report) -> bool:
    """Return True if the question has an approved answer that it did not have when reported."""
    approved = await recorder.host.shared(Knowledge).approved.same(report.question)
    return approved is not None and digest_of(approved.answer) != report.approved_digest


async def _as_sender_may_read(
    recorder: Recorder, sender: Sender, reports: Sequence[Report]
) -> list[Report]:
    """Return the reports, without the text that this sender may not read.

    A report that may have been faked is also hidden in the game for a minute, or an op could fake
    one and read it before its player could withdraw it.
    """
    reads_private = await listing.may_read_private(recorder.host, sender)
    now = recorder.host.clock()

    def may_read(report: Report) -> bool:
        is_anothers = sender.player and sender.player.uuid != report.player_uuid
        is_held = is_anothers and now < report.hidden_until
        return report.is_public or (reads_private and not is_held)

    return [
        one if may_read(one) else msgspec.structs.replace(one, question="", answer="", facts=[])
        for one in reports
    ]


def _report_data(report: Report, *, is_corrected: bool) -> dict[str, object]:
    """Return a report as `--json` shows it."""
    fields = msgspec.to_builtins(report)
    data = {key: field for key, field in fields.items() if key not in _NOT_IN_DATA}
    return data | {"isCorrected": is_corrected}


def _report_lines(report: Report, sender: Sender, *, is_corrected: bool) -> list[list[Part]]:
    """Format a report: a heading, the question and answer, the facts, and what to do."""
    notes = [] if report.is_public else [_("private")]
    notes += listing.origin_notes(report.kind, report.model)
    if report.reporter_uuid != report.player_uuid:
        notes.append(_("reported by {player}", player=report.reporter))
    heading = listing.heading(report.time, report.player, report.trigger, notes)
    if is_corrected:
        heading += [" ", Span(_("corrected"), "green")]
    if report.question:
        body = listing.exchange_lines(sender, report.question, report.answer)
        body += _fact_lines(report, sender)
    else:
        hidden = _(
            "This report is private, so its text is hidden here. To read it, run dbwapi "
            "ai reports in a terminal."
        )
        body = [["  ", faint(hidden)]]
    return [heading, *body, *_action_lines(report, sender, is_corrected=is_corrected)]


def _fact_lines(report: Report, sender: Sender) -> list[list[Part]]:
    """Return the facts that the model had. The game shows their places, with the text on hover."""
    if not report.facts:
        return [["  ", faint(_("The model was given no facts."))]] if report.model else []
    if sender.player:
        places = [Span(f" [{fact.place}]", "gray", hover=fact.text) for fact in report.facts]
        return [["  ", _("Facts:"), *places]]
    lines: list[list[Part]] = [[f"    [{fact.place}] ", faint(fact.text)] for fact in report.facts]
    return [["  ", _("Facts:")], *lines]


def _action_lines(report: Report, sender: Sender, *, is_corrected: bool) -> list[list[Part]]:
    """Return the ways to deal with a report: links in the game, and elsewhere whole commands."""
    dismissal = f"ai reports dismiss {report.id}"
    if not sender.player:
        return [["  ", styled("To dismiss it: {link}", link=sender.link(dismissal))]]
    dismiss_button = sender.link(dismissal, _("[dismiss]"))._replace(hover=_("Delete this report"))
    line: list[Part] = ["  ", dismiss_button]
    if report.question and not is_corrected:
        line += [" ", listing.teach_link(sender, report.question)]
        if sender.channel is Channel.CHAT and not report.is_public:
            line += [" ", faint(_(_CHAT_IS_PUBLIC))]
    return [line]
