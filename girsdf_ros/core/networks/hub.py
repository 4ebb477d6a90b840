"""Published weights from Hugging Face, as safetensors, a format that holds no code."""

import logging
import warnings
from contextlib import suppress
from pathlib import Path

from girsdf_ros.core.errors import UserError, lacks_room, no_room, one_line

WEIGHTS = "model.safetensors"
LONGEST_WAIT_S = 86_400
"""Users turn the hub's timeout off with a huge number, which would overflow the system's poll."""


def weights_file(repository: str, revision: str | None = None, otherwise: str = "") -> Path:
    """Downloads on first use. `otherwise` ends an error's advice, as in ", or give X"."""
    # Slow to import, and seldom needed.
    from safetensors import SafetensorError, safe_open

    path = _fetched(repository, revision, otherwise)
    try:
        with safe_open(path, "numpy"):
            return path
    except SafetensorError as error:
        # A proxy may have sent its own web page. If the file stayed, every later run would fail.
        path.resolve().unlink()
        path.unlink(missing_ok=True)
        raise UserError(
            f"The download of {repository} was damaged, and is now deleted. Try again{otherwise}."
        ) from error


def _fetched(repository: str, revision: str | None, otherwise: str) -> Path:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    # If a script imported the hub before girsdf, the hub missed the variable that girsdf sets.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_WAIT_S)
    with suppress(FileNotFoundError):
        return Path(hf_hub_download(repository, WEIGHTS, revision=revision, local_files_only=True))
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # This fails at once without a network, where the download would retry for half a minute.
        url = hf_hub_url(repository, WEIGHTS, revision=revision)
        get_hf_file_metadata(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
        with warnings.catch_warnings(action="ignore"):
            return Path(hf_hub_download(repository, WEIGHTS, revision=revision))
    except Exception as error:  # The hub passes on the errors of whichever transport it uses.
        if lacks_room(error):
            raise no_room(f"{repository} in {constants.HF_HUB_CACHE}") from error
        raise UserError(
            f"Cannot download {repository} from {constants.ENDPOINT}, which is needed once: "
            f"{one_line(error).rstrip('.')}. Check the connection and try again{otherwise}."
        ) from error
