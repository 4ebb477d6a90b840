"""Builds checked `Settings` from the defaults, a user's file and single overrides."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import yaml

from girsdf_ros.common.errors import UserError, one_line
from girsdf_ros.common.paths import share_folder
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
        nearest = _nearest(name, PARAMETERS)
        raise UserError(f"There is no parameter {name}; did you mean {nearest}?")
    spec, kind = spec_of(name), PARAMETERS[name].type
    text = str(value)
    try:
        if kind is bool:
            return BOOLEANS[text.lower()]
        if spec.limits:
            number = int(text) if kind is int else float(text)
            if spec.limits[0] <= number <= spec.limits[1]:
                return number
        elif not spec.choices or text in spec.choices:
            return ", ".join(map(str, value)) if isinstance(value, list) else text
    except (KeyError, ValueError):
        pass
    raise UserError(f"{name} cannot be {text!r}; give {allowed_values(name)}.")


def _nearest(name: str, known: Iterable[str]) -> str:
    return difflib.get_close_matches(name, list(known), n=1, cutoff=0)[0]


class _TextLoader(yaml.BaseLoader):
    """Reads values as text, since YAML would take a label such as `no` for a boolean."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise yaml.YAMLError(f"{key} stands twice, so one would be ignored; merge them.")
        return super().construct_mapping(node, deep)


def read_yaml(path: Path, kind: str) -> Any:
    """A user's file, with every value as text. `kind` is what to call it, such as "profile"."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_YAML_BYTES + 1)
        if len(content) > LARGEST_YAML_BYTES:
            raise UserError(
                f"{path} is over {LARGEST_YAML_BYTES // 1000} kB, too large for a {kind}. "
                f"Give the {kind}'s YAML file."
            )
        return yaml.load(content, Loader=_TextLoader)
    except (OSError, yaml.YAMLError) as error:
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
            if isinstance(value, dict):
                raise misshapen
            if parameter != "use_sim_time":
                yield pattern.rpartition("/")[2], parameter, value
