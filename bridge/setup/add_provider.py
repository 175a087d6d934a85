"""The part of `dbwapi init` that adds a provider and a model."""

import asyncio
import itertools
from dataclasses import dataclass
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from bridge.ai.outcomes import Outcome, Result
from bridge.alone import respond_alone
from bridge.common.errors import ConfigError
from bridge.common.paths import Paths
from bridge.common.text import faint, value
from bridge.common.wording import count, shorten
from bridge.config.files import Config
from bridge.config.keynames import KeyEntry, ModelEntry, Provider, clean_key, make_provider
from bridge.config.urls import check_url, endpoint, shown_url
from bridge.frontends.shell_client import ask_daemon
from bridge.minecraft.properties import Overrides
from bridge.setup import probes
from bridge.setup.dialog import ask, ask_unseen, choose, done, say, show_numbered, warn
from bridge.setup.own_files import is_variable_name, read_key_names, read_settings
from bridge.setup.presets import PRESETS, Preset, preset_for

_MODELS_SHOWN = 20


@dataclass
class _Draft:
    """A key name and one model. Nothing is saved until both are settled."""

    name: str
    entry: KeyEntry
    model: str = ""

    @property
    def id(self) -> str:
        return f"{self.name}.{self.model}"

    @property
    def provider(self) -> Provider:
        return make_provider(self.name, self.entry)


def check_wishes(url: str | None, model: str | None, key_env: str | None) -> None:
    """So that a slip in an option is refused before anything has been changed."""
    if key_env and not is_variable_name(key_env):
        raise ConfigError(
            "--key-env takes the name of an environment variable, such as GROQ_API_KEY, and not "
            "the key itself. Leave out the $."
        )
    try:
        if url:
            check_url(url.strip())
        if model:
            ModelEntry(model.strip())
    except ValueError as error:
        raise ConfigError(
            f"Nothing was changed: {str(error).replace('apiUrl', '--url')}."
        ) from None


def add_unasked(paths: Paths, url: str, model: str, key_env: str | None) -> None:
    preset, entries = preset_for(url.strip()), read_key_names(paths)
    key = f"env:{key_env}" if key_env else ""
    fitting = [n for n in _names_at(preset, entries) if not key or entries[n].key_as_typed == key]
    draft = _Draft(fitting[0], entries[fitting[0]]) if fitting else _new(preset, key, entries)
    draft.model = model.strip()
    _save(paths, draft)  # First, so that nothing depends on the provider being up.
    if _try(paths, draft):
        _put_back_in_use(paths, draft)
    else:
        say("It is saved all the same. To try it again later: ", value("dbwapi doctor"))


def add_by_asking(paths: Paths, url: str | None, model: str | None, key_env: str | None) -> None:
    preset = preset_for(url.strip()) if url else _ask_provider()
    if preset is None:
        return
    draft = _ask_key_name(preset, read_key_names(paths), key_env)
    draft.model = model.strip() if model else _ask_model(preset, draft)
    while not (has_answered := _try(paths, draft)):
        ways_on = [
            "Keep it anyway",
            "Pick another model",
            "Type the key again",
            "Change the address",
            "Leave it out",
        ]
        match choose("What now?", ways_on, default=0):
            case 0:
                break
            case 1:
                draft.model = _ask_model(preset, draft)
            case 2:
                draft.entry = replace(draft.entry, api_key=_ask_key(preset))
            case 3:
                draft = _at_another_address(paths, draft)
            case _:
                return
    _save(paths, draft)
    if has_answered:
        _put_back_in_use(paths, draft)


def _ask_provider() -> Preset | None:
    titles = [p.title + " (on your own machine)" * p.is_local for p in PRESETS]
    picked = choose("Which provider?", [*titles, "Another, by its address", "None for now"])
    if picked > len(PRESETS):
        return None
    if picked == len(PRESETS):
        return preset_for(_ask_url(None))
    preset = PRESETS[picked]
    return preset._replace(url=_ask_url(preset.url)) if preset.is_local else preset


def _ask_url(default: str | None) -> str:
    while True:
        url = ask("Its address", default)
        try:
            check_url(url)
        except ValueError as error:
            warn(f"{str(error).replace('apiUrl', 'That')}.")
        else:
            return url


def _ask_key_name(preset: Preset, entries: dict[str, KeyEntry], key_env: str | None) -> _Draft:
    names = _names_at(preset, entries)
    if key_env:
        key = f"env:{key_env}"
    elif not names:
        key = _ask_key(preset)
    else:
        keep = [f"Use the key of {name} ({entries[name].shown_key})" for name in names]
        change = [f"Replace the key of {name}" for name in names]
        picked = choose("Which key?", [*keep, *change, "Add another key"], default=0)
        if picked < len(keep):
            return _Draft(names[picked], entries[names[picked]])
        key = _ask_key(preset)
        if picked < len(keep) + len(change):
            name = names[picked - len(keep)]
            return _Draft(name, replace(entries[name], api_key=key))
    same = next((name for name in names if entries[name].key_as_typed == key), None)
    return _Draft(same, entries[same]) if same else _new(preset, key, entries)


def _ask_key(preset: Preset) -> str:
    needs_key = preset in PRESETS and not preset.is_local
    while True:
        key = clean_key(ask_unseen(f"API key (not shown{'' if needs_key else '; Enter for none'})"))
        try:
            KeyEntry(preset.url, key)
        except ValueError as error:
            warn(f"{str(error).replace('apiKey', 'That')}.")
            continue
        if key or not needs_key:
            return key
        say(f"Make one on {preset.title}'s web site, under API keys, and paste it here.")


