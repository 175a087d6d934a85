"""Arguments that name a key name or a model."""

from bridge.commands.command import Known
from bridge.common.i18n import N_

KEY_NAME = Known(
    lambda host: host.config.key_names,
    unknown=N_("There is no key name {name}. {hint}"),
    listing="keyname list",
)
MODEL = Known(
    lambda host: host.config.models,
    unknown=N_("There is no model {name}. {hint}"),
    listing="model list",
)
