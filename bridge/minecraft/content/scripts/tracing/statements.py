"""Follows JavaScript's statements."""

from abc import ABC
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from tree_sitter import Node

from bridge.minecraft.content.scripts.tracing.expressions import Expressions, branches
from bridge.minecraft.content.scripts.tracing.operators import elements_of, entries_of, operate
from bridge.minecraft.content.scripts.tracing.syntax import part, parts_of, source_of
from bridge.minecraft.content.scripts.tracing.values import (
    UNKNOWN,
    Array,
    Function,
    Record,
    Scope,
    Value,
    truth_of,
)


class Jump(Enum):
    """A statement that skips what comes after it."""

    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()


class Statements(Expressions, ABC):
    """Follows statements. Each method returns the jump that is sure to be made, if there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.returned: list[Value] = []
        """What the current function may return."""

    def follow_all(self, nodes: Sequence[Node], scope: Scope) -> Jump | None:
        """Follow the statements of a block."""
        for node in nodes:
            if node.type == "function_declaration":
                function = Function(node, scope, self.file)
                self.bind(part(node, "name"), function, scope.of_function())
        for node in nodes:
            if jump := self.follow(node, scope):
                return jump
        return None

    def follow(self, node: Node, scope: Scope) -> Jump | None:
        """Follow one statement."""
        self.spend(1)
        match node.type:
            case "statement_block" | "else_clause" | "labeled_statement" | "ERROR":
                return self.follow_all(parts_of(node), Scope(scope, self.doubts))
            case "lexical_declaration" | "variable_declaration":
                self._declare(node, scope)
            case "if_statement":
                return self._if(node, scope)
            case "for_in_statement":
                return self._for_each(node, scope)
            case "for_statement" | "while_statement" | "do_statement":
                return self._loop(node, Scope(scope, self.doubts))
            case "switch_statement":
                return self._switch(node, scope)
            case "try_statement":
                for clause in parts_of(node):
                    self._perhaps([clause.child_by_field_name("body") or clause], scope)
            case "return_statement":
                values = [self.evaluate(child, scope) for child in parts_of(node)]
                self.returned += values or [None]
                return Jump.RETURN
            case "break_statement":
                return Jump.BREAK
            case "continue_statement":
                return Jump.CONTINUE
            case _:
                self.evaluate(node, scope)
        return None

    def _declare(self, node: Node, scope: Scope) -> None:
        """Follow a `let`, a `const` or a `var`."""
        is_var = node.type == "variable_declaration"
        holder = scope.of_function() if is_var else scope
        for declarator in parts_of(node):
            name = part(declarator, "name")
            initial = declarator.child_by_field_name("value")
            value = self.evaluate(initial, scope) if initial else None
            is_repeated = is_var and source_of(name) in holder.variables
            self.bind(name, value, holder, declares=not is_repeated)

    def _perhaps(self, nodes: Sequence[Node], scope: Scope, *, ends_at_break: bool = False) -> None:
        """Follow statements that may not be run."""
        with self.doubting():
            jump = self.follow_all(nodes, Scope(scope, self.doubts))
        if jump and not (ends_at_break and jump is Jump.BREAK):
            self.doubts += 1  # The rest may be skipped. The end of the function takes this back.

    def _if(self, node: Node, scope: Scope) -> Jump | None:
        """Follow the branch that is taken, or both if the condition is unknown."""
        truth = truth_of(self.evaluate(part(node, "condition"), scope))
        if truth is not None:
            return self.follow_all(branches(node, truth), scope)
        for branch in branches(node, truth):
            self._perhaps([branch], scope)
        return None

    def _switch(self, node: Node, scope: Scope) -> Jump | None:
        """Follow a `switch` from the case that matches, or each case if that is unknown."""
        value = self.evaluate(part(node, "value"), scope)
        cases = parts_of(part(node, "body"))
        matches = {
            at: truth_of(operate("===", value, self.evaluate(part(case, "value"), scope)))
            for at, case in enumerate(cases)
            if case.type == "switch_case"
        }
        bodies = [case.children_by_field_name("body") for case in cases]
        if None in matches.values():
            for body in bodies:
                self._perhaps(body, scope, ends_at_break=True)
            return None
        starts = [at for at, is_match in matches.items() if is_match]
        starts += [at for at in range(len(cases)) if at not in matches]  # The default.
        taken = [statement for body in bodies[starts[0] :] for statement in body] if starts else []
        jump = self.follow_all(taken, Scope(scope, self.doubts))
        return None if jump is Jump.BREAK else jump

    def _for_each(self, node: Node, scope: Scope) -> Jump | None:
        """Follow a `for ... of` or a `for ... in`."""
        source = self.evaluate(part(node, "right"), scope)
        if part(node, "operator").type == "in":
            items = [key for key, _value in entries_of(source)]
        else:
            items = [*elements_of(source).items]
        is_exact = isinstance(source, Array | Record) and source.is_exact
        for item in items:
            inner = Scope(scope, self.doubts)
            self.bind(part(node, "left"), item, inner)
            if not is_exact:
                self._perhaps([part(node, "body")], inner)
            elif (jump := self.follow(part(node, "body"), inner)) in (Jump.BREAK, Jump.RETURN):
                return jump if jump is Jump.RETURN else None
        return None

    def _loop(self, node: Node, scope: Scope) -> Jump | None:
        """Follow a loop with a condition. Once that is unknown, one more round stands for all."""
        body = part(node, "body")
        condition = part(node, "condition")
        if node.type == "do_statement":
            self._perhaps([body], scope)
        self.follow_all(node.children_by_field_name("initializer"), scope)
        doubts_before = self.doubts
        while truth := truth_of(self.evaluate(condition, scope)):
            if (jump := self.follow(body, scope)) in (Jump.BREAK, Jump.RETURN):
                return jump if jump is Jump.RETURN else None
            self.follow_all(node.children_by_field_name("increment"), scope)
            if self.doubts > doubts_before:  # It may have been left, so its counter says nothing.
                truth = None
                break
        if truth is None:
            for name in _assigned_names(node):
                self.set_variable(scope, name, UNKNOWN)
            self._perhaps([body], scope)
        return None


def _assigned_names(node: Node) -> Iterator[str]:
    """Yield each variable that is given a new value anywhere in a node."""
    if node.type in (
        "update_expression",
        "assignment_expression",
        "augmented_assignment_expression",
    ):
        target = parts_of(node)[0]
        if target.type == "identifier":
            yield source_of(target)
    for child in parts_of(node):
        yield from _assigned_names(child)
