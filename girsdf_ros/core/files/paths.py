"""Where the package's own files are, and where it keeps things between runs."""

import os
from pathlib import Path

from girsdf_ros.core.errors import UserError


def share_folder() -> Path:
    """The folder that holds config/ and resource/: the checkout, or the prefix's share/girsdf."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent, parent / "share" / "girsdf"):
            if (folder / "config" / "girsdf.yaml").is_file():
                return folder
    raise UserError("The install lacks share/girsdf/config/girsdf.yaml; install girsdf again.")


def expanded(path: str | Path) -> Path:
    """Expands `~`. Unlike `Path.expanduser`, it keeps `~name` if there is no such user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "girsdf"


def state_folder() -> Path:
    """Separate from the cache, because users delete that, or copy it to other machines."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "girsdf"
