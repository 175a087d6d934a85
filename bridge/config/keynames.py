"""The key names file: endpoints, their keys and their models."""

import hashlib
import os
import re
import zoneinfo
from collections.abc import Mapping
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from datetime import UTC, tzinfo
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, field

from bridge.common.errors import BridgeError, InvalidError
from bridge.common.i18n import _, did_you_mean
from bridge.common.secrets import Secret, mask
from bridge.common.strict_json import find_repeat
from bridge.config.about import About
from bridge.config.decoding import UNLIMITED, LimitValue, Strict
from bridge.config.urls import check_url, check_webhook, endpoint, proxy_url, url_secrets

_AROUND_KEY = " \t\r\n\"'\xa0\ufeff\u200b\u3000"
_BEFORE_KEY = re.compile(rf"(?i)^(?:[\s{_AROUND_KEY}]|authorization:|bearer\s)+")
_TOKEN_LIKE = re.compile(r"(?=[^/]*\d)[^/]{8,}|[^/]{20,}")
MAX_KEY_NAME_LENGTH = 64
"""Limit: The length of a key name. A longer name is refused."""
MAX_MODEL_NAME_LENGTH = 200
"""Limit: The length of a model's name. A longer name is refused."""
MAX_API_KEY_LENGTH = 8000
"""Limit: The length of an API key. A longer key is refused."""
NO_PROXY = "none"

Dollars = Annotated[float, Meta(ge=0, le=1e9)]


class Price(Strict, frozen=True):
    """A model's price, in dollars for a million tokens."""

    input: Annotated[
        Dollars,
        About("Dollars for a million tokens that are sent to the model.", command="model price"),
    ]
    output: Annotated[
        Dollars, About("Dollars for a million tokens that the model writes.", command="model price")
    ]
    cached_input: Annotated[
        Dollars | msgspec.UnsetType,
        About(
            "Dollars for a million input tokens that the provider has cached. If it is not set, "
            "they cost the same as other input."
        ),
    ] = msgspec.UNSET

    def of(self, prompt_tokens: int, completion_tokens: int, cached_tokens: int = 0) -> float:
        """Return the cost of a call. The cached tokens are some of the prompt's."""
        cached_rate = self.input if self.cached_input is msgspec.UNSET else self.cached_input
        prompt = (prompt_tokens - cached_tokens) * self.input + cached_tokens * cached_rate
        return (prompt + completion_tokens * self.output) / 1e6


class ModelEntry(Strict, frozen=True):
    """One model, as the key names file lists it."""

    name: Annotated[
        str, About("The model's name, exactly as the provider spells it.", command="model add")
    ]
    priority: Annotated[
        int,
        Meta(ge=-(2**31), le=2**32),
        About(
            "Models with a lower number are tried first. Models with the same number take turns.",
            command="model priority",
        ),
    ] = 0
    daily_limit: Annotated[
        LimitValue,
        About(
            "How many requests may be sent to this model in a day. Failed requests count too. -1 "
            "means no limit.",
            command="model limit",
        ),
    ] = UNLIMITED
    minute_limit: Annotated[
        LimitValue,
        About(
            "How many requests may be sent to this model in a minute. Failed requests count too. "
            "-1 means no limit.",
            command="model limit",
        ),
    ] = UNLIMITED
    enabled: Annotated[
        bool, About("Whether the bridge may use this model.", command="model disable")
    ] = True
    params: Annotated[
        dict[str, Any] | msgspec.UnsetType,
        About(
            'Extra fields for each request to this model, such as {"max_tokens": 300}. They '
            "cannot include model, messages or stream."
        ),
    ] = msgspec.UNSET
    price: Annotated[
        Price | msgspec.UnsetType,
        About(
            'What the model costs, such as {"input": 0.15, "output": 0.6}. If it is not set, the '
            "bridge looks the price up.",
            command="model price",
        ),
    ] = msgspec.UNSET
    hedge: Annotated[
        bool | msgspec.UnsetType,
        About(
            "If this model stays silent for a while, the bridge may send the request to another "
            "model too. Set this to false to prevent that."
        ),
    ] = msgspec.UNSET

    def __post_init__(self) -> None:
        if not (self.name.isprintable() and 0 < len(self.name) <= MAX_MODEL_NAME_LENGTH):
            raise InvalidError(
                "a model's name must have 1 to {limit} characters. Copy it exactly as the "
                "provider spells it",
                limit=MAX_MODEL_NAME_LENGTH,
            )
        reserved = {"model", "messages", "stream"} & set(self.params or ())
        if reserved:
            taken = min(reserved)
            raise InvalidError(
                "params cannot set {taken}, because the bridge sets that field. Remove it from "
                "params",
                taken=taken,
            )


