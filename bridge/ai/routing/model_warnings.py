"""Tells admins what to fix about their models, with one warning for each kind of problem."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bridge.ai.billing.prices import Prices
from bridge.ai.routing.health import Health
from bridge.common.i18n import _
from bridge.config.files import Config
from bridge.config.keynames import Model

_ADVISED_CONTEXT = 16_384


@dataclass(frozen=True)
class ModelWarnings:
    """Finds the problems of the enabled models.

    A warning names every model that has its problem, whichever of them the caller asks about. So
    it reads the same everywhere, and a reply that collects it twice can drop the second copy.
    """

    config: Config
    health: Health
    prices: Prices

    def about(self, models: Sequence[Model]) -> list[str]:
        """Return each warning that concerns one of these models."""
        small_contexts = self._warn(models, self._small_context, self._small_contexts_warning)
        return [*self._why_not_used(models), *small_contexts]

    def about_prices(self, models: Sequence[Model]) -> list[str]:
        """Return the warning about missing prices, if it concerns one of these models."""
        return self._warn(models, self.prices.is_missing, _missing_prices_warning)

    def advice_for(self, models: Sequence[Model]) -> list[str]:
        """Return what an admin must fix before these models can answer."""
        return [*unset_keys_warnings(models), *self._why_not_used(models)]

    def enabled_models(self) -> list[Model]:
        """Return the enabled models, with the embedding model, which need not be in the file."""
        models = dict(self.config.models)
        if embedding_model := self.config.embedding_model:
            models[embedding_model.id] = embedding_model
        return [model for model in models.values() if model.entry.enabled]

    def _why_not_used(self, models: Sequence[Model]) -> list[str]:
        """Return the warnings about the problems that keep a model from answering at all."""
        return [
            *self._warn(models, self.health.has_rejected_key, rejected_keys_warning),
            *self.about_prices(models),
            *self._warn(models, self.health.has_run_out, _spent_budgets_warning),
        ]

    def _warn(
        self,
        models: Sequence[Model],
        has_problem: Callable[[Model], object],
        describe: Callable[[list[Model]], str],
    ) -> list[str]:
        """Return one warning about all the models with a problem, if one of `models` has it."""
        enabled, wanted = self.enabled_models(), {model.id for model in models}
        if not any(has_problem(model) for model in enabled if model.id in wanted):
            return []
        return [describe(list(filter(has_problem, enabled)))]

    def _small_context(self, model: Model) -> int:
        """Return the tokens in a model's context if that has proved too small, and else 0."""
        small = self.health.record(model).small_context
        return small.tokens if small else 0

    def _small_contexts_warning(self, models: list[Model]) -> str:
        return small_contexts_warning({model.id: self._small_context(model) for model in models})


def unset_keys_warnings(models: Sequence[Model]) -> list[str]:
    """Return the warning about `env:` keys that are not set, if it concerns one of these models.

    `ModelWarnings.about` leaves it out, because it is among the config's own warnings.
    """
    problems = [model.provider.problem for model in models if model.entry.enabled]
    return list(dict.fromkeys(filter(None, problems)))


def rejected_keys_warning(models: Sequence[Model]) -> str:
    """Say that the API keys of these models are wrong, and how to replace them."""
    names = _key_names(models)
    return _(
        "The provider rejected the API key of {names}, so the bridge cannot use {models}. The key "
        "is wrong, has expired or lacks permission. Get a new key from the provider, and run this "
        "in a terminal: dbwapi keyname setkey {name}",
        names=", ".join(names),
        models=_ids(models),
        name=_argument(names, "<keyName>"),
    )


def small_contexts_warning(tokens_by_model: Mapping[str, int]) -> str:
    """Say that Ollama gives these models too small a context, and how to raise it."""
    sizes = [
        _("{model} ({tokens:,} tokens)", model=model, tokens=tokens)
        for model, tokens in tokens_by_model.items()
    ]
    return _(
        "Ollama's context (how much text a model can read) is too small for {models}, so the "
        "bridge now sends less history and fewer notes. Start Ollama with "
        "OLLAMA_CONTEXT_LENGTH={advised}, or raise num_ctx in the Modelfile. Then run: dbwapi "
        "model reset {model}",
        models=", ".join(sizes),
        advised=max(_ADVISED_CONTEXT, 2 * max(tokens_by_model.values())),
        model=_argument(list(tokens_by_model), "<model>"),
    )


def _missing_prices_warning(models: Sequence[Model]) -> str:
    return _(
        "The bridge cannot use {models}, because a model with a monthly budget needs a price. "
        "Find the price in dollars per million tokens on the provider's website, and run: dbwapi "
        "model price {model} <input> <output>",
        models=_ids(models),
        model=_argument([model.id for model in models], "<model>"),
    )


def _spent_budgets_warning(models: Sequence[Model]) -> str:
    names = _key_names(models)
    return _(
        "The monthly budget of {names} is spent, so the bridge cannot use {models} until next "
        "month. To raise a budget, run: dbwapi keyname budget {name} <usd>",
        names=", ".join(names),
        models=_ids(models),
        name=_argument(names, "<keyName>"),
    )


def _ids(models: Iterable[Model]) -> str:
    return ", ".join(model.id for model in models)


def _key_names(models: Iterable[Model]) -> list[str]:
    return list(dict.fromkeys(model.provider.name for model in models))


def _argument(names: Sequence[str], placeholder: str) -> str:
    """Return the name to show in a command, or a placeholder unless it is a single word."""
    text = " ".join(names)
    return placeholder if " " in text else text
