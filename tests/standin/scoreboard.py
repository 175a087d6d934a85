"""Objectives, and each holder's score in them."""

from dataclasses import dataclass, field

from .reader import CommandError


@dataclass
class Objective:
    criterion: str
    scores: dict[str, int] = field(default_factory=dict)
    may_trigger: set[str] = field(default_factory=set)

    def reset(self, holder: str) -> None:
        self.scores.pop(holder, None)
        self.may_trigger.discard(holder)


@dataclass
class Scoreboard:
    objectives: dict[str, Objective] = field(default_factory=dict)

    def objective(self, name: str) -> Objective:
        if name not in self.objectives:
            raise CommandError(f"Unknown scoreboard objective '{name}'")
        return self.objectives[name]

    def score(self, holder: str, name: str) -> int | None:
        return self.objectives[name].scores.get(holder) if name in self.objectives else None

    def holders(self) -> list[str]:
        return sorted({holder for each in self.objectives.values() for holder in each.scores})

    def forget(self, holder: str) -> None:
        for objective in self.objectives.values():
            objective.reset(holder)
