"""The datapacks' categories. A pack registers when the server starts, not the bridge, so the
bridge remembers them."""

import logging

from bridge.common.errors import StoreError
from bridge.host import Host
from bridge.store.store import PACK_PREFIX

log = logging.getLogger(__name__)

MAX_CATEGORIES = 256
_SECTION = "datapack categories"


def register(host: Host, name: str) -> None:
    full_name = PACK_PREFIX + name
    if full_name in host.store.categories:
        return
    if sum(other.startswith(PACK_PREFIX) for other in host.store.categories) >= MAX_CATEGORIES:
        raise StoreError(
            "Datapacks may have {limit} categories. Use keys in one of them.", limit=MAX_CATEGORIES
        )
    host.store.register(full_name)
    host.state.put(_SECTION, full_name, True)


def restore_categories(host: Host) -> None:
    for full_name in host.state.load(_SECTION, bool):
        try:
            host.store.register(full_name)
        except StoreError as error:
            log.warning("%s", error)