def _ask_model(preset: Preset, draft: _Draft) -> str:
    shown = names = _listed_models(preset, draft)
    while True:
        show_numbered(shown[:_MODELS_SHOWN])
        if len(shown) > _MODELS_SHOWN:
            say(
                faint(f"     and {len(shown) - _MODELS_SHOWN} more. Type part of a name to search.")
            )
        question = "Which model?" if names else "The model's name"
        typed = ask(question, "1" if len(shown) == 1 else None)
        if typed.isdecimal() and 0 < int(typed[:9]) <= len(shown):
            typed = shown[int(typed) - 1]
        fitting = [name for name in names if typed.casefold() in name.casefold()]
        if fitting and typed not in fitting:
            shown = fitting
            continue
        try:
            return ModelEntry(typed).name  # Even if unlisted: the trial will tell.
        except ValueError as error:
            warn(f"{str(error).capitalize()}.")


def _listed_models(preset: Preset, draft: _Draft) -> list[str]:
    while not draft.provider.problem:
        say(faint(f"Asking {shown_url(draft.entry.api_url)} for its models..."))
        listed = asyncio.run(probes.list_models(draft.provider))
        if not isinstance(listed, Result):
            return listed
        is_lost = listed.outcome is Outcome.UNKNOWN_MODEL  # A 404, with no model named yet.
        why = "there is none at that address" if is_lost else probes.why_not(listed)
        warn(f"It gave no list: {why}.")
        if is_lost and _add_missing_version(draft):
            continue
        if listed.outcome is not Outcome.BAD_KEY:
            break
        # Some keys may chat but not list.
        if choose("What now?", ["Type the key again", "Go on with this key"], default=0):
            break
        draft.entry = replace(draft.entry, api_key=_ask_key(preset))
    return []


def _add_missing_version(draft: _Draft) -> bool:
    """A local server shows its address without the /v1 that its API is under."""
    parts = urlsplit(draft.entry.api_url)
    if parts.path.strip("/") or draft.entry.models:
        return False
    draft.entry = replace(draft.entry, api_url=parts._replace(path="/v1").geturl())
    return True


def _at_another_address(paths: Paths, draft: _Draft) -> _Draft:
    """Under a key name of its own, so that no model that is set up moves with it."""
    moved = _new(preset_for(_ask_url(None)), draft.entry.key_as_typed, read_key_names(paths))
    moved.model = draft.model
    return moved


def _try(paths: Paths, draft: _Draft) -> bool:
    if draft.provider.problem:
        warn(draft.provider.problem)
        return False
    say(faint(f"Trying {draft.id}..."))
    model = next((m for m in draft.entry.models if m.name == draft.model), ModelEntry(draft.model))
    timeout = read_settings(paths).request_timeout_seconds
    result, seconds = asyncio.run(probes.try_model(draft.provider, model, timeout))
    if result.outcome is Outcome.OK:
        said = shorten(" ".join(result.text.split()), 200)
        done(value(draft.id), f" answered in {seconds:.2f} s: {said}")
    else:
        warn(f"{draft.id} did not answer: {probes.why_not(result)}.")
    return result.outcome is Outcome.OK


def _save(paths: Paths, draft: _Draft) -> None:
    config = Config(paths)
    config.load()
    priority = max((model.entry.priority for model in config.models.values()), default=-1) + 1
    before = config.key_names.get(draft.name)
    models = before.models if before else ()
    if draft.id not in config.models:
        models = (*models, ModelEntry(draft.model, priority))
    entry = replace(draft.entry, models=models)
    if entry == before:
        done(value(draft.id), " is set up already.")
        return
    asyncio.run(config.edit_key_names(lambda entries: entries.update({draft.name: entry})))
    place = list(config.models).index(draft.id) + 1
    done("Saved ", value(draft.id), f", number {place} of {count(len(config.models), 'model')}.")
    if entry.key_as_typed.startswith("env:"):
        say(
            "Its key is saved as ", value(entry.key_as_typed), ", and not itself. Set that "
            "variable wherever the bridge starts.",
        )  # fmt: skip
    if response := ask_daemon(paths, {"words": ["reload"]}):
        say("The running bridge says: ", response["output"])


def _put_back_in_use(paths: Paths, draft: _Draft) -> None:
    """The bridge may have disabled it over a key that has now been mended."""
    is_wanted = all(model.enabled for model in draft.entry.models if model.name == draft.model)
    was_there = any(model.name == draft.model for model in draft.entry.models)
    if was_there and is_wanted:
        request = {"words": ["model", "enable", draft.id]}
        if not ask_daemon(paths, request):
            respond_alone(paths, Overrides(), request)


def _new(preset: Preset, key: str, entries: dict[str, KeyEntry]) -> _Draft:
    numbered = (f"{preset.key_name}-{number}" for number in itertools.count(2))
    name = next(n for n in itertools.chain([preset.key_name], numbered) if n not in entries)
    return _Draft(name, KeyEntry(preset.url, key, preset.reset_timezone or msgspec.UNSET))


def _names_at(preset: Preset, entries: dict[str, KeyEntry]) -> list[str]:
    return [n for n, entry in entries.items() if endpoint(entry.api_url) == endpoint(preset.url)]
