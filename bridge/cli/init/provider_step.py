"""The step of `dbwapi init` that adds providers and their models."""

import asyncio
import contextlib
import itertools
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from bridge.ai.outcomes import Outcome, Result
from bridge.cli.init import budget_step, embedding_step
from bridge.cli.init.context import InitContext
from bridge.cli.prompts import ask, choose, confirm, done, heading, remark, say, show_numbered, warn
from bridge.cli.server import probes
from bridge.cli.server.inspection import Inspection
from bridge.common.i18n import N_, _, sentence
from bridge.config.keynames import KeyEntry, Model, ModelEntry, Provider, clean_key, make_provider
from bridge.config.presets import PRESETS, Preset, preset_for
from bridge.config.urls import check_url, endpoint, is_local, shown_url
from bridge.minecraft.properties import Overrides
from bridge.one_shot import run_one_shot
from bridge.terminal.control_client import ask_daemon
from bridge.text.spans import Span, shorten

_MODELS_SHOWN = 20
"""Limit: The models that `init` lists at a time. Type part of a name to find the others."""


class _LeftOutError(Exception):
    """The admin has chosen not to add this provider after all."""


@dataclass
class _Draft:
    """A key name and one model that are being set up. Nothing is saved until both are chosen."""

    name: str
    entry: KeyEntry
    model: str = ""

    @property
    def id(self) -> str:
        """The model's full name, `<keyName>.<model>`."""
        return f"{self.name}.{self.model}"

    @property
    def provider(self) -> Provider:
        """The provider that the draft's address and key describe."""
        return make_provider(self.name, self.entry)


def set_up_providers(context: InitContext) -> None:
    """Add the provider that the options name, or ask for one. A later run offers more."""
    heading("AI")
    server = context.server
    options = context.options
    if models := server.config.models:
        done("Models, in the order they are tried: {models}", models=", ".join(models))
    if options.yes:
        if options.url and options.model:
            add_unasked(server, options.url, options.model, options.key_env)
        elif not models:
            say("No provider was added. To add one with --yes, also give --url and --model.")
        return
    if not models:
        say(
            "A provider is the service that runs the AI model. Instant answers, such as recipes, "
            "work without a provider. All other questions need one."
        )
    if options.url or options.model or options.key_env or not models:
        add_by_asking(server, options.url, options.model, options.key_env)
    while not context.is_first_run and server.config.models:
        if len(server.config.models) == 1:
            question = _("Add a second provider, which answers when the first one fails?")
        else:
            question = _("Add another provider or model?")
        if not confirm(question, default=False):
            break
        add_by_asking(server, None, None, None)


def add_unasked(server: Inspection, url: str, model: str, key_env: str | None) -> None:
    """Save a provider and a model without asking anything, and then test the model."""
    preset = preset_for(url.strip())
    entries = server.config.key_names
    key = f"env:{key_env}" if key_env else ""
    names = _key_names_for(preset, entries)
    reusable = [name for name in names if not key or entries[name].key_as_typed == key]
    if reusable:
        draft = _Draft(reusable[0], entries[reusable[0]])
    else:
        draft = _new_draft(preset, key, entries)
    draft.model = model.strip()
    _save(server, draft)  # Save first, so that nothing depends on the provider being up.
    if _test_model(server, draft):
        _enable_again(server, draft)
        embedding_step.set_up_embeddings(server, draft.provider)
    else:
        say("The model was saved anyway. To test it again later, run: dbwapi doctor")


def add_by_asking(
    server: Inspection, url: str | None, model: str | None, key_env: str | None
) -> None:
    """Ask for whatever is missing of a provider, key and model, then test and save them."""
    with contextlib.suppress(_LeftOutError):
        preset = preset_for(url.strip()) if url else _ask_provider()
        _add_preset(server, preset, model, key_env)


def _add_preset(server: Inspection, preset: Preset, model: str | None, key_env: str | None) -> None:
    """Add a model at this provider. Any question before it is saved may raise _LeftOutError."""
    entries = server.config.key_names
    draft = _ask_key_name(preset, entries, key_env)
    draft.model = model.strip() if model else _ask_model(preset, draft)
    while not (has_answered := _test_model(server, draft)):
        options = [
            _("Keep this model anyway"),
            _("Pick another model"),
            _("Type the key again"),
            _("Change the provider's URL"),
            _("Skip this provider"),
        ]
        match choose(_("What do you want to do? Type a number"), options, default=0):
            case 0:
                break
            case 1:
                draft.model = _ask_model(preset, draft)
            case 2:
                draft.entry = replace(draft.entry, api_key=_ask_key(preset))
            case 3:
                # The new address gets its own key name, so that no existing model moves with it.
                moved = _new_draft(preset_for(_ask_url(None)), draft.entry.key_as_typed, entries)
                draft = _Draft(moved.name, moved.entry, draft.model)
            case _:
                raise _LeftOutError
    is_new = draft.name not in entries
    _save(server, draft)
    if has_answered:
        _enable_again(server, draft)
        embedding_step.set_up_embeddings(server, draft.provider)
    if draft.provider.budget is not None:
        budget_step.ensure_price(server, draft.id)
    elif is_new and not is_local(draft.entry.api_url):
        budget_step.offer_budget(server, draft.name, draft.id)


