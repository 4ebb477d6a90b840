"""The one kind of error that users are meant to see, and the wording that its messages share."""

import difflib
import errno
from collections.abc import Collection, Iterable


class UserError(Exception):
    """A mistake that the user can put right; the message names the cause and the remedy."""


def one_line(error: BaseException) -> str:
    """An error's message, fit to end a command with."""
    return " ".join(str(error).split()) or type(error).__name__


def did_you_mean(given: str, names: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing if no name is near."""
    nearest = difflib.get_close_matches(given[:100].casefold(), list(names), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def check_choice(name: str, given: str, choices: Collection[str]) -> None:
    if given not in choices:
        raise UserError(
            f"{name} cannot be {given!r}; give {' or '.join(choices)}."
            + did_you_mean(given, choices)
        )


def lacks_room(error: BaseException) -> bool:
    """Whether a write failed for a full disk, a quota or a limit on file size."""
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def no_room(place: object) -> UserError:
    return UserError(f"There is no room to write {place}. Free some disk space, and try again.")
