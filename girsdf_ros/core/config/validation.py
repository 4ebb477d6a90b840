"""What the declarations of parameters and YAML files share, and the wording of their errors.

A validator raises `ValueError` with the rest of a sentence that starts with the value's key, as in
"has 5 forms; give at most 4.", or `UserError` with a whole sentence. Every node imports this file,
so it uses only pydantic_core, which loads far faster than pydantic.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import Field, dataclass, fields
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, ValidationError
from pydantic_core import core_schema as core
from pydantic_core.core_schema import no_info_before_validator_function as before

from girsdf_ros.core.config.settings import BOOLEANS
from girsdf_ros.core.errors import UserError, did_you_mean


@dataclass(frozen=True, eq=False)
class Allowed:
    """A check with one error message. In `Annotated`, it replaces everything to its left."""

    wording: str
    """Follows the word "give", as in "a number from 0 to 1 m"."""
    check: CoreSchema
    choices: Collection[str] = ()

    def __get_pydantic_core_schema__(self, source: Any = None, handler: Any = None) -> CoreSchema:
        context = {"wording": self.wording, "choices": " ".join(self.choices)}
        return core.custom_error_schema(
            self.check, "refused", custom_error_message="", custom_error_context=context
        )


@dataclass(frozen=True)
class Section:
    """A mapping in a YAML file. Its keys are the fields' names, or their `alias` metadata."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> CoreSchema:
        return before(cls._check_keys, handler(source))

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


def number(low: float, high: float, unit: str = "", kind: Any = float) -> Allowed:
    wording = f"a {'whole ' * (kind is int)}number from {low:g} to {high:g} {unit}".strip()
    within: Any = core.int_schema if kind is int else core.float_schema
    # Python parses the text, because pydantic would also take True for 1, and "2.0" for 2.
    return Allowed(wording, before(lambda value: kind(str(value)), within(ge=low, le=high)))


def numbers(count: int, low: float, high: float, unit: str) -> Allowed:
    check = core.tuple_schema([number(low, high).check] * count)
    return Allowed(f"a list of {count} numbers from {low:g} to {high:g} {unit}", check)


def choice(choices: Collection[str], normalise: Callable[[str], str] = str) -> Allowed:
    check = before(lambda value: normalise(str(value)), core.literal_schema(list(choices)))
    return Allowed(" or ".join(choices), check, choices)


def text(wording: str, pattern: str = "", normalise: Callable[[str], str] = str.strip) -> Allowed:
    """Text that contains a match of `pattern`, once it has been normalised."""
    matches = before(normalise, core.str_schema(pattern=pattern, regex_engine="python-re"))
    return Allowed(wording, core.chain_schema([core.str_schema(), matches]))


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


def allowed_for(parameter: Field[Any]) -> Allowed:
    """The check that follows from a declaration in settings.py."""
    spec = parameter.metadata["spec"]
    if spec.limits:
        return number(spec.limits[0], spec.limits[1], spec.unit, parameter.type)
    if parameter.type is bool:
        spelling = choice(BOOLEANS, str.lower).check
        return Allowed("true or false", core.chain_schema([spelling, core.bool_schema()]))
    if spec.choices:
        return choice(spec.choices)
    return Allowed("text", before(_joined, core.any_schema()))


def _joined(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def checked(given: Mapping[str, object], parameters: Mapping[str, Field[Any]]) -> dict[str, Any]:
    checks = {name: allowed_for(parameters[name]).__get_pydantic_core_schema__() for name in given}
    schema = core.typed_dict_schema({name: core.typed_dict_field(checks[name]) for name in given})
    with as_user_errors():
        return SchemaValidator(schema).validate_python(given)


@contextmanager
def as_user_errors(path: object = "", example: str = "the manual") -> Iterator[None]:
    """Words the first fault with its file, key and remedy. `example` names a correct file."""
    prefix = f"{path}: " if path else ""
    try:
        yield
    except UserError as error:
        raise UserError(f"{prefix}{error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(part for part in fault["loc"] if isinstance(part, str)) or "the file"
        if fault["type"] == "refused":
            given, allowed = fault["input"], fault["ctx"]
            hint = did_you_mean(str(given), allowed["choices"].split())
            problem = f"cannot be {given!r}; give {allowed['wording']}.{hint}"
        elif fault["type"] == "value_error":
            problem = str(fault["ctx"]["error"])
        elif fault["type"] == "missing":
            problem = f"is missing; see {example}."
        else:
            problem = f"should hold lines of `name: value`, as in {example}."
        raise UserError(f"{prefix}{key} {problem}") from error