def _ask_provider() -> Preset:
    """Ask which provider to add."""
    titles = [
        _("{title} (on your own machine)", title=p.title) if p.is_local else p.title
        for p in PRESETS
    ]
    picked = choose(
        _("Which provider do you want to use? Type its number"),
        [*titles, _("Another provider (you type its URL)"), _("None for now")],
    )
    if picked > len(PRESETS):
        raise _LeftOutError
    if picked == len(PRESETS):
        return preset_for(_ask_url(None))
    preset = PRESETS[picked]
    return preset._replace(url=_ask_url(preset.url)) if preset.is_local else preset


def _ask_url(default: str | None) -> str:
    """Ask until the answer is a valid address for a provider."""
    while True:
        url = ask(_("The provider's URL"), default)
        try:
            check_url(url, _("The URL"))
        except ValueError as error:
            warn(sentence(error))
        else:
            return url


def _ask_key_name(preset: Preset, entries: dict[str, KeyEntry], key_env: str | None) -> _Draft:
    """Ask for the key, and return a draft with an existing key name or a new one."""
    names = _key_names_for(preset, entries)
    if key_env:
        key = f"env:{key_env}"
    elif not names:
        # For a local preset, a key is asked for later, and only if the server wants one.
        is_keyless = any(p.is_local and p.title == preset.title for p in PRESETS)
        key = "" if is_keyless else _ask_key(preset)
    else:
        keep = [
            _("Use the key of {name} ({key})", name=name, key=entries[name].shown_key)
            for name in names
        ]
        change = [_("Replace the key of {name}", name=name) for name in names]
        picked = choose(
            _("Which API key do you want to use? Type a number"),
            [*keep, *change, _("Add another key")],
            default=0,
        )
        if picked < len(keep):
            return _Draft(names[picked], entries[names[picked]])
        key = _ask_key(preset)
        if picked < len(keep) + len(change):
            name = names[picked - len(keep)]
            return _Draft(name, replace(entries[name], api_key=key))
    same = next((name for name in names if entries[name].key_as_typed == key), None)
    return _Draft(same, entries[same]) if same else _new_draft(preset, key, entries)


def _ask_key(preset: Preset) -> str:
    """Ask for an API key without showing it. Only a hosted preset must have one."""
    needs_key = preset in PRESETS and not preset.is_local
    question = (
        _("API key (hidden as you type)")
        if needs_key
        else _("API key (hidden as you type; press Enter if there is none)")
    )
    while True:
        key = clean_key(ask(question, "", is_secret=True))
        try:
            KeyEntry(preset.url, key)
        except ValueError:
            warn(
                "That text has a character that cannot be in an API key. Copy the key again from "
                "the provider."
            )
            continue
        if key or not needs_key:
            return key
        say(
            "{title} needs an API key. Create a key on its website, under API keys, and paste it "
            "here.",
            title=preset.title,
        )
        if choose(
            _("What do you want to do? Type a number"),
            [_("Type the key again"), _("Skip this provider")],
            default=0,
        ):
            raise _LeftOutError


def _ask_model(preset: Preset, draft: _Draft) -> str:
    """List the provider's models, and ask for one by its number, its name or a search."""
    shown = names = _listed_models(preset, draft)
    while True:
        show_numbered(shown[:_MODELS_SHOWN])
        if len(shown) > _MODELS_SHOWN:
            more = len(shown) - _MODELS_SHOWN
            remark("     and {more} more. Type part of a name to search.", more=more)
        if names:
            typed = ask(
                _("Which model do you want to use? Type its number or name"),
                "1" if len(shown) == 1 else None,
            )
        elif not (typed := ask(_("The model's name (press Enter to skip this provider)"), "")):
            raise _LeftOutError
        if typed.isdecimal() and 0 < int(typed[:9]) <= len(shown):
            typed = shown[int(typed) - 1]
        fitting = [name for name in names if typed.casefold() in name.casefold()]
        if fitting and typed not in fitting:
            shown = fitting
            continue
        try:
            return ModelEntry(typed).name  # An unlisted name is allowed, since it is tested.
        except ValueError as error:
            warn("That name cannot be used: {problem}.", problem=error)


