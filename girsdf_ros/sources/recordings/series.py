"""Timed rows, streamed in time order however they were stored."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.tables import Rows

MOST_AT_ONE_TIME = 50_000


class _OutOfOrderError(Exception):
    pass


class Series:
    """Rows whose first field is their time, in chunks. Rows with equal times share a chunk."""

    def __init__(self, path: Path, read: Callable[[], Iterable[Rows]]) -> None:
        self.path, self._read = path, read
        self._in_order: bool | None = None

    def __iter__(self) -> Iterator[Rows]:
        if self._in_order is None:
            self.scan(lambda chunks: sum(map(len, chunks)))
        if self._in_order:
            return self._as_stored()
        return iter([_sorted(np.concatenate(list(self._read())))])

    def scan[Result](self, visit: Callable[[Iterator[Rows]], Result]) -> Result:
        """Calls `visit` on all rows in time order. If the file turns out to be unsorted, `visit`
        is called again on sorted rows."""
        try:
            result = visit(self._as_stored())
        except _OutOfOrderError:
            self._in_order = False
            return visit(iter(self))
        self._in_order = True
        return result

    def _as_stored(self) -> Iterator[Rows]:
        waiting = None
        for chunk in filter(len, self._read()):
            rows = chunk if waiting is None else np.concatenate([waiting, chunk])
            times = _times_of(rows)
            if (times[1:] < times[:-1]).any():
                raise _OutOfOrderError
            complete = times.searchsorted(times[-1])
            if complete:
                yield _sorted(rows[:complete])
            waiting = rows[complete:]
            if len(waiting) > MOST_AT_ONE_TIME:
                refuse_rounded(self.path, 1, len(waiting))
        if waiting is not None:
            yield _sorted(waiting)


def _times_of(rows: Rows) -> np.ndarray:
    return rows[(rows.dtype.names or ())[0]]


def gaze_rows(time: np.ndarray, x: ArrayLike, y: ArrayLike, seen: ArrayLike = True) -> Rows:
    """Gaze rows; x and y are both NaN unless both are finite and the eye was `seen`."""
    rows = np.empty(len(time), [("time", time.dtype), ("x", "f8"), ("y", "f8")])
    tracked = np.isfinite(np.asarray(x)) & np.isfinite(np.asarray(y)) & np.asarray(seen)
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
    times = _times_of(rows)
    if (times[1:] > times[:-1]).all():
        return rows
    # Ties are broken by the other numeric fields, so that the file's row order has no effect.
    keys = [rows[name] for name in rows.dtype.names or () if rows.dtype[name].kind != "O"]
    return rows[np.lexsort(keys[::-1])]
