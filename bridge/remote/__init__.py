"""A server on another machine, over SFTP.

`folder` keeps a copy of the files that the bridge needs: `downloads` brings it up to date, and
`uploads` sends what `unsent` has on record. Both use `link`, which reconnects.
"""

from bridge.common.paths import Paths
from bridge.common.server_folder import LOCAL, ServerFolder


def folder_for(paths: Paths) -> ServerFolder:
    if not paths.is_remote:
        return LOCAL
    from bridge.remote.folder import SftpFolder  # asyncssh takes 30 MB.

    return SftpFolder(paths)