def _listed_models(preset: Preset, draft: _Draft) -> list[str]:
    """Fetch the names of the provider's chat models, or return an empty list.

    On the way this may fix the draft, by adding `/v1` to its address or asking for its key again.
    """
    while not draft.provider.problem:
        remark("Asking {url} for its models...", url=shown_url(draft.entry.api_url))
        listed = asyncio.run(probes.list_models(draft.provider))
        if not isinstance(listed, Result):
            return listed.chat
        is_not_found = listed.status == HTTPStatus.NOT_FOUND
        why = _("there is no list at that URL") if is_not_found else probes.describe_failure(listed)
        warn("Could not get the list of models: {reason}.", reason=why)
        parts = urlsplit(draft.entry.api_url)
        if is_not_found and not (parts.path.strip("/") or draft.entry.models):
            # A local server shows its address without the /v1 that its API is under.
            draft.entry = replace(draft.entry, api_url=parts._replace(path="/v1").geturl())
            continue
        if listed.outcome is not Outcome.BAD_KEY:
            break
        # Some keys may chat but not list.
        options = [_("Type the key again"), _("Continue with this key"), _("Skip this provider")]
        match (
            choose(_("What do you want to do? Type a number"), options, default=0)
            if draft.entry.key_as_typed
            else 0
        ):
            case 1:
                break
            case 2:
                raise _LeftOutError
        draft.entry = replace(draft.entry, api_key=_ask_key(preset))
        if not draft.entry.api_key:
            break
    return []


def _test_model(server: Inspection, draft: _Draft) -> bool:
    """Send the model a short request, print the result, and return whether it answered."""
    if draft.provider.problem:
        warn(draft.provider.problem)
        return False
    remark("Trying {model}...", model=draft.id)
    model = next((m for m in draft.entry.models if m.name == draft.model), ModelEntry(draft.model))
    trial = probes.try_model(Model(draft.id, draft.provider, model), server.config.settings)
    result, seconds = asyncio.run(trial)
    if result.outcome is Outcome.OK:
        said = shorten(" ".join(result.text.split()), 200)
        message = N_("{model} answered in {seconds:.2f} s: {text}")
        done(message, model=draft.id, seconds=seconds, text=Span(said))
    else:
        warn(
            "{model} did not answer: {reason}.",
            model=draft.id,
            reason=probes.describe_failure(result),
        )
    return result.outcome is Outcome.OK


def _save(server: Inspection, draft: _Draft) -> None:
    """Save the draft in the key names file, and have a running bridge reload."""
    config = server.config
    config.load()
    before = config.key_names.get(draft.name)
    models = before.models if before else ()
    if draft.id not in config.models:
        models = (*models, ModelEntry(draft.model, config.next_priority()))
    entry = replace(draft.entry, models=models)
    if entry == before:
        done("{model} is set up already.", model=draft.id)
        return
    asyncio.run(config.edit_key_names(lambda entries: entries.update({draft.name: entry})))
    done(
        "Saved {model}. Its place in the order of models is {place} of {total}.",
        model=draft.id,
        place=list(config.models).index(draft.id) + 1,
        total=len(config.models),
    )
    key = entry.key_as_typed
    if key.startswith("env:"):
        say(
            "The API key itself was not saved, only {key}. Set that environment variable wherever "
            "you start the bridge.",
            key=key,
        )
    if response := ask_daemon(server.paths, {"words": ["reload"]}):
        say("The running bridge says: {reply}", reply=response["output"])


def _enable_again(server: Inspection, draft: _Draft) -> None:
    """Enable an existing model, which the bridge may have disabled over a key that is now fixed."""
    if any(model.name == draft.model and model.enabled for model in draft.entry.models):
        run_one_shot(server.paths, Overrides(), {"words": ["model", "enable", draft.id]})


def _new_draft(preset: Preset, key: str, entries: dict[str, KeyEntry]) -> _Draft:
    """Return a draft with an unused key name, such as `groq` or `groq-2`."""
    numbered = (f"{preset.key_name}-{number}" for number in itertools.count(2))
    name = next(n for n in itertools.chain([preset.key_name], numbered) if n not in entries)
    return _Draft(name, KeyEntry(preset.url, key, preset.reset_timezone or msgspec.UNSET))


def _key_names_for(preset: Preset, entries: dict[str, KeyEntry]) -> list[str]:
    """Return the existing key names that have this preset's address."""
    return [n for n, entry in entries.items() if endpoint(entry.api_url) == endpoint(preset.url)]
