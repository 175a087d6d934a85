"""Access to a server on another machine, over SFTP.

`folder` is the way in. It keeps a local `copy` of the files that the bridge needs: `downloads`
brings that up to date, and `uploads` sends the changes that it has on record. Each upload is a
`replacement`, which uses `merge` if the file was edited on the server too. Both directions use
`link`, which keeps a `session` open and reconnects it.
"""

import logging

from bridge.common.errors import BridgeError
from bridge.common.paths import Paths
from bridge.common.server_folder import LOCAL, ServerFolder

log = logging.getLogger(__name__)

_SENDING_SECONDS = 15


def folder_for(paths: Paths) -> ServerFolder:
    """Return the server's folder: the one over SFTP if that is set up, or else the local one."""
    if not paths.is_remote:
        return LOCAL
    from bridge.remote.folder import SftpFolder  # asyncssh takes 30 MB.

    return SftpFolder(paths)


async def finish_uploads(folder: ServerFolder) -> None:
    """Give unsent changes a last chance before the bridge closes, and warn of any that remain."""
    try:
        await folder.finish_sending(seconds=_SENDING_SECONDS)
    except BridgeError as error:
        log.warning("%s", error)
