"""Arguments that name a key name or a model, and finding what they name."""

from collections.abc import Collection

from bridge.commands.call import Call
from bridge.common.errors import BridgeError
from bridge.common.secrets import mask_possible_keys
from bridge.common.wording import did_you_mean, shorten
from bridge.config.keynames import KeyEntry, Model
from bridge.parser.arguments import Token

KEY_NAME = Token(suggest=lambda call: call.core.config.key_names)
MODEL = Token(suggest=lambda call: call.core.config.models)


def known_key_name(call: Call, name: str) -> KeyEntry:
    _check_is_known(name, call.core.config.key_names, "key name", "keyname list")
    return call.core.config.key_names[name]


def known_model(call: Call, model_id: str) -> Model:
    _check_is_known(model_id, call.core.config.models, "model", "model list")
    return call.core.config.models[model_id]


def _check_is_known(name: str, known: Collection[str], kind: str, listing: str) -> None:
    if name not in known:
        hint = did_you_mean(name, known) or f" See dbwapi {listing}."
        # With its arguments swapped, a command has the key where the name should be.
        raise BridgeError(f"There is no {kind} {shorten(mask_possible_keys(name), 80)}.{hint}")
