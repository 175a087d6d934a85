from bridge.core import Core


def restore_categories(core: Core) -> None:
    pass


async def serve(core: Core) -> None:
    pass
