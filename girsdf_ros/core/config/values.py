"""Declares the values that a setting allows, and words pydantic's errors for the user.

Every node imports this, so it uses only pydantic_core, which loads far faster than pydantic.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, dataclass
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, ValidationError
from pydantic_core import core_schema as core

from girsdf_ros.core.config.settings import BOOLEANS
from girsdf_ros.core.errors import UserError, did_you_mean


@dataclass(frozen=True, eq=False)
class Allowed:
    """A check with one error message. In `Annotated`, it replaces everything to its left."""

    wording: str
    """Follows the word "give", as in "a number from 0 to 1 m"."""
    check: CoreSchema
    choices: Collection[str] = ()

    def schema(self) -> CoreSchema:
        return core.custom_error_schema(
            self.check, "refused", custom_error_message="", custom_error_context={"allowed": self}
        )

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return self.schema()


def number(low: float, high: float, unit: str = "", kind: type = float) -> Allowed:
    wording = f"a {'whole ' * (kind is int)}number from {low:g} to {high:g} {unit}".strip()
    within: Any = core.int_schema if kind is int else core.float_schema
    # Python parses the text, because pydantic would also take True for 1, and "2.0" for 2.
    return Allowed(wording, _converted(lambda value: kind(str(value)), within(ge=low, le=high)))


def numbers(count: int, low: float, high: float, unit: str) -> Allowed:
    check = core.tuple_schema([number(low, high).check] * count)
    return Allowed(f"a list of {count} numbers from {low:g} to {high:g} {unit}", check)


def choice(choices: Collection[str], normalise: Callable[[str], str] = str) -> Allowed:
    check = _converted(lambda value: normalise(str(value)), core.literal_schema(list(choices)))
    return Allowed(" or ".join(choices), check, choices)


def text(wording: str, pattern: str = "", normalise: Callable[[str], str] = str.strip) -> Allowed:
    """Text that contains a match of `pattern`, once it has been normalised."""
    matches = _converted(normalise, core.str_schema(pattern=pattern, regex_engine="python-re"))
    return Allowed(wording, core.chain_schema([core.str_schema(), matches]))


def allowed_for(parameter: Field[Any]) -> Allowed:
    """The check that follows from a declaration in settings.py."""
    spec = parameter.metadata["spec"]
    if spec.limits:
        return number(*spec.limits, spec.unit, parameter.type)
    if parameter.type is bool:
        spelling = choice(BOOLEANS, str.lower).check
        return Allowed("true or false", core.chain_schema([spelling, core.bool_schema()]))
    if spec.choices:
        return choice(spec.choices)
    return Allowed("text", _converted(_joined, core.any_schema()))


def checked(given: Mapping[str, object], parameters: Mapping[str, Field[Any]]) -> dict[str, Any]:
    keys = {name: core.typed_dict_field(allowed_for(parameters[name]).schema()) for name in given}
    try:
        return SchemaValidator(core.typed_dict_schema(keys)).validate_python(given)
    except ValidationError as error:
        raise user_error(error, "config/girsdf.yaml") from error


def user_error(error: ValidationError, example: str) -> UserError:
    """The first fault, with its key and remedy. `example` names a correct file."""
    fault = error.errors()[0]
    key = ".".join(part for part in fault["loc"] if isinstance(part, str)) or "the file"
    if fault["type"] == "refused":
        given, allowed = fault["input"], fault["ctx"]["allowed"]
        hint = did_you_mean(str(given), allowed.choices)
        return UserError(f"{key} cannot be {given!r}; give {allowed.wording}.{hint}")
    if fault["type"] == "value_error":
        return UserError(f"{key} {fault['ctx']['error']}")
    problem = "is missing" if fault["type"] == "missing" else f"cannot be {fault['input']!r}"
    return UserError(f"{key} {problem}; write it as in {example}.")


def _converted(convert: Callable[[Any], Any], check: CoreSchema) -> CoreSchema:
    return core.no_info_before_validator_function(convert, check)


def _joined(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
