"""Writes intentions as the CSV of `girsdf run`."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.records import Action, Intention

HEADER = "time,object_id,label,action,p_target,p_grasp,committed,x0,y0,x1,y1"


@contextmanager
def intention_table(path: Path) -> Iterator[Callable[[Intention], object]]:
    """Yields a function that adds a row. Only an earlier result at `path` is overwritten."""
    if path.is_file():
        with path.open("rb") as existing:
            if not HEADER.encode().startswith(existing.read(len(HEADER))):
                raise UserError(
                    f"{path} exists and is not a result of girsdf; choose another name."
                )
    with whole_or_nothing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER.split(","))
        yield lambda intention: writer.writerow(_row(intention))


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a user's label as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _row(intention: Intention) -> list[object]:
    has_target = intention.action is not Action.NONE
    return [
        f"{intention.time:.6f}",
        intention.object_id,
        as_text(intention.label),
        intention.action.name.lower(),
        f"{intention.p_target:.4f}",
        f"{intention.p_grasp:.4f}",
        int(intention.committed),
        *(f"{side:.1f}" if has_target else "" for side in intention.box),
    ]
