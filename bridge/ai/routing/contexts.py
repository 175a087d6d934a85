"""Learns that a model's context is too small for its prompts, and how much to send it instead.

The reply's token count is compared with the context that Ollama's `/api/ps` reports. An answer to a
prompt that was cut is thrown away, and the model is asked again with less. Later prompts are fitted
to the context until Ollama reports another size, until `model reset`, or for a week.

Behind a proxy that hides `/api/ps`, only a cut to a power of two from 2,048 up is recognised, and
dropped history is not noticed. If `system_fingerprint` does not name Ollama either, one such count
may be chance, so answers are shown until a cut is confirmed. A reply with no token count cannot be
checked.
"""

from dataclasses import dataclass, field, replace

from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers import ollama
from bridge.ai.providers.client import LazyClient
from bridge.ai.providers.draft import Draft
from bridge.ai.routing.health import Health
from bridge.ai.routing.model_record import SmallContext
from bridge.ai.routing.model_warnings import small_contexts_warning
from bridge.common.i18n import _
from bridge.config.keynames import Model
from bridge.events import EventBus, Trouble
from bridge.state.error_log import ErrorLog

# A prompt may fill this share of a context, or of an earlier prompt that did not fit. The rest is
# for the answer and the chat template.
_SHARE_TO_USE = 0.8
_SMALL_PROMPT_TOKENS = 512
_CLEAR_DIFFERENCE_TOKENS = 10
_LARGEST_OVERESTIMATE = 2  # The estimate is not expected to be this many times the true count.


@dataclass
class Contexts:
    """Detects the prompts that Ollama has silently cut, and sets a size for later prompts."""

    client: LazyClient
    health: Health
    errors: ErrorLog
    events: EventBus
    _reported: dict[str, int | None] = field(default_factory=dict)
    """For each model that Ollama was asked about, the context that it reported, if any."""
    _largest_whole: dict[str, int] = field(default_factory=dict)
    """For each model, the estimated tokens of the largest prompt that it has not cut."""
    _suspects: dict[tuple[str, int], int] = field(default_factory=dict)
    """For a model and a count that looks like a cut, the estimate of the first such prompt."""

    async def prompt_budget(self, model: Model) -> int | None:
        """Return the estimated tokens that a prompt may have, or None if no limit is known."""
        small = self.health.record(model).small_context
        if small and small.is_reported:
            reported = await self.client.connect().ollama_context(model)
            if reported and reported != small.tokens:  # The admin has changed it.
                self._reported[model.id] = reported
                self.health.learn_context(model, None)
                return None
        return small.prompt_budget if small else None

    def may_be_cut(self, model: Model, estimate: int, fingerprint: str) -> bool:
        """Return True if an answer should not be shown until its token count has been checked."""
        small = self.health.record(model).small_context
        if small:
            context = small.tokens
        elif fingerprint == ollama.FINGERPRINT and model.id not in self._reported:
            # Ollama has not been asked yet, so any size is possible.
            context = _SMALL_PROMPT_TOKENS
        else:
            context = self._reported.get(model.id) or ollama.DEFAULT_CONTEXT
        safe = max(context * _SHARE_TO_USE, self._largest_whole.get(model.id, 0))
        return estimate > safe and ollama.may_be_ollama(fingerprint, model.provider.url)

    async def reject_if_cut(self, draft: Draft, result: Result) -> Result:
        """Return the result, or a rejection in its place if the model saw only part of the prompt.

        The rejection has the budget with which to ask again.
        """
        model = draft.model
        is_answer = result.outcome in (Outcome.OK, Outcome.EMPTY) and result.has_usage
        if not (is_answer and ollama.may_be_ollama(result.fingerprint, model.provider.url)):
            return result
        estimate = draft.estimated_tokens
        counted = result.tokens.prompt if result.tokens else 0
        reported = await self._reported_context(draft, result, counted)
        if reported:
            lost_messages = (
                estimate > reported and counted + draft.largest_droppable_message > reported
            )
            is_cut = _shows_cut(counted, estimate, reported) or lost_messages
            context = reported if is_cut else None
        elif estimate > self._largest_whole.get(model.id, 0):
            context = _usual_context_cut_to(counted, estimate)
            if context and not result.fingerprint and not self._confirms_cut(draft, counted):
                return result
        else:
            context = None
        if not context:
            self._largest_whole[model.id] = max(estimate, self._largest_whole.get(model.id, 0))
            return result
        self._largest_whole.pop(model.id, None)
        budget = int(min(context, estimate) * _SHARE_TO_USE)
        self._learn_small_context(model, SmallContext(context, budget, bool(reported)))
        detail = _(
            "The prompt is longer than the {tokens:,} tokens that the model can read",
            tokens=context,
        )
        return replace(
            result, outcome=Outcome.TOO_LARGE, detail=detail, text="", tool_calls=(), budget=budget
        )

    def _learn_small_context(self, model: Model, context: SmallContext) -> None:
        """Store that a model's context is too small, and warn admins the first time."""
        was_known = self.health.record(model).small_context is not None
        self.health.learn_context(model, context)
        if not was_known:
            warning = small_contexts_warning({model.id: context.tokens})
            self.errors.add("ai", "CONTEXT_TOO_SMALL", model.id, warning)
            self.events.emit(Trouble(warning))  # The daemon logs it, and tells online admins.

    def _confirms_cut(self, draft: Draft, counted: int) -> bool:
        """Return True if a suspicious token count proves that the prompt was truncated.

        A prompt may have 2,048 tokens by chance, but two of different sizes cannot both have.
        """
        estimate = draft.estimated_tokens
        first = self._suspects.setdefault((draft.model.id, counted), estimate)
        is_another_size = abs(estimate - first) > _CLEAR_DIFFERENCE_TOKENS
        return is_another_size or estimate > counted * _LARGEST_OVERESTIMATE

    async def _reported_context(self, draft: Draft, result: Result, counted: int) -> int | None:
        """Return the context that Ollama reports for the draft's model, if it reports one.

        Ollama is asked after the first long prompt, and again when a prompt may have been cut.
        """
        model, estimate = draft.model, draft.estimated_tokens
        if result.fingerprint != ollama.FINGERPRINT or estimate < _SMALL_PROMPT_TOKENS:
            return None
        known = self._reported.get(model.id)
        is_near_limit = known and estimate > known * _SHARE_TO_USE
        is_suspect = is_near_limit or _usual_context_cut_to(counted, estimate)
        if model.id not in self._reported or is_suspect:
            self._reported[model.id] = await self.client.connect().ollama_context(model)
        return self._reported[model.id]


def _shows_cut(counted: int, estimate: int, context: int) -> bool:
    """Return True if the token count suggests that Ollama truncated to this context size."""
    least_share = 0.5 if counted >= context - 1 else _SHARE_TO_USE
    return estimate > context * least_share and ollama.is_cut_to_fit(counted, context)


def _usual_context_cut_to(counted: int, estimate: int) -> int | None:
    """Return the common context size that this token count shows a cut to, if there is one."""
    return next((one for one in ollama.USUAL_CONTEXTS if _shows_cut(counted, estimate, one)), None)