class KeyEntry(Strict, frozen=True):
    """One key name, as the file lists it: an endpoint, its API key and its models."""

    api_url: Annotated[
        str,
        About("The provider's URL, with or without /chat/completions.", command="keyname seturl"),
    ]
    api_key: Annotated[
        str | None,
        About(
            "The API key, or env:NAME to read it from an environment variable. If that variable "
            "is not set, only the models of this key name are skipped. A local model may need no "
            "key.",
            command="keyname setkey",
        ),
    ] = ""
    reset_timezone: Annotated[
        str | msgspec.UnsetType,
        About(
            "The time zone in which this provider's day and month end, such as "
            "America/Los_Angeles. If it is not set, UTC is used."
        ),
    ] = msgspec.UNSET
    models: Annotated[
        tuple[ModelEntry, ...], About("The models to use at this provider.", command="model add")
    ] = ()
    monthly_budget_usd: Annotated[
        Annotated[float, Meta(le=1e9)] | msgspec.UnsetType | None,
        About(
            "How many dollars this key name may spend in a calendar month. If it is not set, or "
            "is -1, there is no budget.",
            command="keyname budget",
        ),
    ] = msgspec.UNSET
    proxy: Annotated[
        str | msgspec.UnsetType,
        About(
            "A proxy such as http://host:3128 or socks5://user:password@host:1080. Write none to "
            "connect directly. If it is not set, the system's proxy is used."
        ),
    ] = msgspec.UNSET

    def __post_init__(self) -> None:
        check_url(self.api_url)
        if key_variable(self.api_key or "") is None and not _is_sendable(self.key_as_typed):
            raise InvalidError(
                "apiKey is too long, or has a character that is not allowed, such as a line break "
                "or a curly quote. Copy it again from the provider"
            )
        self.timezone()
        self.proxy_url()
        if self.budget is not None and self.budget < 0:
            raise InvalidError("monthlyBudgetUsd must be 0 or more. For no budget, remove it")
        if twin := find_repeat(model.name for model in self.models):
            raise InvalidError(
                "the model {twin} is listed twice. Remove one of the two entries", twin=twin
            )

    def __repr__(self) -> str:
        return f"KeyEntry({self.shown_key})"

    @property
    def key_as_typed(self) -> str:
        """The key or the `env:NAME` from the file, without anything that was pasted around it."""
        return clean_key(self.api_key or "")

    @property
    def shown_key(self) -> str:
        """The key in a form that is safe to show."""
        return show_key(self.key_as_typed) if self.key_as_typed else _("none")

    @property
    def budget(self) -> float | None:
        """The monthly budget in dollars, or None if there is none."""
        usd = self.monthly_budget_usd
        return None if usd is msgspec.UNSET or usd == UNLIMITED else usd

    def proxy_url(self) -> str:
        """Return the proxy's URL, NO_PROXY, or an empty string if the environment decides."""
        if not self.proxy:
            return ""
        return NO_PROXY if self.proxy.casefold() == NO_PROXY else proxy_url(self.proxy)

    def timezone(self) -> tzinfo:
        """Return the time zone in which limits reset, or UTC if unset. Raises InvalidError."""
        if not self.reset_timezone:
            return UTC
        try:
            return zoneinfo.ZoneInfo(self.reset_timezone)
        except (KeyError, ValueError, OSError):
            zones = {zone.casefold(): zone for zone in zoneinfo.available_timezones()}
        if zone := zones.get(self.reset_timezone.casefold()):
            return zoneinfo.ZoneInfo(zone)
        hint = did_you_mean(self.reset_timezone, zones.values())
        raise InvalidError(
            "resetTimezone must be the name of a time zone, such as America/Los_Angeles. {hint}",
            hint=hint,
        )


FIELD_NAMES = frozenset(
    one.encode_name for kind in (KeyEntry, ModelEntry) for one in msgspec.structs.fields(kind)
)
"""The fields of a key name and of a model. An admin may type one where a command expects a key."""


class KeyNames(Strict, frozen=True):
    """The whole key names file."""

    key_names: Annotated[
        dict[str, KeyEntry],
        About(
            "Your providers, each under a key name that you choose. A key name cannot contain a "
            "dot.",
            command="keyname add",
        ),
    ] = field(default_factory=dict)
    webhook: Annotated[
        str | msgspec.UnsetType,
        About(
            "The URL that alerts are sent to, or env:NAME to read it from an environment variable.",
            command="webhook set",
        ),
    ] = msgspec.UNSET
    """The webhook is here, not in the settings, since anyone who has its URL can post to it."""

    def __post_init__(self) -> None:
        if self.webhook and key_variable(self.webhook) is None:
            check_webhook(self.webhook)
        for name in self.key_names:
            fits = 0 < len(name) <= MAX_KEY_NAME_LENGTH
            if not (fits and name.isprintable() and name.strip() == name):
                raise InvalidError(
                    "a key name must have 1 to {limit} characters, and must not start or end with "
                    "a space",
                    limit=MAX_KEY_NAME_LENGTH,
                )
            if "." in name:
                raise InvalidError(
                    "a key name cannot contain a dot, because a dot separates it from the model's "
                    "name. Use - or _ instead"
                )

    def encode(self) -> bytes:
        """Return the file's content, as indented JSON."""
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


