"""The one kind of error that users are meant to see."""


class UserError(Exception):
    """A mistake that the user can put right; the message names the cause and the remedy."""


def one_line(error: BaseException) -> str:
    """An error's message, fit to end a command with."""
    return " ".join(str(error).split()) or type(error).__name__
