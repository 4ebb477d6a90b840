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
    """An error's message on one line, or its type if it has no message."""
    return " ".join(str(error).split()) or type(error).__name__


def closest(given: str, names: Iterable[str], cutoff: float = 0.0) -> str:
    """The name most like `given`, or "" if none has a similarity (0 to 1) of at least `cutoff`."""
    folded = {name.casefold(): name for name in names}
    matches = difflib.get_close_matches(given[:100].casefold(), folded, n=1, cutoff=cutoff)
    return folded[matches[0]] if matches else ""


def did_you_mean(given: str, names: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append to a message, or "" if no name is close."""
    meant = closest(given, names, cutoff)
    return f" Did you mean {meant}?" if meant else ""


def misspelling_of(given: str, names: Collection[str]) -> str:
    """The name that `given` surely misspells, or "" if it may well be a name of its own."""
    given = given[:100].casefold()
    # `block 2` does not misspell `block 1`, nor `bottle a` either `bottle b` or `bottle`.
    alike = (name for name in names if _marks(name) == _marks(given))
    reordered = (name for name in names if _letters(name) == _letters(given))
    return closest(given, alike, cutoff=0.8) or next(reordered, "")


def _marks(name: str) -> list[str]:
    """The digits, spaces and single letters that tell similar names apart."""
    return re.findall(r"[\d ]|(?<= )\w\b", name)


def _letters(name: str) -> tuple[list[str], list[str]]:
    return sorted(re.sub(r"[ _-]", "", name)), re.findall(r"\d", name)


@cache
def warn_once(message: str) -> None:
    """Logs each message only once, because a command reads its settings many times."""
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
