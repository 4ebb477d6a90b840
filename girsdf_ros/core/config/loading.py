"""Builds checked `Settings` from the defaults, a user's file and single overrides."""

import difflib
from collections.abc import Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from girsdf_ros.core.config.parameter_file import MISSHAPEN, WILDCARDS, Section, read_sections
from girsdf_ros.core.config.settings import Settings, Spec
from girsdf_ros.core.errors import UserError, check_choice, misspelling_of, one_line, warn_once
from girsdf_ros.core.files.documents import parse_yaml, read_bytes
from girsdf_ros.core.files.paths import share_folder

NODE_SETTINGS: dict[str, Any] = {node.name: node.type for node in fields(Settings)}
PARAMETERS: dict[str, Field[Any]] = {
    f"{node}.{parameter.name}": parameter
    for node, settings in NODE_SETTINGS.items()
    for parameter in fields(settings)
}
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
LARGEST_YAML_BYTES = 100_000
USUAL_NAMES = {"address", "description", "device", "loop", "model", "port", "size", "source"}
"""Parameters of ours that other people's nodes often have too."""


def load_settings(
    overrides: Mapping[str, object] | None = None, config: Path | None = None, namespace: str = ""
) -> Settings:
    """`overrides` maps `node.parameter` to a value or its text, and wins over `config`.

    `namespace` is the graph's, which decides the sections of `config` that apply.
    """
    given = _read(share_folder() / "config" / "girsdf.yaml")
    given.update(_read(config, namespace) if config else ())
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
        raise _unknown(name)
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


def _read(path: Path, namespace: str = "") -> dict[str, object]:
    """The values that the file gives to our nodes in this namespace."""
    try:
        sections = read_sections(read_yaml(path, "configuration"))
    except ValueError as error:
        raise UserError(f"{path} {error}") from error
    # ROS gives a bare name only to the root namespace. In any other, it is the default here.
    found: dict[str, object] = {
        f"{section.node}.{parameter}": value
        for section in sections
        if section.is_bare_name and section.node in NODE_SETTINGS
        for parameter, value in section.values.items()
    }
    unused = []
    for section in sections:
        nodes = [node for node in NODE_SETTINGS if section.reaches(namespace, node)]
        _refuse_misspellings(path, section, bool(nodes))
        for parameter, value in section.values.items():
            if names := PARAMETERS.keys() & {f"{node}.{parameter}" for node in nodes}:
                found |= dict.fromkeys(names, value)
            elif nodes:
                unused.append(f"{parameter} under {section.name}")
            elif not (section.is_bare_name and section.node in NODE_SETTINGS):
                unused.append(section.name)
    if unused:
        warn_once(
            f"In {path}, left out as meant for no girsdf node in the namespace "
            f"/{namespace.strip('/')}: {', '.join(dict.fromkeys(unused))}."
        )
    return found


def _refuse_misspellings(path: Path, section: Section, applies: bool) -> None:
    """A file may serve other people's nodes too, so only what looks meant for ours is refused."""
    node = section.node
    if node in WILDCARDS:
        ours = {name.partition(".")[2] for name in PARAMETERS}
    elif node in NODE_SETTINGS:
        ours = _parameters_of(node)
    else:
        if section.abridged and section.values and set(section.parts) & NODE_SETTINGS.keys():
            raise UserError(f"{path} {MISSHAPEN}")
        if meant := _node_meant(section):
            parameter = next(iter(section.values))
            raise _unknown(f"{node}.{parameter}", f"{meant}.{parameter}")
        return
    for parameter in (name for name in section.values if name not in ours):
        if parameter.partition(".")[0] in {*ours, *NODE_SETTINGS}:
            raise UserError(f"{path} {MISSHAPEN}")
        near = difflib.get_close_matches(parameter[:100], ours - USUAL_NAMES, n=1, cutoff=0.7)
        meant = misspelling_of(parameter, ours) or next(iter(near), "")
        if meant or section.abridged or (applies and node in NODE_SETTINGS):
            likely = owners(meant)[0] if meant and node in WILDCARDS else ""
            raise _unknown(f"{node}.{parameter}", likely)


def _node_meant(section: Section) -> str:
    """Which of our nodes a section with an unknown name is likely to be for, if any."""
    if not (given := set(section.values)):
        return ""
    by_name = difflib.get_close_matches(section.node[:100].lower(), NODE_SETTINGS, n=99, cutoff=0)
    if section.abridged or misspelling_of(section.node, NODE_SETTINGS):
        return by_name[0]
    fitting = (node for node in by_name if given <= _parameters_of(node))
    return "" if given <= USUAL_NAMES else next(fitting, "")


def _parameters_of(node: str) -> set[str]:
    return {parameter.name for parameter in fields(NODE_SETTINGS[node])}


def _unknown(name: str, likely: str = "") -> UserError:
    (nearest,) = difflib.get_close_matches((likely or name)[:100], PARAMETERS, n=1, cutoff=0)
    return UserError(f"There is no parameter {name}; did you mean {nearest}?")
