"""Finds recordings and tells their formats apart."""

import tempfile
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from girsdf_ros.core.errors import UserError, did_you_mean, lacks_room, no_room
from girsdf_ros.core.files.paths import expanded, share_folder
from girsdf_ros.sources.recordings.recording import Recording

__all__ = ["Recording", "find_recordings", "open_recording", "try_recordings"]

# Module and class of each reader. The first that recognises a path gets it, and later ones are
# not even imported.
FORMATS = (
    ("native", "NativeRecording"),
    ("player", "PlayerFolder"),
    ("player", "PlayerExport"),
    ("cloud", "CloudRecording"),
    ("plain", "PlainRecording"),
    ("rosbag", "RosbagRecording"),
)
DEEPEST_LEVEL = 3
"""Deep enough for a folder of downloads, each of which wraps its recordings in another folder."""
MOST_LISTED = 10


def open_recording(source: str | Path) -> Recording:
    """The recording at `source`, or the only one below it. The string "demo" is the bundled one."""
    if len(found := _find(source)) > 1:
        names = _listed([path for _, path in found], source)
        raise UserError(f"{source} holds {len(found)} recordings; choose one: {names}")
    return _open(*found[0])


def find_recordings(source: str | Path) -> list[Recording]:
    """The recording at `source`, or all those below it, in the order of their paths."""
    recordings, faults = try_recordings([source])
    if not faults:
        return recordings
    first_fault, total = next(iter(faults.values())), len(recordings) + len(faults)
    if total == 1:
        raise first_fault
    raise UserError(
        f"Of the {total} recordings in {source}, {len(recordings)} can be used. Mend or "
        f"move out {_listed(list(faults), source)}. {first_fault}"
    )


def try_recordings(sources: Iterable[str | Path]) -> tuple[list[Recording], dict[Path, UserError]]:
    """The recordings at or below `sources` that open, and the error of each one that does not."""
    recordings, faults = [], {}
    for reader, path in [found for source in sources for found in _find(source)]:
        try:
            recordings.append(_open(reader, path))
        except UserError as fault:
            faults[path] = fault
    return recordings, faults


def _listed(paths: list[Path], source: str | Path) -> str:
    names = ", ".join(str(path.relative_to(_path(source))) for path in paths[:MOST_LISTED])
    return f"{names} and {len(paths) - MOST_LISTED} more" if paths[MOST_LISTED:] else names


def _path(source: str | Path) -> Path:
    return share_folder() / "resource" / "demo" if source == "demo" else expanded(source)


def _open(reader: type[Recording], path: Path) -> Recording:
    try:
        return reader(path)
    except OSError as error:
        raise _unreadable(path, error) from error


def _find(source: str | Path) -> list[tuple[type[Recording], Path]]:
    path = _path(source)
    try:
        if not source or not path.exists():
            hint = did_you_mean(str(source), ["demo"])
            raise UserError(f"'{path if source else ''}' does not exist. Check the path.{hint}")
        found = list(_search(path, DEEPEST_LEVEL))
    except OSError as error:
        raise _unreadable(path, error) from error
    if found:
        return found
    if not path.is_dir():
        remedy = "Unpack it first" if path.suffix.lower() == ".zip" else "Give a recording's folder"
        raise UserError(f"{path} is not a recording. {remedy}.")
    raise UserError(
        f"{path} holds no recording. Give a folder from the Companion app, Pupil Cloud or Pupil "
        "Player, a rosbag2, or one with gaze.csv and scene.mp4."
    )


def _search(path: Path, levels: int) -> Iterator[tuple[type[Recording], Path]]:
    for module, name in FORMATS:
        reader = getattr(import_module(f"{__name__}.{module}"), name)
        if reader.recognises(path):
            yield reader, path
            return
    if levels and path.is_dir():
        for child in sorted(path.iterdir()):
            # Skip the shadow copies in a Mac's archives, and a drive's unreadable system folders.
            if not child.name.startswith((".", "__MACOSX", "lost+found")):
                yield from _search(child, levels - 1)


def _unreadable(path: Path, error: OSError) -> UserError:
    if lacks_room(error):
        return no_room(f"a temporary file in {tempfile.gettempdir()}")
    return UserError(f"Cannot read {error.filename or path}: {error.strerror}. Check the path.")
