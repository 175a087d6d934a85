"""The settings file's keys, their ranges and their defaults."""

import re
from importlib import resources
from typing import Annotated

from msgspec import Meta, field

from bridge.common.wording import did_you_mean
from bridge.config.assistant import Action, Trigger
from bridge.config.decoding import Limit, Strict

_Seconds = Annotated[float, Meta(ge=0, le=86_400)]


class Gateway(Strict, frozen=True):
    enabled: bool = False
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65_535)] = 8765


class Datapacks(Strict, frozen=True):
    minute_limit: Limit = 20
    daily_limit: Limit = 500


class Settings(Strict, frozen=True):
    command_permission_level: Annotated[int, Meta(ge=0, le=4)] = 2
    confirm_risky_commands: bool = True
    trust_offline_ops: bool = False

    request_timeout_seconds: Annotated[float, Meta(ge=1, le=600)] = 60
    max_concurrent_requests: Annotated[int, Meta(ge=1, le=100)] = 1
    penalty_curve_factor: Annotated[float, Meta(gt=0, le=1e12)] = 4.0
    rate_limit_seconds: _Seconds = 60
    server_error_seconds: _Seconds = 120
    timeout_cooldown_seconds: _Seconds = 60
    connection_failure_seconds: _Seconds = 300

    debug_logging: bool = False
    flush_interval_minutes: Annotated[float, Meta(gt=0, le=525_600)] = 180
    max_log_files: Annotated[int, Meta(ge=1, le=10_000)] = 20
    chat_patterns: tuple[str, ...] = ()
    plugin_timeout_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30

    triggers: tuple[Trigger, ...] = (Trigger(prefix="!ai"),)
    actions: tuple[Action, ...] = ()
    datapacks: Datapacks = field(default_factory=Datapacks)
    gateway: Gateway = field(default_factory=Gateway)

    def __post_init__(self) -> None:
        for index, pattern in enumerate(self.chat_patterns):
            _check_chat_pattern(pattern, f"chatPatterns[{index}]")
        _refuse_twins("triggers", "prefix", [trigger.prefix for trigger in self.triggers])
        _refuse_twins("actions", "name", [action.name for action in self.actions])
        prefixes = [trigger.prefix.casefold() for trigger in self.triggers]
        for action in self.actions:
            for prefix in (p for p in action.triggers if p.casefold() not in prefixes):
                hint = did_you_mean(prefix, prefixes)
                raise ValueError(
                    f"the action {action.name} is for {prefix}, which is no trigger.{hint}"
                )


def default_file() -> bytes:
    return resources.files(__package__).joinpath("default_settings.toml").read_bytes()


def _check_chat_pattern(pattern: str, where: str) -> None:
    try:
        groups = re.compile(pattern).groupindex
    except re.error as error:
        raise ValueError(f"{where} is not a regular expression: {error}") from None
    if not {"player", "text"} <= groups.keys():
        raise ValueError(f"{where} needs two named groups, (?P<player>...) and (?P<text>...)")


def _refuse_twins(section: str, key: str, names: list[str]) -> None:
    folded = [name.casefold() for name in names]
    for name in folded:
        if folded.count(name) > 1:
            raise ValueError(f"two {section} have the {key} {name}. Give each its own")
