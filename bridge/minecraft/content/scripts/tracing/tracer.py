"""Follows calls, and whole scripts with their event listeners."""

from collections.abc import Callable
from functools import partial

from tree_sitter import Node

from bridge.minecraft.content.scripts.tracing.library import call_method, construct
from bridge.minecraft.content.scripts.tracing.operators import member_of
from bridge.minecraft.content.scripts.tracing.state import TooLongError
from bridge.minecraft.content.scripts.tracing.statements import Statements
from bridge.minecraft.content.scripts.tracing.syntax import parse, part, parts_of, source_of
from bridge.minecraft.content.scripts.tracing.values import (
    ARGUMENT,
    UNKNOWN,
    Array,
    Function,
    Outside,
    Record,
    Scope,
    Value,
    joined,
    one_of,
    options_of,
    text_of,
)

MAX_SCRIPT_STEPS = 500_000
"""Limit: The steps spent on following one script or event listener. The model is told that recipes
are the defaults, which the script may change.
"""
MAX_STEPS_OF_ALL_SCRIPTS = 3_000_000
"""Limit: The steps spent on following all KubeJS scripts, or all CraftTweaker scripts. The model is
told that recipes are the defaults, which the scripts may change.
"""

# KubeJS's groups of events have names such as `ServerEvents` and `LootJS`.
_EVENT_GROUP_ENDINGS = ("Events", "JS")

Loops = Callable[[Outside], list[Outside] | None]
"""Given a call into the game, returns each value that it passes to its callback, if known."""


