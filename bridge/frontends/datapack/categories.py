"""The datapacks' categories. A pack registers when the server starts, not the bridge, so the
bridge remembers them."""

import logging

from bridge.common.errors import StoreError
from bridge.core import Core
from bridge.store.store import PACK_PREFIX

log = logging.getLogger(__name__)

MAX_CATEGORIES = 256
_SECTION = "datapack categories"


def register(core: Core, name: str) -> None:
    full_name = PACK_PREFIX + name
    if full_name in core.store.categories:
        return
    if sum(other.startswith(PACK_PREFIX) for other in core.store.categories) >= MAX_CATEGORIES:
        raise StoreError(
            f"Datapacks may have {MAX_CATEGORIES} categories. Use keys in one of them."
        )
    core.store.register(full_name)
    core.state.put(_SECTION, full_name, True)


def restore_categories(core: Core) -> None:
    for full_name in core.state.load(_SECTION, bool):
        try:
            core.store.register(full_name)
        except StoreError as error:
            log.warning("%s", error)
