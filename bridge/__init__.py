"""The public API of the AI DataBase wAPI bridge: what `__init__.pyi` names, and no more."""

import lazy_loader

# Imported on first use: every `dbwapi` command passes through here, and most need none of it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
