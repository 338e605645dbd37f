"""The exceptions that users are meant to read."""

ASK_THE_OWNER = "Check who may use it, or run this with sudo."


class InputError(Exception):
    """Bad input. The message is one line that names the place, the cause and the cure."""


class SetUpError(InputError):
    """Bad input to the daemon, which starting it again cannot cure."""
