"""Writes output files atomically: they appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from girsdf_ros.core.errors import UserError, lacks_room, no_room


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """Yields a scratch path of the same name, which becomes `path` if the block succeeds."""
    if path.is_dir():
        raise UserError(f"{path} is a folder; choose another name for the output.")
    # Missing folders are made last, so that a failure leaves none behind.
    nearest = next(parent for parent in path.absolute().parents if parent.exists())
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".girsdf-", dir=nearest)
    except OSError as error:
        if lacks_room(error):
            raise no_room(path) from error
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    with scratch as folder:
        draft = Path(folder) / path.name
        try:
            yield draft
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        except Exception as error:
            if lacks_room(error):
                raise no_room(path) from error
            if isinstance(error, UserError) and str(draft) in str(error):
                raise UserError(str(error).replace(str(draft), str(path))) from error
            raise
