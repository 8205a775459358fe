"""The errors that stabrbm raises about its input."""


class StabrbmError(ValueError):
    """Base of every error about the user's input. The message names the cause."""


class TooLargeError(StabrbmError):
    """The job is past a size limit, or would not fit in memory."""
