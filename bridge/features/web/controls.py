"""Finds the control on the admin page that does the same as a command.

Only a command's own words and its first argument are read, never the sentence around them. An
argument that names nothing does no harm, because each page then shows its usual list.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from bridge.commands.command import ROOT
from bridge.features.web.page import Page, address
from bridge.features.web.pages import knowledge, models, overview, questions, settings


class Control(NamedTuple):
    """Where the admin page does the job of some commands."""

    commands: str
    """A regular expression for the words after `dbwapi`."""
    page: Page
    place: Callable[[str], str] = lambda argument: ""
    """Takes the command's first argument, and returns what follows the page's path in a link."""


def _fixed(place: str) -> Callable[[str], str]:
    return lambda argument: place


def _editor_of(kind: str) -> Callable[[str], str]:
    return lambda name: address("", **{kind: name})


def _models_of(argument: str) -> str:
    """Return the place where models are chosen for a key name, or for `<keyName>.<model>`."""
    return address("", choose=argument.partition(".")[0])


def _field_of(key: str) -> str:
    """Return the place of a setting, such as `gateway.port` or `triggers.!ai.memory`."""
    section, *inner = key.split(".")
    return f"{address('', open=section, block='.'.join(inner[:-1]))}#{key}" if key else ""


_CONTROLS = (
    Control("status|ai (?:usage|overview)", overview.PAGE),
    Control("reload|ai (?:resume|pause)", overview.PAGE, _fixed("#controls")),
    Control("keyname (?:add|presets)", models.PAGE, _fixed("#add-provider")),
    Control("keyname (?:setkey|seturl|budget|remove)", models.PAGE, _editor_of("provider")),
    Control("keyname models|model add", models.PAGE, _models_of),
    Control(
        "model (?:price|limit|priority|enable|disable|reset|remove)",
        models.PAGE,
        _editor_of("model"),
    ),
    Control("(?:model|keyname) (?:list|info)|model move|ai test", models.PAGE),
    Control("ai (?:log|mute)", questions.PAGE),
    Control("ai reports", questions.PAGE, _fixed("?tab=reports")),
    Control("ai unanswered", questions.PAGE, _fixed("?tab=unanswered")),
    Control("ai unmute", questions.PAGE, _fixed("?tab=muted")),
    Control("knowledge (?:preview|note [a-z]+)", knowledge.PAGE),
    Control("knowledge list", knowledge.PAGE, _fixed("?tab=sources")),
    Control("ai (?:teach|answers|unteach)", knowledge.PAGE, _fixed("?tab=answers")),
    Control("config (?:get|set|reset|add|remove)", settings.PAGE, _field_of),
    Control("config persona", settings.PAGE, _fixed("?open=triggers")),
    Control("config rank", settings.PAGE, _fixed("?open=ranks")),
    Control("config [a-z]+", settings.PAGE),
)
_ANY_CONTROL = "|".join(control.commands for control in _CONTROLS)
COMMAND = re.compile(rf"{ROOT} (?P<words>{_ANY_CONTROL})(?![a-z])")
"""Matches the fixed words of each command that has a control."""
_ARGUMENT = re.compile(r" ([^\s,;<\[()、。]+)")


def link_for(command: re.Match[str]) -> tuple[Page, str]:
    """Return the page, and the address of the control, for a match of `COMMAND`."""
    control = next(one for one in _CONTROLS if re.fullmatch(one.commands, command["words"]))
    following = _ARGUMENT.match(command.string, command.end())
    argument = following[1].rstrip(".:") if following else ""
    return control.page, control.page.path + control.place(argument)
