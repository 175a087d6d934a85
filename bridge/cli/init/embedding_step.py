"""The step of `dbwapi init` that sets up an embedding model, if the provider has one."""

import asyncio

from bridge.ai.outcomes import Outcome, Result
from bridge.ai.providers.listing import embedding_models
from bridge.cli.prompts import done
from bridge.cli.server import probes
from bridge.cli.server.inspection import Inspection
from bridge.config.keynames import Model, ModelEntry, Provider
from bridge.config.settings import KNOWLEDGE
from bridge.terminal.control_client import ask_daemon

_CANDIDATES_TRIED = 2


def set_up_embeddings(server: Inspection, provider: Provider) -> None:
    """Try the provider's likeliest embedding models, and save the first that works.

    Nothing is done if an embedding model is set already.
    """
    config = server.config
    if KNOWLEDGE.of(config.settings).embedding_model or provider.problem:
        return
    listed = asyncio.run(probes.list_models(provider))
    if isinstance(listed, Result):
        return
    chat_names = {model.entry.name for model in config.models.values()}
    names = [name for name in listed.others if name not in chat_names]
    for name in embedding_models(names)[:_CANDIDATES_TRIED]:
        model = Model(f"{provider.name}.{name}", provider, ModelEntry(name))
        if asyncio.run(probes.try_embedding(model, config.settings)).outcome is Outcome.OK:
            _save_embedding_model(server, model.id)
            done(
                "The bridge will also use {model}, to search your notes by meaning.", model=model.id
            )
            return


def _save_embedding_model(server: Inspection, model_id: str) -> None:
    """Write `embeddingModel` to the settings file, and have a running bridge reload."""
    asyncio.run(server.config.save_setting("knowledge.embeddingModel", model_id))
    ask_daemon(server.paths, {"words": ["reload"]})
