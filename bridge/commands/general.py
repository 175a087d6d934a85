"""Commands that belong to no group."""

from bridge.commands.call import ROOT, Call, Group
from bridge.commands.syntax import usage_line
from bridge.common.errors import BridgeError
from bridge.common.text import Part, Reply, faint, value
from bridge.common.version import VERSION
from bridge.parser.arguments import Rest

COMMANDS = Group()
CONFIRM = "confirm <code>"


@COMMANDS.add("status", "Count key names, models and errors")
async def status(call: Call) -> Reply:
    config, errors = call.core.config, call.core.errors.held
    counts = {
        "keyNames": len(config.key_names),
        "models": len(config.models),
        "aiErrors": len(errors["ai"]),
        "dbErrors": len(errors["db"]),
    }
    return Reply.ok(
        "Key names: ", value(counts["keyNames"]), ", models: ", value(counts["models"]),
        ", AI errors: ", value(counts["aiErrors"]), ", store errors: ", value(counts["dbErrors"]),
        data=counts,
    ).warn(*config.warnings()[:5])  # fmt: skip


@COMMANDS.add("version", "Show the bridge's version")
async def version(call: Call) -> Reply:
    return Reply.ok("AI DataBase wAPI bridge ", value(VERSION), data={"version": VERSION})


@COMMANDS.add("help [command]", "List the commands, or explain some", command=Rest())
async def show_help(call: Call, topic: str = "") -> Reply:
    words = topic.lstrip("/!").removeprefix(ROOT).split()
    steps = call.tree.parse(" ".join([ROOT, *words])).steps
    if words and len(steps) == 1:
        raise BridgeError(
            "There is no such command here. See dbwapi help; for init, run and doctor, see "
            "dbwapi --help in a shell."
        )
    commands = list(dict.fromkeys(steps[-1].node.commands()))
    data = [{"usage": command.usage, "summary": command.summary} for command in commands]
    if words or not call.sender.player:
        return Reply.ok("Commands:", data=data).lines(usage_line(call.sender, c) for c in commands)

    # All of them would scroll out of a chat window.
    lines: list[list[Part]] = []
    for name, node in steps[-1].node.literals.items():
        if node.literals:
            lines.append(
                [call.sender.link(f"help {name}", name), faint(f" {'|'.join(node.literals)}")]
            )
        else:
            lines += [
                usage_line(call.sender, command) for command in dict.fromkeys(node.commands())
            ]
    return Reply.ok("Commands. Click a group for more:", data=data).lines(lines)


@COMMANDS.add(CONFIRM, "Go ahead with what you asked for")
async def confirm(call: Call, code: str) -> Reply:
    return await call.confirmations.release(call.sender.identity, code)()
