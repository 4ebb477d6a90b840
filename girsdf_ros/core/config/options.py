"""Turns command-line options, launch arguments and a profile into parameter overrides."""

from collections.abc import Mapping
from pathlib import Path

from girsdf_ros.core.config.loading import owners
from girsdf_ros.core.config.profile import read_profile
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.paths import expanded

OPTIONS = {
    name: owners(name)[0]
    for name in (
        "source",
        "loop",
        "transport",
        "scene_camera",
        "live",
        "model",
        "detector",
        "device",
        "targets",
        "fusion",
        "arm",
        "view",
        "graph_id",
    )
}
"""The parameters that have a command-line option and a launch argument of their own."""


def overrides_from(
    options: Mapping[str, object], assignments: list[str], profile: str | Path | None = None
) -> dict[str, object]:
    """Options win over assignments, such as `fusion.commit_s=3`, which win over the profile."""
    overrides = read_profile(expanded(profile)) if profile else {}
    for assignment in assignments:
        name, equals, value = assignment.replace(":=", "=", 1).partition("=")
        if not equals:
            raise UserError(f"Write {assignment!r} as NODE.PARAMETER=VALUE.")
        overrides[name.strip()] = value.strip()
    return overrides | {OPTIONS[k]: v for k, v in options.items() if v is not None}
