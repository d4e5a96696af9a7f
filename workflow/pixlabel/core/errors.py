"""The one exception that users see without a traceback."""


class InputError(Exception):
    """Something the user can mend. The message names the file or key, the cause and what to do."""


class DownloadError(InputError):
    """Pretrained weights could not be fetched."""
