"""The result of a check. A check that fails raises `UserError`, with the cause and the remedy."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from girsdf_ros.core.errors import UserError, one_line

REINSTALL = "Install girsdf again in a new virtual environment, as docs/install.md shows."


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FAIL"]
    text: str


def examine(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except UserError as error:
        return Finding("FAIL", one_line(error))
    except Exception as error:  # A broken library can raise anything. The other checks still run.
        return Finding("FAIL", f"{type(error).__name__}: {one_line(error)}. {REINSTALL}")
