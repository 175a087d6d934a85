"""Follows JavaScript's expressions."""

from abc import ABC, abstractmethod

from tree_sitter import Node

from bridge.minecraft.content.scripts.tracing.operators import (
    elements_of,
    entries_of,
    member_of,
    operate,
    type_of,
)
from bridge.minecraft.content.scripts.tracing.state import State
from bridge.minecraft.content.scripts.tracing.syntax import (
    FUNCTIONS,
    part,
    parts_of,
    source_of,
    unescaped,
)
from bridge.minecraft.content.scripts.tracing.values import (
    UNKNOWN,
    Array,
    Function,
    Outside,
    Record,
    Regex,
    Scope,
    Value,
    joined,
    one_of,
    options_of,
    truth_of,
)

_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}


class Expressions(State, ABC):
    """Works out the value of an expression, as far as the script alone decides it."""

    @abstractmethod
    def follow_call(self, node: Node, scope: Scope) -> Value:
        """Follow a call or a `new`, and return its result."""

    def evaluate(self, node: Node, scope: Scope) -> Value:
        """Return the value of an expression."""
        self.spend(1)
        match node.type:
            case "identifier" | "shorthand_property_identifier" | "this":
                name = source_of(node)
                variables = scope.holding(name).variables
                return variables[name] if name in variables else Outside(name)
            case "string" | "template_string":
                return self._text(node, scope)
            case "member_expression" | "subscript_expression":
                return member_of(*self.owner_and_key(node, scope))
            case "call_expression" | "new_expression":
                return self.follow_call(node, scope)
            case "array":
                return self.array_of(node, scope)
            case "object":
                return self._record(node, scope)
            case "number":
                digits = source_of(node)
                return float(digits) if digits.replace(".", "", 1).isdecimal() else UNKNOWN
            case "regex":
                return Regex(source_of(node))
            case "binary_expression":
                return self._binary(node, scope)
            case "unary_expression":
                return self._unary(node, scope)
            case "ternary_expression":
                return self._ternary(node, scope)
            case "assignment_expression" | "augmented_assignment_expression" | "update_expression":
                return self._assignment(node, scope)
            case "parenthesized_expression" | "sequence_expression" | "expression_statement":
                return [self.evaluate(child, scope) for child in parts_of(node)][-1]
            case kind if kind in FUNCTIONS:
                return Function(node, scope, self.file)
            case kind:
                return _CONSTANTS.get(kind, UNKNOWN)

    def owner_and_key(self, node: Node, scope: Scope) -> tuple[Value, Value]:
        """Return the two sides of `owner.key` or `owner[key]`."""
        owner = self.evaluate(part(node, "object"), scope)
        if node.type == "member_expression":
            return owner, source_of(part(node, "property"))
        return owner, self.evaluate(part(node, "index"), scope)

    def array_of(self, node: Node, scope: Scope) -> Array:
        """Return the items of an array literal, or the arguments of a call."""
        array = Array([], self.doubts)
        for child in parts_of(node):
            if child.type == "spread_element":
                spread = elements_of(self.evaluate(parts_of(child)[0], scope))
                self.spend(len(spread.items))
                array.items += spread.items
                array.is_exact &= spread.is_exact
            else:
                array.items.append(self.evaluate(child, scope))
        return array

    def bind(self, target: Node, value: Value, scope: Scope, *, declares: bool = True) -> None:
        """Give a value to a variable or a field, or its parts to a pattern such as `[a, b]`."""
        match target.type:
            case "identifier" | "shorthand_property_identifier_pattern" if declares:
                scope.variables[source_of(target)] = value
            case "identifier" | "shorthand_property_identifier_pattern":
                self.set_variable(scope, source_of(target), value)
            case "member_expression" | "subscript_expression":
                self.set_member(*self.owner_and_key(target, scope), value)
            case "assignment_pattern" | "object_assignment_pattern":
                default = self.evaluate(part(target, "right"), scope)
                value = one_of(default if one is None else one for one in options_of(value))
                self.bind(part(target, "left"), value, scope, declares=declares)
            case "array_pattern" | "formal_parameters":
                for index, child in enumerate(parts_of(target)):
                    item = member_of(value, index)
                    if child.type == "rest_pattern":
                        item = Array(elements_of(value).items[index:], is_exact=False)
                    self.bind(child, item, scope, declares=declares)
            case "object_pattern":
                for child in parts_of(target):
                    key = child.child_by_field_name("key") or child.child_by_field_name("left")
                    is_rest = child.type == "rest_pattern"
                    item = value if is_rest else member_of(value, self._key(key or child, scope))
                    inner = child.child_by_field_name("value") or child
                    self.bind(inner, item, scope, declares=declares)
            case "rest_pattern":
                self.bind(parts_of(target)[0], value, scope, declares=declares)

    def _text(self, node: Node, scope: Scope) -> Value:
        """Return the value of a string or a template."""
        pieces = []
        for child in parts_of(node):
            if child.type == "template_substitution":
                pieces.append(self.evaluate(parts_of(child)[0], scope))
                self.spend(len(options_of(pieces[-1])))
            else:
                pieces.append(unescaped(child))
        return joined(pieces)

    def _record(self, node: Node, scope: Scope) -> Record:
        """Return the value of an object literal."""
        record = Record({}, self.doubts)
        for child in parts_of(node):
            if child.type == "spread_element":
                entries = entries_of(self.evaluate(parts_of(child)[0], scope))
            else:
                key = child.child_by_field_name("key") or child.child_by_field_name("name")
                value = self.evaluate(child.child_by_field_name("value") or child, scope)
                entries = [(self._key(key or child, scope), value)]
            for name, value in entries:
                self.set_member(record, name, value)
        return record

    def _key(self, node: Node, scope: Scope) -> Value:
        """Return the name of a field in an object literal or a pattern."""
        if node.type == "computed_property_name":
            return self.evaluate(parts_of(node)[0], scope)
        return self.evaluate(node, scope) if node.type == "string" else source_of(node)

    def _binary(self, node: Node, scope: Scope) -> Value:
        """Return the value of `left sign right`."""
        sign = part(node, "operator").type
        left = self.evaluate(part(node, "left"), scope)
        if sign not in ("&&", "||", "??"):
            return operate(sign, left, self.evaluate(part(node, "right"), scope))
        ends_at = sign != "&&"
        truth = truth_of(left)
        if truth is ends_at:
            return left
        with self.doubting(unless=truth is not None):
            right = self.evaluate(part(node, "right"), scope)
        if truth is not None:
            return right
        return one_of([left if ends_at else False, right])

    def _unary(self, node: Node, scope: Scope) -> Value:
        """Return the value of `sign argument`."""
        value = self.evaluate(part(node, "argument"), scope)
        match part(node, "operator").type:
            case "!" if truth_of(value) is not None:
                return not truth_of(value)
            case "-":
                return operate("-", 0.0, value)
            case "typeof":
                return type_of(value)
            case "delete" if part(node, "argument").type != "identifier":
                self.bind(part(node, "argument"), None, scope, declares=False)
        return UNKNOWN

    def _ternary(self, node: Node, scope: Scope) -> Value:
        """Return the value of `condition ? consequence : alternative`."""
        truth = truth_of(self.evaluate(part(node, "condition"), scope))
        with self.doubting(unless=truth is not None):
            return one_of([self.evaluate(branch, scope) for branch in branches(node, truth)])

    def _assignment(self, node: Node, scope: Scope) -> Value:
        """Follow `a = b`, `a += b` or `a++`, and return its value."""
        if node.type == "update_expression":
            target = part(node, "argument")
            old = self.evaluate(target, scope)
            new = operate(part(node, "operator").type[0], old, 1.0)
            self.bind(target, new if isinstance(new, float) else UNKNOWN, scope, declares=False)
            return old if target.start_byte == node.start_byte else new
        target = part(node, "left")
        value = self.evaluate(part(node, "right"), scope)
        if node.type == "augmented_assignment_expression":
            value = operate(part(node, "operator").type[:-1], self.evaluate(target, scope), value)
        self.bind(target, value, scope, declares=False)
        return value


def branches(node: Node, truth: bool | None) -> list[Node]:
    """Return the branches of an `if` or a `?:` that may be taken."""
    names = {True: ["consequence"], False: ["alternative"], None: ["consequence", "alternative"]}
    return [branch for name in names[truth] if (branch := node.child_by_field_name(name))]
