"""Puts a streamed reply together, event by event.

A stream that ends with `[DONE]` and no `finish_reason` is complete, unless it stops inside a tool
call. A `finish_reason` such as `network_error` or `abort` means that it broke, and one such as
`content_filter` or `safety` means that it was moderated. Text, reasoning and pieces of a tool call
all count as progress for the timeout, but keep-alive comments do not.
"""

from collections.abc import Callable

from bridge.ai.replies.call_pieces import CallPieces
from bridge.ai.replies.completions import content_of, ending_of, finish_reason_of, reasoning_of
from bridge.ai.replies.expected import Expected
from bridge.ai.replies.loose_json import Json, as_mapping, as_mappings, as_text, first_choice
from bridge.ai.replies.model_text import read_so_far
from bridge.ai.replies.text_pieces import TextPieces
from bridge.ai.replies.token_count import TokenCount
from bridge.common.secrets import scrub_unfinished


class Stream:
    """What a call has received so far. It outlives a call that breaks off or is cancelled.

    `on_output` is called for each event that shows the model to be at work. `choices` is how many
    answers were asked for. The first is kept, and the others are only counted.
    """

    def __init__(
        self,
        on_output: Callable[[], object] = lambda: None,
        expected: Expected | None = None,
        choices: int = 1,
    ) -> None:
        self._choices = choices
        self._on_output = on_output
        self.expected = expected or Expected()
        self._content, self._reasoning = TextPieces(), TextPieces()
        self._calls = CallPieces(self.expected)
        self._has_deltas = False
        self._half_character = ""
        self._refusal = ""
        self._usage: Json = {}
        self.finish_reason = ""
        self.fingerprint = ""
        """The `system_fingerprint`, by which Ollama names itself."""
        self.size = 0
        """The bytes that the model has written."""
        self.tokens = TokenCount()
        self.may_go_on: Callable[[Stream], bool] = lambda _stream: True
        """Decides, after each event with output, whether the model may write any more."""
        self._is_at_limit = False
        self.is_stopped = False
        """Whether the model wrote on when it might not, so that the reply must be closed."""
        self.has_begun = False
        """Whether the provider has started on an answer, and so may charge for it."""
        self.has_error = False
        """Whether the provider has ended the stream with an error of its own."""
        self.is_shown = False
        """Whether someone has seen a part of the text, so that no other call may take over."""
        self.is_discarded = False
        """Whether the call failed or lost a race before anyone saw its text, which stays hidden."""

    @property
    def has_reasoning(self) -> bool:
        """Whether any reasoning has come in a field of its own."""
        return bool(self._reasoning)

    def add(self, chunk: Json) -> None:
        """Add one event of the stream."""
        groq = as_mapping(chunk.get("x_groq"))
        self._usage = as_mapping(chunk.get("usage") or groq.get("usage")) or self._usage
        self.fingerprint = as_text(chunk.get("system_fingerprint")) or self.fingerprint
        size_before = self.size
        if self._choices == 1:  # Then the index means nothing: some servers count events with it.
            self._add_choice(first_choice(chunk))
        else:
            for choice in as_mappings(chunk.get("choices")):
                if choice.get("index"):
                    self._count_other_choice(as_mapping(choice.get("delta")))
                else:
                    self._add_choice(choice)
        if self.size > size_before:
            self._check_length()

    def mark_done(self) -> None:
        """Take `[DONE]` as the end of a whole answer, unless it comes in the middle of a call."""
        if self._calls.are_whole:
            self.finish_reason = self.finish_reason or "stop"

    def text(self, *, begins_in_thought: bool) -> str:
        """Return the text that is safe to show so far. Trailing white space marks a whole word."""
        written = self._content.so_far()
        begins_in_thought &= not self._reasoning  # The server has taken it out of the text.
        return scrub_unfinished(
            read_so_far(written, self.expected, begins_in_thought=begins_in_thought)
        )

    def as_completion(self) -> Json:
        """Return what has been received, in the form of a reply that was not streamed."""
        message = {
            "content": self._content.whole(),
            "reasoning_content": self._reasoning.whole(),
            "refusal": self._refusal,
            "tool_calls": self._calls.calls(),
        }
        choice = {"message": message, "finish_reason": self.finish_reason}
        return {"choices": [choice], "usage": self._usage, "system_fingerprint": self.fingerprint}

    def _add_choice(self, choice: Json) -> None:
        """Add an event's part of the answer, and its finish reason."""
        if not ending_of(self.finish_reason):  # A last "stop" does not undo a failure.
            self.finish_reason = finish_reason_of(choice) or self.finish_reason
        delta, message = as_mapping(choice.get("delta")), as_mapping(choice.get("message"))
        if self._add_delta(delta):
            self._has_deltas = True
        elif self._has_deltas:
            self._add_whole_message(message)
        else:
            self._add_delta(message)

    def _count_other_choice(self, delta: Json) -> None:
        """Count the text of an answer that is paid for, but not used."""
        if text := content_of(delta) + reasoning_of(delta):
            self._count(text)
            self._on_output()

    def _check_length(self) -> None:
        """Stop the stream if the model has written on after it reached its limit.

        Waiting for that one event spares an answer that ends just there, and gets its usage.
        """
        if not self._is_at_limit:
            self._is_at_limit = not self.may_go_on(self)
        elif not self.finish_reason or self._choices > 1:
            self.is_stopped = True
            self.finish_reason = self.finish_reason or "length"
            self._usage = {}  # A count that came earlier leaves out what came after it.

    def _add_delta(self, delta: Json) -> bool:
        """Add a delta's text and tool calls, and return True if it shows the model at work."""
        self._refusal = self._refusal or as_text(delta.get("refusal")).strip()
        before = self.size
        self._add_text(self._content, content_of(self._with_whole_characters(delta)))
        self._add_text(self._reasoning, reasoning_of(delta))
        call_bytes = sum(map(self._calls.add, as_mappings(delta.get("tool_calls"))))
        self.size += call_bytes
        self.tokens.add_json(call_bytes)
        # OpenRouter's reasoning may be encrypted, and then has no text.
        is_at_work = self.size > before or bool(delta.get("reasoning_details"))
        if is_at_work:
            self._on_output()
        return is_at_work

    def _add_whole_message(self, message: Json) -> None:
        """Take the copy of the whole reply that some servers send after its deltas."""
        if text := content_of(message):
            self._content.add_snapshot(text)
        if calls := as_mappings(message.get("tool_calls")):
            self._calls = CallPieces(self.expected)
            for index, call in enumerate(calls):
                self._calls.add({**call, "index": index})

    def _add_text(self, pieces: TextPieces, text: str) -> None:
        """Add a piece of text, and count the bytes in it that are new."""
        if text:
            before = len(pieces)
            pieces.add(text)
            new_characters = max(1, len(pieces) - before)
            self._count(text[-new_characters:])

    def _count(self, text: str) -> None:
        self.size += len(text.encode())
        self.tokens.add_text(text)

    def _with_whole_characters(self, delta: Json) -> Json:
        """Rejoin a character, such as an emoji, whose two UTF-16 halves came in two deltas."""
        text = delta.get("content")
        if not (isinstance(text, str) and text):
            return delta
        units = (self._half_character + text).encode("utf-16", "surrogatepass")
        self._half_character = text[-1] if "\ud800" <= text[-1] <= "\udbff" else ""
        return {**delta, "content": units.decode("utf-16", "ignore")}
