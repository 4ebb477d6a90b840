"""Fills dataclasses from a user's YAML file, checked by pydantic against their annotations.

A validator raises `ValueError` with the rest of a sentence that starts with the value's key, as in
"has 5 forms; give at most 4.", or `UserError` with a whole sentence.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from pydantic import ValidationError, model_validator

from girsdf_ros.core.config.values import user_error
from girsdf_ros.core.errors import UserError, did_you_mean


@dataclass(frozen=True)
class Section:
    """A mapping in the file. Its keys are the fields' names, or their `alias` metadata."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, content: Any) -> Any:
        """Replaces pydantic's `extra="forbid"`, whose errors do not name the known keys."""
        known = [field.metadata.get("alias", field.name) for field in fields(cls)]
        if not isinstance(content, dict):
            raise ValueError(f"should have the keys {', '.join(known)}, as in `{known[0]}: ...`.")
        for key in (key for key in content if key not in known):
            # YAML reads `{x: 0,6}` as two entries.
            if key.isdecimal():
                raise ValueError(f"has a stray {key}; write numbers with a decimal point.")
            hint = did_you_mean(key, known)
            raise ValueError(f"has no setting {key!r}; use {', '.join(known)}.{hint}")
        return content


@contextmanager
def faults_named(path: str | Path, example: str) -> Iterator[None]:
    """Turns what is wrong with the file at `path` into a `UserError` that names it."""
    try:
        yield
    except ValidationError as error:
        raise UserError(f"{path}: {user_error(error, example)}") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def with_normal_keys(content: Any, normalise: Callable[[str], str]) -> Any:
    """Refuses a key that comes in two spellings. Anything but a mapping is left to pydantic."""
    if not isinstance(content, dict):
        return content
    normal: dict[str, Any] = {}
    for given, value in content.items():
        if (key := normalise(given)) in normal:
            raise ValueError(f"has {key} twice, in two spellings; keep one.")
        normal[key] = value
    return normal
