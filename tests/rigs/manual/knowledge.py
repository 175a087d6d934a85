"""The tables of the page on knowledge: the files read, the chat words, and a plan's fields."""

from bridge.common.i18n import language_names, languages, spellings
from bridge.knowledge.planning.report import CraftingPlan, CraftingStep
from bridge.knowledge.question.shortcuts import Shortcut
from bridge.minecraft.content.sources import Kind
from tests.rigs.manual import table
from tests.rigs.manual.attribute_docs import attribute_docs, struct_table


def render(name: str) -> str:
    return {"sources": _sources, "shortcuts": _shortcuts, "plan": _plan}[name]()


def _sources() -> str:
    docs = attribute_docs(Kind)
    return table(("Source", "What the bridge reads"), [(kind, docs[kind.name]) for kind in Kind])


def _shortcuts() -> str:
    docs = attribute_docs(Shortcut)
    headings = [language_names(code)[0] for code in languages()]
    rows = [
        [*(f"`{spellings(shortcut, code)[0]}`" for code in languages()), docs[shortcut.name]]
        for shortcut in Shortcut
    ]
    return table([*headings, "What it does"], rows)


def _plan() -> str:
    plan = struct_table(CraftingPlan, "Field of a plan")
    step = struct_table(CraftingStep, "Field of a step")
    return f"{plan}\n{step}"
