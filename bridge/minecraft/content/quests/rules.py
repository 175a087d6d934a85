"""Reads the settings that decide when a quest is shown and can be done."""

from typing import Any

from bridge.minecraft.content.packs import listed
from bridge.minecraft.content.quests.files import flag
from bridge.minecraft.content.quests.model import Rules


def read_rules(
    quest: dict[str, Any],
    chapter: dict[str, Any],
    settings: dict[str, Any],
    *,
    dependencies: tuple[str, ...],
    shown_in: str,
) -> Rules:
    """Return a quest's rules. It takes what it does not set from its chapter, or from the book."""

    def inherited(key: str, chapter_key: str) -> bool:
        return flag(quest, key, default=flag(chapter, chapter_key))

    requirement = str(quest.get("dependency_requirement", "all_completed"))
    modes = [part.get("progression_mode", "default") for part in (quest, chapter, settings)]
    mode = next((mode for mode in modes if mode != "default"), "linear")
    until_visible_key = "hide" if "hide" in quest else "hide_until_deps_visible"  # Its old name.
    return Rules(
        id=quest["id"],
        chapter=shown_in,
        tasks=tuple(task["id"] for task in listed(quest.get("tasks"))),
        dependencies=dependencies,
        needed=_count_needed(quest, requirement, len(dependencies)),
        needs_only_start=requirement in ("all_started", "one_started"),
        is_flexible=mode == "flexible",
        is_optional=flag(quest, "optional"),
        is_repeatable=inherited("can_repeat", "default_repeatable_quest"),
        is_sequential=inherited("require_sequential_tasks", "require_sequential_tasks"),
        is_invisible=flag(quest, "invisible"),
        tasks_to_reveal=_count(quest, "invisible_until_tasks"),
        hides_until_met=inherited("hide_until_deps_complete", "hide_quest_until_deps_complete"),
        hides_until_visible=inherited(until_visible_key, "hide_quest_until_deps_visible"),
        hides_details=inherited(
            "hide_details_until_startable", "hide_quest_details_until_startable"
        ),
        hides_text=inherited("hide_text_until_complete", "hide_text_until_complete"),
        most_branches=_count(quest, "max_completable_dependents"),
    )


def _count_needed(quest: dict[str, Any], requirement: str, dependencies: int) -> int:
    """Return how many of a quest's dependencies must be met."""
    if not dependencies:
        return 0
    if least := _count(quest, "min_required_dependencies"):
        return least
    return 1 if requirement in ("one_completed", "one_started") else dependencies


def _count(quest: dict[str, Any], key: str) -> int:
    """Return a setting that is a count, within the range of the mod's integers."""
    return min(max(int(quest.get(key, 0)), 0), 2**31)
