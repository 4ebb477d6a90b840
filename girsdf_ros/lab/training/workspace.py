"""Where a training keeps what it needs to resume."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def workspace(out: Path) -> Iterator[tuple[Path, Path]]:
    """Yields the checkpoint's path and a folder for prepared inputs. Success deletes both."""
    folder = out.with_suffix(".training")
    checkpoint, inputs = folder / "checkpoint.pt", folder / "inputs"
    yield checkpoint, inputs
    for file in (checkpoint, *inputs.glob("*.npz")):
        file.unlink()
    for emptied in (inputs, folder):
        with suppress(OSError):
            emptied.rmdir()
