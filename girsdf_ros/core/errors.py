"""The one kind of error that users are meant to see, and the wording that its messages share."""

import difflib
import errno
import logging
import re
from collections.abc import Collection, Iterable
from functools import cache


class UserError(Exception):
    """A mistake that the user can put right; the message names the cause and the remedy."""


def one_line(error: BaseException) -> str:
    """An error's message, fit to end a command with."""
    return " ".join(str(error).split()) or type(error).__name__


def did_you_mean(given: str, names: Iterable[str]) -> str:
    """A sentence with a space before it, or nothing if no name is near."""
    nearest = difflib.get_close_matches(given[:100].casefold(), list(names), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""


def nearest(name: str, known: Iterable[str]) -> str:
    return next(iter(difflib.get_close_matches(name, list(known), n=1, cutoff=0)), "another")


def misspelling_of(given: str, names: Collection[str]) -> str:
    """The name that `given` is surely a slip for; empty if it may well be a name of its own."""
    given = given[:100].casefold()
    # `block 2` is no slip for `block 1`, nor is `bottle a` for `bottle b` or `bottle`.
    alike = [name for name in names if _marks(name) == _marks(given)]
    reordered = [name for name in names if _letters(name) == _letters(given)]
    return next(iter(difflib.get_close_matches(given, alike, n=1, cutoff=0.8) + reordered), "")


def _marks(name: str) -> list[str]:
    """Digits, gaps and lone letters."""
    return re.findall(r"[\d ]|(?<= )\w\b", name)


def _letters(name: str) -> tuple[list[str], list[str]]:
    return sorted(re.sub(r"[ _-]", "", name)), re.findall(r"\d", name)


@cache
def warn_once(message: str) -> None:
    """For what is no mistake, but may surprise. Commands read their settings many times."""
    logging.getLogger("girsdf").warning("girsdf: %s", message)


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
