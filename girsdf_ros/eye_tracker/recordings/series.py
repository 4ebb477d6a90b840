"""Timed rows, streamed in time order however they were stored."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.errors import UserError
from girsdf_ros.tables import Rows


class Series:
    """Rows whose first field is their time, in the file's own unit."""

    def __init__(self, path: Path, read: Callable[[], Iterable[Rows]]) -> None:
        """Reads everything once, so that a fault shows before any work is done."""
        self.path, self._read = path, read
        self._in_order = True
        self.count = 0
        latest = None
        for rows in filter(len, read()):
            times = times_of(rows)
            self._in_order &= bool(latest is None or times[0] >= latest)
            self._in_order &= bool((times[1:] >= times[:-1]).all())
            latest = times[-1]
            self.count += len(rows)

    def __iter__(self) -> Iterator[Rows]:
        """Chunks that never part the rows of one time."""
        chunks = filter(len, self._read())
        if not self._in_order:
            yield _sorted(np.concatenate(list(chunks)))
            return
        rows = next(chunks, None)
        if rows is None:
            return
        for chunk in chunks:
            complete = times_of(rows).searchsorted(times_of(chunk)[0])
            if complete:
                yield _sorted(rows[:complete])
            rows = np.concatenate([rows[complete:], chunk])
        yield _sorted(rows)


def times_of(rows: Rows) -> np.ndarray:
    return rows[(rows.dtype.names or ())[0]]


def timed_points(time: np.ndarray, x: ArrayLike, y: ArrayLike, seen: ArrayLike = True) -> Rows:
    """Gaze rows; x and y are both NaN unless both are finite and the eye was `seen`."""
    rows = np.empty(len(time), [("time", time.dtype), ("x", "f8"), ("y", "f8")])
    tracked = np.isfinite(x) & np.isfinite(y) & np.asarray(seen)
    rows["time"] = time
    rows["x"], rows["y"] = np.where(tracked, x, np.nan), np.where(tracked, y, np.nan)
    return rows


def refuse_rounded(path: Path, distinct: int, count: int) -> None:
    if distinct < 0.6 * count:
        raise UserError(
            f"{path} has only {distinct} different times in {count} rows: they have been rounded, "
            "as spreadsheets do, or rows are repeated. Use the file as it was first written."
        )


def _sorted(rows: Rows) -> Rows:
    times = times_of(rows)
    if (times[1:] > times[:-1]).all():
        return rows
    # Ties go by the other numbers, so that the order of the rows in the file leaves no trace.
    keys = [rows[name] for name in rows.dtype.names or () if rows.dtype[name].kind != "O"]
    return rows[np.lexsort(keys[::-1])]
