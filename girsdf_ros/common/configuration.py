"""Builds checked `Settings` from the defaults, a user's file and single overrides."""

import difflib
from collections.abc import Iterator, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from girsdf_ros.common.errors import UserError, check_choice, one_line
from girsdf_ros.common.paths import share_folder
from girsdf_ros.common.reading import parse_yaml, read_bytes
from girsdf_ros.common.settings import Settings, Spec

NODE_SETTINGS: dict[str, Any] = {node.name: node.type for node in fields(Settings)}
PARAMETERS: dict[str, Field[Any]] = {
    f"{node}.{parameter.name}": parameter
    for node, settings in NODE_SETTINGS.items()
    for parameter in fields(settings)
}
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
LARGEST_YAML_BYTES = 100_000


def load_settings(
    overrides: Mapping[str, object] | None = None, config: Path | None = None
) -> Settings:
    """`overrides` maps `node.parameter` to a value or its text, and wins over `config`."""
    given = _read(share_folder() / "config" / "girsdf.yaml")
    given.update(_read(config) if config else ())
    given.update(overrides or {})
    values: dict[str, dict[str, object]] = {node: {} for node in NODE_SETTINGS}
    for name, value in given.items():
        node, _, parameter = name.partition(".")
        checked = _check(name, value)
        values[node][parameter] = checked
    return Settings(**{node: kind(**values[node]) for node, kind in NODE_SETTINGS.items()})


def spec_of(name: str) -> Spec:
    spec: Spec = PARAMETERS[name].metadata["spec"]
    return spec


def allowed_values(name: str) -> str:
    spec, kind = spec_of(name), PARAMETERS[name].type
    if spec.limits:
        number = "a whole number" if kind is int else "a number"
        return f"{number} from {spec.limits[0]:g} to {spec.limits[1]:g} {spec.unit}".strip()
    return "true or false" if kind is bool else " or ".join(spec.choices) or "text"


def owners(parameter: str) -> list[str]:
    """The full names of every node's parameter that is called this."""
    return [name for name in PARAMETERS if name.partition(".")[2] == parameter]


def _check(name: str, value: object) -> object:
    if name not in PARAMETERS:
        nearest = difflib.get_close_matches(name[:100], PARAMETERS, n=1, cutoff=0)[0]
        raise UserError(f"There is no parameter {name}; did you mean {nearest}?")
    spec, kind = spec_of(name), PARAMETERS[name].type
    text = str(value)
    if spec.choices:
        check_choice(name, text, spec.choices)
    if kind is str:
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else text
    try:
        if kind is bool:
            return BOOLEANS[text.lower()]
        if spec.limits:
            number = int(text) if kind is int else float(text)
            if spec.limits[0] <= number <= spec.limits[1]:
                return number
    except (KeyError, ValueError):
        pass
    raise UserError(f"{name} cannot be {text!r}; give {allowed_values(name)}.")


def read_yaml(path: Path, kind: str) -> Any:
    """A user's file, with every value as text. `kind` is what to call it, such as "profile"."""
    try:
        return parse_yaml(read_bytes(path, kind, LARGEST_YAML_BYTES))
    except ValueError as error:
        raise UserError(f"Cannot read the {kind} {path}: {one_line(error)}") from error


def _read(path: Path) -> dict[str, object]:
    sections = read_yaml(path, "configuration") or {}
    found: dict[str, object] = {}
    for node, parameter, value in _entries(path, sections):
        wildcard_matches = owners(parameter) if node in ("*", "**") else []
        for name in wildcard_matches or [f"{node}.{parameter}"]:
            if found.setdefault(name, value) != value:
                raise UserError(
                    f"{path} gives {name} two values; keep one, or make a file for each."
                )
    return found


def _entries(path: Path, sections: object) -> Iterator[tuple[str, str, object]]:
    misshapen = UserError(
        f"{path} should list nodes, each with all its parameters indented alike beneath it, "
        "as config/girsdf.yaml does."
    )
    if not isinstance(sections, dict):
        raise misshapen
    for pattern, section in sections.items():
        if isinstance(section, dict) and list(section) == ["ros__parameters"]:
            section = section["ros__parameters"]
        if section and not isinstance(section, dict):
            raise misshapen
        for parameter, value in (section or {}).items():
            if isinstance(value, dict) or not all(isinstance(item, str) for item in value):
                raise misshapen
            if parameter != "use_sim_time":
                yield pattern.rpartition("/")[2], parameter, value
