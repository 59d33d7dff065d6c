"""The error that users are meant to read."""


class DpbdError(ValueError):
    """Something a user can put right. The message names the cause and the next step."""
