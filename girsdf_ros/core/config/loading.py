"""Builds checked `Settings` from the defaults, a user's file and single overrides."""

from collections.abc import Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from girsdf_ros.core.config.parameter_file import MISSHAPEN, WILDCARDS, Section, read_sections
from girsdf_ros.core.config.settings import Settings, Spec
from girsdf_ros.core.errors import UserError, closest, did_you_mean, misspelling_of, warn_once
from girsdf_ros.core.files.documents import read_yaml
from girsdf_ros.core.files.paths import share_folder

NODE_SETTINGS: dict[str, Any] = {node.name: node.type for node in fields(Settings)}
PARAMETERS: dict[str, Field[Any]] = {
    f"{node}.{parameter.name}": parameter
    for node, settings in NODE_SETTINGS.items()
    for parameter in fields(settings)
}
USUAL_NAMES = {"address", "description", "device", "loop", "model", "port", "size", "source"}
"""Our parameter names that other people's nodes often use too."""


def load_settings(
    overrides: Mapping[str, object] | None = None, config: Path | None = None, namespace: str = ""
) -> Settings:
    """`overrides` maps `node.parameter` to a value or its text, and wins over `config`.

    The graph's `namespace` decides which sections of `config` apply.
    """
    # Imported here, so that `girsdf --help` does not load pydantic.
    from girsdf_ros.core.config.validation import checked

    given = _read(share_folder() / "config" / "girsdf.yaml")
    given.update(_read(config, namespace) if config else ())
    given.update(overrides or {})
    for name in (name for name in given if name not in PARAMETERS):
        raise _unknown(name)
    values: dict[str, dict[str, object]] = {node: {} for node in NODE_SETTINGS}
    for name, value in checked(given, PARAMETERS).items():
        node, _, parameter = name.partition(".")
        values[node][parameter] = value
    return Settings(**{node: kind(**values[node]) for node, kind in NODE_SETTINGS.items()})


def spec_of(name: str) -> Spec:
    return PARAMETERS[name].metadata["spec"]


def allowed_values(name: str) -> str:
    from girsdf_ros.core.config.validation import allowed_for

    return allowed_for(PARAMETERS[name]).wording


def owners(parameter: str) -> list[str]:
    """Every `node.parameter` whose last part is `parameter`."""
    return [name for name in PARAMETERS if name.partition(".")[2] == parameter]


def _read(path: Path, namespace: str = "") -> dict[str, object]:
    """The values that the file gives to our nodes in this namespace."""
    try:
        sections = read_sections(read_yaml(path, "configuration"))
    except ValueError as error:
        raise UserError(f"{path} {error}") from error
    # ROS applies a bare name, such as `fusion`, only in the root namespace. We apply it in every
    # namespace, and let the sections that do match override it.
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
        meant = misspelling_of(parameter, ours) or closest(parameter, ours - USUAL_NAMES, 0.7)
        if meant or section.abridged or (applies and node in NODE_SETTINGS):
            likely = owners(meant)[0] if meant and node in WILDCARDS else ""
            raise _unknown(f"{node}.{parameter}", likely)


def _node_meant(section: Section) -> str:
    """Which of our nodes a section with an unknown name is likely to be for, if any."""
    if not (given := set(section.values)):
        return ""
    if section.abridged or misspelling_of(section.node, NODE_SETTINGS):
        return closest(section.node, NODE_SETTINGS)
    fitting = (node for node in NODE_SETTINGS if given <= _parameters_of(node))
    return "" if given <= USUAL_NAMES else closest(section.node, fitting)


def _parameters_of(node: str) -> set[str]:
    return {parameter.name for parameter in fields(NODE_SETTINGS[node])}


def _unknown(name: str, likely: str = "") -> UserError:
    hint = did_you_mean(likely or name, PARAMETERS, cutoff=0)
    return UserError(f"There is no parameter {name}.{hint}")
