"""A wearer's profile: a versioned YAML file of the parameters that depend on the person."""

from collections.abc import Mapping
from pathlib import Path

import yaml

from girsdf_ros.core.config.loading import load_settings, owners
from girsdf_ros.core.errors import UserError, did_you_mean
from girsdf_ros.core.files.documents import read_yaml
from girsdf_ros.core.files.output import whole_or_nothing

FORMAT = 1
MARK = "girsdf_profile"
FITTED = (
    "offset_x_deg",
    "offset_y_deg",
    "gaze_error_deg",
    "steady_deg",
    "grasp_dwell_s",
    "emd_thresholds",
)


def write_profile(path: Path, subject: str, values: Mapping[str, object]) -> None:
    text = yaml.safe_dump(
        {MARK: FORMAT, "subject": subject, **values}, sort_keys=False, allow_unicode=True
    )
    with whole_or_nothing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def read_profile(path: Path) -> dict[str, object]:
    """The profile as overrides for `load_settings`."""
    fields = read_yaml(path, "profile")
    if not isinstance(fields, dict) or MARK not in fields:
        raise UserError(f"{path} has no `{MARK}` line, so it is no profile; try --config.")
    if (version := fields.pop(MARK)) != str(FORMAT):
        raise UserError(
            f"{path} is in profile format {version}, and this girsdf reads format {FORMAT}; "
            "upgrade girsdf, or calibrate again."
        )
    fields.pop("subject", None)
    for name in fields:
        if name not in FITTED:
            raise UserError(
                f"{path} has no setting {name!r}; a profile has {', '.join(FITTED)}."
                + did_you_mean(name, FITTED)
            )
    overrides = {owners(name)[0]: value for name, value in fields.items()}
    try:
        load_settings(overrides)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return overrides
