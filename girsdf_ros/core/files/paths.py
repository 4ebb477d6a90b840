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
    """`Path.expanduser` fails where `~name` is nobody's home; here that is a name like any."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "girsdf"


def state_folder() -> Path:
    """Apart from the cache, which users delete, and copy to other machines."""
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "girsdf"
