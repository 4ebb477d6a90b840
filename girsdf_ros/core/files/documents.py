"""Reads users' JSON and YAML files, with limits on size and depth. No file can run code."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from girsdf_ros.core.errors import UserError, one_line

LARGEST_JSON_BYTES = 1_000_000
LARGEST_YAML_BYTES = 100_000
DEEPEST_YAML = 20
MOST_YAML_VALUES = 200_000
"""Counted with aliases expanded, since a few lines of aliases can expand to billions of values."""


def read_bytes(path: Path, kind: str, limit: int = LARGEST_JSON_BYTES) -> bytes:
    """`kind` is what error messages call the file, such as "profile"."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"Cannot read the {kind} {path}: {error.strerror}. Check it.") from error
    if len(content) > limit:
        size = f"{limit // 10**6} MB" if limit >= 10**6 else f"{limit // 1000} kB"
        raise UserError(f"{path} is over {size}, too large for a {kind}. Give the right file.")
    return content


def parse_json(content: bytes | str) -> Any:
    """Raises only `ValueError`."""
    try:
        return json.loads(content)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def read_yaml(path: Path, kind: str) -> Any:
    """Every value is read as text, and YAML's tags are ignored."""
    content = read_bytes(path, kind, LARGEST_YAML_BYTES)
    try:
        check_yaml(content)
        return yaml.load(content, Loader=_TextLoader)
    except (ValueError, yaml.YAMLError) as error:
        raise UserError(f"Cannot read the {kind} {path}: {one_line(error)}") from error


def check_yaml(content: bytes) -> None:
    """Raises `ValueError` for a document that is malformed, or too deep or large to load."""
    values, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    try:
        for event in yaml.parse(content, yaml.BaseLoader):
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, values))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = opened.pop()
                sizes[anchor] = values - before
            values += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if len(opened) > DEEPEST_YAML:
                raise ValueError(f"it is nested over {DEEPEST_YAML} levels deep.")
            if values > MOST_YAML_VALUES:
                raise ValueError(f"with its aliases, it has over {MOST_YAML_VALUES} values.")
    except (yaml.YAMLError, OverflowError) as error:
        raise ValueError(one_line(error)) from error


class _TextLoader(yaml.BaseLoader):
    """Reads values as text, since YAML would take a label such as `no` for a boolean."""

    def construct_scalar(self, node: Any) -> Any:
        text = str(super().construct_scalar(node))
        # YAML's escapes can give a null, which no path may hold, or a lone surrogate, which
        # `encode` refuses.
        if b"\0" in text.encode():
            raise ValueError(f"{text[:40]!r} has a null character.")
        return text

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = Counter(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        for key, times in keys.items():
            if times > 1:
                raise yaml.YAMLError(f"{key} appears twice, so one would be ignored; merge them.")
        return super().construct_mapping(node, deep)