class Tracer(Statements):
    """Lists the calls into the game that scripts would make."""

    def __init__(self, arguments_for: Loops = lambda _call: None) -> None:
        super().__init__()
        self._arguments_for = arguments_for
        self.unfinished: set[str] = set()
        """The files that could not be followed to their end."""
        self._globals = Scope(None, 0, {"global": Record(is_exact=False)})
        self._listeners: list[tuple[Outside, Function]] = []
        self._all_steps_left = MAX_STEPS_OF_ALL_SCRIPTS

    def declare(self, file: str, text: str) -> None:
        """Make a script's functions known to the scripts that are loaded before it."""
        functions = [node for node in parts_of(parse(text)) if node.type == "function_declaration"]
        self._within_limits(file, 0, partial(self.follow_all, functions, self._globals))

    def load(self, file: str, text: str, *, is_sure: bool, shares_variables: bool) -> None:
        """Follow a script, which the game may skip unless `is_sure`. Its listeners must wait."""
        tree = parse(text)
        if tree.has_error:
            self.unfinished.add(file)
        doubts = 0 if is_sure else 1
        scope = self._globals if shares_variables else Scope(self._globals, doubts)
        self._within_limits(file, doubts, partial(self.follow_all, parts_of(tree), scope))

    def follow_listeners(self) -> None:
        """Follow each event's listeners. Those for recipes go last, as others may fill lists."""
        for event, listener in sorted(self._listeners, key=lambda one: one[0].name == "recipes"):
            follow = partial(self.call, listener, [Outside(ARGUMENT, event)])
            self._within_limits(listener.file, event.doubts, follow)

    def follow_call(self, node: Node, scope: Scope) -> Value:
        """Follow a call or a `new`, and return its result."""
        listed = node.child_by_field_name("arguments")
        if node.type == "new_expression":
            arguments = self.array_of(listed, scope).items if listed else []
            return self._construct(part(node, "constructor"), arguments, scope)
        callee = part(node, "function")
        if callee.type not in ("member_expression", "subscript_expression"):
            function = self.evaluate(callee, scope)
            return self.call(function, self.array_of(part(node, "arguments"), scope).items)
        owner, key = self.owner_and_key(callee, scope)
        arguments = self.array_of(part(node, "arguments"), scope).items
        owners = [one for one in options_of(owner) if one is not None] or [UNKNOWN]
        with self.doubting(unless=len(options_of(owner)) == 1):
            return one_of([self._call_member(one, text_of(key), arguments) for one in owners])

    def call(self, function: Value, arguments: list[Value], *, is_sure: bool = True) -> Value:
        """Follow a call, which may not happen unless `is_sure`, and return its result."""
        functions = options_of(function)
        results = []
        with self.doubting(unless=is_sure and len(functions) == 1):
            for one in functions:
                self.spend(1)
                if isinstance(one, Function):
                    results.append(self._enter(one, arguments))
                elif not isinstance(one, Outside):
                    results.append(self._call_game(UNKNOWN, "", arguments))
                elif one.name == "String" and one.owner is None:
                    results.append(joined(arguments[:1]))
                elif one.name == "RegExp" and one.owner is None:
                    results.append(construct(self, one.name, arguments or [UNKNOWN]))
                else:
                    results.append(self._call_game(one.owner, one.name, arguments))
        return one_of(results)

    def _call_member(self, owner: Value, name: str, arguments: list[Value]) -> Value:
        """Follow `owner.name(arguments)`."""
        self.spend(1)
        if isinstance(owner, Record) and name in owner.fields:
            method = member_of(owner, name)
            if isinstance(method, Function):
                return self._enter(method, arguments, this=owner)
            return self.call(method, arguments)
        result = call_method(self, owner, name, arguments)
        return self._call_game(owner, name, arguments) if result is NotImplemented else result

    def _construct(self, constructor: Node, arguments: list[Value], scope: Scope) -> Value:
        """Follow `new constructor(arguments)`."""
        function = self.evaluate(constructor, scope)
        if isinstance(function, Function):
            made = Record(dict(function.prototype.fields), self.doubts)
            self._enter(function, arguments, this=made)
            return made
        result = construct(self, source_of(constructor), arguments)
        return self.call(function, arguments) if result is NotImplemented else result

    def _enter(self, function: Function, arguments: list[Value], this: Value = None) -> Value:
        """Follow one of the script's own functions, and return its result."""
        node = function.node
        scope = Scope(function.scope, self.doubts, is_function=True)
        if node.type != "arrow_function":
            scope.variables |= {"this": this or UNKNOWN, "arguments": Array(arguments)}
        if only_parameter := node.child_by_field_name("parameter"):
            self.bind(only_parameter, member_of(Array(arguments), 0), scope)
        else:
            self.bind(part(node, "parameters"), Array(arguments), scope)
        body = part(node, "body")
        if body.type != "statement_block":
            return self.evaluate(body, scope)
        outer_returned, outer_doubts = self.returned, self.doubts
        self.returned = []
        if not self.follow_all(parts_of(body), scope):
            self.returned.append(None)
        result = one_of(self.returned)
        self.returned, self.doubts = outer_returned, outer_doubts
        return result

    def _call_game(self, owner: Value, name: str, arguments: list[Value]) -> Outside:
        """Record a call into the game, and follow each function that it is given."""
        call = Outside(name, owner, arguments, self.doubts, self.file)
        self.calls.append(call)
        is_global = isinstance(owner, Outside) and owner.owner is None
        is_event = is_global and owner.name.endswith(_EVENT_GROUP_ENDINGS)
        for argument in arguments:
            if isinstance(argument, Function) and is_event:
                self._listeners.append((call, argument))
            elif isinstance(argument, Function):
                for passed in self._arguments_for(call) or [Outside(ARGUMENT, call)]:
                    self.call(argument, [passed, UNKNOWN, UNKNOWN], is_sure=False)
        return call

    def _within_limits(self, file: str, doubts: int, follow: Callable[[], object]) -> None:
        """Follow one script or listener, and list its file as unfinished if that fails."""
        self.file = file
        self.doubts = doubts
        self.steps_left = allowed = min(MAX_SCRIPT_STEPS, self._all_steps_left)
        try:
            follow()
        except (TooLongError, RecursionError, LookupError):
            self.unfinished.add(file)
        self._all_steps_left -= allowed - self.steps_left
