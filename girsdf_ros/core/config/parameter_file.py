"""ROS's parameter file format: its sections, and which nodes each one reaches."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

PARAMETERS_KEY = "ros__parameters"
ROS_OWN_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")
WILDCARDS = {"*": r"/\w+", "**": r"(?:/\w+)*"}
"""`*` matches exactly one part of a node's full name, and `**` any number of parts."""
NAME_PART = re.compile(r"\*\*?|[A-Za-z_]\w*", re.ASCII)
MISSHAPEN = (
    "should list nodes, each with all its parameters indented alike beneath it, "
    "as config/girsdf.yaml does."
)


@dataclass
class Section:
    name: str
    """As in the file, with nested keys joined: `/**`, `fusion` or `/lab/fusion`."""
    values: dict[str, object] = field(default_factory=dict)
    """A parameter in a group is named as ROS names it: `group.parameter`."""
    abridged: bool = False
    """True if it has no `ros__parameters` line. ROS would refuse it, so it is meant for us."""

    @property
    def parts(self) -> list[str]:
        return self.name.strip("/").split("/")

    @property
    def node(self) -> str:
        """A node's name, or a wildcard."""
        return self.parts[-1]

    @property
    def is_bare_name(self) -> bool:
        return "/" not in self.name and self.name not in WILDCARDS

    def reaches(self, namespace: str, node: str) -> bool:
        """Follows ROS's rule: a name starts from the root, with or without a leading slash."""
        pattern = "".join(WILDCARDS.get(part, f"/{part}") for part in self.parts)
        full_name = "".join(f"/{part}" for part in (*namespace.split("/"), node) if part)
        return re.fullmatch(pattern, full_name) is not None


def read_sections(document: object) -> list[Section]:
    """The sections in ROS's order, in which later ones win. Raises `ValueError` for a fault."""
    sections: dict[str, Section] = {}
    for section in _sections("", document):
        if not all(map(NAME_PART.fullmatch, section.parts)):
            raise ValueError(
                f"has a section {section.name!r}, which can name no node; write a name such as "
                "/**/fusion or /lab/fusion."
            )
        # A name that appears twice, nested differently, keeps its first position in the order.
        sections.setdefault(section.name, section).values.update(section.values)
    return list(sections.values())


def _sections(name: str, content: object) -> Iterator[Section]:
    content = content or {}
    if not isinstance(content, dict):
        raise ValueError(MISSHAPEN)
    nests = PARAMETERS_KEY in content or any(isinstance(item, dict) for item in content.values())
    if name and not nests:
        yield Section(name, dict(_flattened(content)), abridged=True)
        return
    for key, inner in content.items():
        if key != PARAMETERS_KEY:
            yield from _sections(f"{name.removesuffix('/')}/{key}" if name else key, inner)
        elif name and isinstance(inner or {}, dict):
            yield Section(name, dict(_flattened(inner or {})))
        else:
            raise ValueError(MISSHAPEN)


def _flattened(values: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and not all(isinstance(item, str) for item in value):
            raise ValueError(MISSHAPEN)
        elif not (prefix + key).startswith(ROS_OWN_PARAMETERS):
            yield prefix + key, value
