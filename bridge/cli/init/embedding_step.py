"""The part of `dbwapi init` that sets up an embedding model, where a provider has one."""

import asyncio
from typing import Any

from bridge.ai.outcomes import Outcome, Result
from bridge.cli.prompts import done
from bridge.cli.server import probes
from bridge.cli.server.inspection import Inspection
from bridge.common.files import save_config
from bridge.config.files import as_spelt, edit_toml
from bridge.config.keynames import Model, ModelEntry, Provider
from bridge.config.settings import KNOWLEDGE
from bridge.terminal.control_client import ask_daemon

_TRIED = 2


def set_up(server: Inspection, provider: Provider) -> None:
    config = server.config
    if KNOWLEDGE.of(config.settings).embedding_model or provider.problem:
        return
    listed = asyncio.run(probes.list_models(provider))
    chatting = {model.entry.name for model in config.models.values()}
    names = [] if isinstance(listed, Result) else [n for n in listed.others if n not in chatting]
    for name in probes.embedding_models(names)[:_TRIED]:
        model = Model(f"{provider.name}.{name}", provider, ModelEntry(name))
        if asyncio.run(probes.try_embedding(model, config.settings)).outcome is Outcome.OK:
            _save(server, model.id)
            done("Long notes will be searched by meaning too, with {model}.", model=model.id)
            return


def _save(server: Inspection, model_id: str) -> None:
    def put(document: dict[str, Any]) -> None:
        section = document.setdefault(as_spelt(document, KNOWLEDGE.key), {})
        section[as_spelt(section, "embeddingModel")] = model_id

    save_config(server.paths.settings, edit_toml(server.config.settings_bytes(), put))
    server.config.read_settings()
    ask_daemon(server.paths, {"words": ["reload"]})