@dataclass(frozen=True, slots=True)
class Provider:
    """A key name, ready for use."""

    name: str
    url: str = dataclass_field(repr=False)
    key: Secret
    timezone: tzinfo
    problem: str | None
    """Why the provider cannot be used, or None if it can."""
    budget: float | None
    proxy: str = dataclass_field(repr=False)
    fingerprint: str
    """A hash that changes with the address, the key or the proxy, and reveals none of them."""


@dataclass(frozen=True, slots=True)
class Model:
    """A model with its provider, ready for use. Its id is `<keyName>.<model>`."""

    id: str
    provider: Provider
    entry: ModelEntry


def make_provider(name: str, entry: KeyEntry) -> Provider:
    """Build a provider from its entry, reading an `env:NAME` key from the environment."""
    key = entry.key_as_typed
    problem = None
    variable = key_variable(key)
    if variable is not None:
        key = clean_key(os.environ.get(variable, ""))
        if not key or not _is_sendable(key):
            problem = _(
                "The API key of {name} should be in the environment variable {variable}, but that "
                "variable is not set to a key. Set it in the terminal or service that starts the "
                "bridge, and restart the bridge.",
                variable=variable,
                name=name,
            )
    url = endpoint(entry.api_url)
    proxy = entry.proxy_url()
    for secret in url_secrets(url) + url_secrets(proxy):
        Secret(secret)  # So that it is scrubbed wherever it turns up.
    fingerprint = hashlib.sha256(ascii((url, key, proxy)).encode()).hexdigest()[:6]
    return Provider(
        name, url, Secret(key), entry.timezone(), problem, entry.budget, proxy, fingerprint
    )


def make_providers(entries: Mapping[str, KeyEntry]) -> dict[str, Provider]:
    """Build every provider. Those whose `env:` keys are not set share one warning about it."""
    providers = {name: make_provider(name, entry) for name, entry in entries.items()}
    unset = [name for name, provider in providers.items() if provider.problem]
    if len(unset) < 2:
        return providers
    variables = (key_variable(entries[name].key_as_typed) or "" for name in unset)
    problem = _(
        "The API keys of {names} should come from the environment, but there is no key in "
        "{variables}. Set each variable in the terminal or service that starts the bridge, and "
        "restart the bridge.",
        names=", ".join(unset),
        variables=", ".join(dict.fromkeys(variables)),
    )
    return providers | {name: replace(providers[name], problem=problem) for name in unset}


def make_webhook(typed: str) -> Provider:
    """Build a Provider for the webhook, which uses the system's proxy and certificates too."""
    url = typed
    problem = None
    variable = key_variable(typed)
    if variable is not None:
        url = clean_key(os.environ.get(variable, ""))
        try:
            check_webhook(url)
        except InvalidError:
            url = ""
            problem = _(
                "The environment variable {variable} is not set to a webhook's URL. Set it in the "
                "terminal or service that starts the bridge, and restart the bridge.",
                variable=variable,
            )
    for secret in [*url_secrets(url), *_TOKEN_LIKE.findall(urlsplit(url).path)]:
        Secret(secret)  # So that it is scrubbed wherever it turns up.
    return Provider("webhook", url, Secret(""), UTC, problem, None, "", "")


def read_dollars(typed: str) -> float:
    """Parse an amount such as `5` or `$0.15`. Raises BridgeError."""
    if not re.fullmatch(r"\$?(?:[0-9]{1,8}\.?|[0-9]{0,8}\.[0-9]{1,9})", typed):
        raise BridgeError("That is not an amount of dollars. Type a number such as 5 or 0.15.")
    return float(typed.removeprefix("$"))


def clean_key(pasted: str) -> str:
    """Strip what gets copied along with a key, such as quotes, spaces and `Bearer`.

    Cleaning again changes nothing, so a check for `env:` sees what will be used.
    """
    return _BEFORE_KEY.sub("", pasted).rstrip(_AROUND_KEY)


def key_variable(key: str) -> str | None:
    """Return NAME if the key is `env:NAME`, or else None."""
    found = re.fullmatch(r"(?is)env\s*:(.*)", clean_key(key))
    return found[1].strip() if found else None


def is_variable_name(text: str) -> bool:
    """Return True if the text looks like an environment variable's name, and not like a key.

    Some keys are valid names too, but those are long and of mixed case.
    """
    return bool(re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]\w{0,23}", text))


def show_key(key: str) -> str:
    """Return the key masked, or unchanged if it is `env:NAME`."""
    return key if key_variable(key) is not None else mask(clean_key(key))


def _is_sendable(key: str) -> bool:
    """Return True if the key can be sent in an HTTP header."""
    fits = len(key) <= MAX_API_KEY_LENGTH
    return fits and key.isascii() and key.isprintable() and key == key.strip()
