"""Reads users' CSV tables, as programs, spreadsheets and people write them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from itertools import batched, islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from girsdf_ros.core.errors import UserError, one_line

Rows = NDArray[np.void]
"""A structured array: a field for each column that was asked for, then `line`."""

CHUNK_ROWS = 4096
HEADER_WITHIN_LINES = 50
LARGEST_TABLE_BYTES, LONGEST_LINE = 4 * 10**9, 100_000
DELIMITERS = ",;\t|"
NO_VALUE = frozenset(["", "-", "na", "n/a", "#n/a", "null", "none"])
FLAGS = {"true": "1", "false": "0"}
STAMP_DIGITS = 15
"""The most digits that a spreadsheet keeps. A Unix stamp then loses a harmless 10 microseconds."""
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,' ])\d{3}((?:\1\d{3})*(?:(?!\1)[.,]\d*)?)")


class Kind(Enum):
    NUMBER = "a number"
    NUMBER_OR_EMPTY = "a number or empty"
    FLAG = "1 or 0"
    NANOSECONDS = "a stamp in nanoseconds"
    TEXT = "text"


def read_chunks(path: Path, columns: Mapping[str, Kind]) -> Iterator[Rows]:
    """The named columns, a few thousand rows at a time, in file order. An empty number is NaN."""
    types = {Kind.NANOSECONDS: "i8", Kind.TEXT: "O"}
    dtype = [*((name, types.get(kind, "f8")) for name, kind in columns.items()), ("line", "i8")]
    table = _Table(path)
    with _opened(path) as file:
        rows = table.rows(file, list(columns))
        for batch in batched(rows, CHUNK_ROWS):
            lines, texts = zip(*batch, strict=True)
            chunk = np.empty(len(batch), dtype)
            chunk["line"] = lines
            for (name, kind), column in zip(columns.items(), zip(*texts, strict=True), strict=True):
                chunk[name] = table.parse(name, kind, column, lines)
            yield chunk
    table.refuse_thousands()


def has_column(path: Path, name: str) -> bool:
    try:
        with _opened(path) as file:
            _find_header(path, file, [name])
    except UserError:
        return False
    return True


def refuse_rows(path: Path, rows: Rows, wrong: NDArray[np.bool_], fault: str) -> None:
    if wrong.any():
        raise UserError(f"{path}, line {rows['line'][wrong].min()}: {fault}.")


@contextmanager
def _opened(path: Path) -> Iterator[Iterator[str]]:
    try:
        if path.stat().st_size > LARGEST_TABLE_BYTES:
            raise UserError(f"{path} is over {LARGEST_TABLE_BYTES // 10**9} GB. Split it.")
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield _lines(path, file)
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except csv.Error as error:
        raise UserError(f"{path} is not valid CSV: {one_line(error)}. Check its quotes.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the file.") from error


def _lines(path: Path, file: TextIO) -> Iterator[str]:
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise UserError(f"{path} has a line of over {LONGEST_LINE} characters. Give a CSV.")
        yield line


def _plain(name: str) -> str:
    return re.sub(r"[\s_#\ufeff-]", "", name).casefold()


def _find_header(path: Path, file: Iterator[str], names: list[str]) -> tuple[int, str, list[str]]:
    """Reads up to the first line that names every column, whatever stands above it."""
    fewest = names
    for number, line in enumerate(islice(file, HEADER_WITHIN_LINES), 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            header = [_plain(cell) for cell in cells]
            missing = [name for name in names if _plain(name) not in header]
            if missing:
                fewest = min(fewest, missing, key=len)
            elif twice := [name for name in names if header.count(_plain(name)) > 1]:
                raise UserError(f"{path} has two columns named '{twice[0]}'. Keep one.")
            else:
                return number, delimiter, header
    raise UserError(
        f"{path} has no column {', '.join(map(repr, fewest))}. "
        f"It needs a header row with: {', '.join(names)}."
    )


@lru_cache(1024)
def _text(cell: str) -> str:
    """Drops the apostrophe that keeps a spreadsheet from taking the cell for a formula."""
    return normalize("NFC", re.sub(r"^'\s*(?=[=+@-])", "", cell.strip()))


def _ungrouped(cell: str) -> str:
    """Removes a number's thousands separators, unless they could be a decimal mark."""
    cell = normalize("NFKC", cell).strip().replace("\N{MINUS SIGN}", "-")
    match = THOUSANDS.fullmatch(cell)
    return cell.replace(match[1], "") if match and (match[2] or match[1] in "' ") else cell


class _Table:
    """Reads one table's cells as values, and checks that it uses only one decimal mark."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.first_with: dict[str, str] = {}
        self.comma_is_decimal = False

    def rows(self, file: Iterator[str], names: list[str]) -> Iterator[tuple[int, list[str]]]:
        """The line number and named cells of each row that holds data."""
        header_line, delimiter, header = _find_header(self.path, file, names)
        # Spreadsheets use semicolons only in locales where the comma is the decimal mark.
        self.comma_is_decimal = delimiter == ";"
        places = [header.index(_plain(name)) for name in names]
        width = max(place for place, name in enumerate(header) if name) + 1
        first, first_name = places[0], header[places[0]]
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        for row in reader:
            line = header_line + reader.line_num
            if len(row) < width:
                row += [""] * (width - len(row))
            # Skips empty rows, comments, and a repeated header where two files were joined.
            if not row[first][:1].isdigit() and (
                not "".join(row).strip()
                or (row[0].startswith("#") and (row[0][1:2] == " " or not any(row[1:])))
                or _plain(row[first]) == first_name
            ):
                continue
            if len(row) > width and "".join(row[width:]).strip():
                raise UserError(
                    f"{self.path}, line {line}: more cells than the header names. "
                    "Name every column, and write decimals with a point."
                )
            yield line, [row[place] for place in places]

    def parse(
        self, name: str, kind: Kind, cells: Sequence[str], lines: Sequence[int]
    ) -> Sequence[object] | NDArray[np.generic]:
        if kind is Kind.TEXT:
            return list(map(_text, cells))
        if kind is Kind.NANOSECONDS:
            return self._stamps(name, cells, lines)
        try:
            values = np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            cells = [_ungrouped(cell) for cell in cells]
            values = np.array(
                [self._number(name, kind, *cell) for cell in zip(cells, lines, strict=True)]
            )
        self._note_marks(cells, lines)
        if kind is Kind.NUMBER and not np.isfinite(values).all():
            row = int(np.isfinite(values).argmin())
            raise self._not_a(kind, name, cells[row], lines[row])
        return values

    def refuse_thousands(self) -> None:
        if "," in self.first_with and not self.comma_is_decimal:
            raise UserError(
                f"{self.path}: the comma in {self.first_with[',']} may mark decimals or thousands. "
                "Write numbers with a decimal point and no thousands separator."
            )

    def _note_marks(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        text = "".join(cells)
        for mark in ".,":
            if mark in text and mark not in self.first_with:
                row = next(row for row, cell in enumerate(cells) if mark in cell)
                self.first_with[mark] = f"{cells[row][:40]!r} (line {lines[row]})"
        if len(self.first_with) > 1:
            raise UserError(
                f"{self.path} has numbers with a point, {self.first_with['.']}, and with a comma, "
                f"{self.first_with[',']}. Use one decimal mark and no thousands separator."
            )
        if "," in text and not self.comma_is_decimal:
            self.comma_is_decimal = any(
                "," in cell and not THOUSANDS.fullmatch(cell) for cell in cells
            )

    def _number(self, name: str, kind: Kind, cell: str, line: int) -> float:
        text = cell.casefold().replace(",", ".")
        if kind is Kind.FLAG:
            text = FLAGS.get(text, text)
        try:
            return float("nan" if text in NO_VALUE else text)
        except ValueError:
            raise self._not_a(kind, name, cell, line) from None

    def _stamps(self, name: str, cells: Sequence[str], lines: Sequence[int]) -> NDArray[np.int64]:
        try:
            return np.array([int(cell) for cell in cells], np.int64)
        except (ValueError, OverflowError):
            pass
        stamps = []
        for cell, line in zip(cells, lines, strict=True):
            try:
                stamps.append(Decimal(_ungrouped(cell).replace(",", ".")))
                if not 0 <= stamps[-1] < 2**63:
                    raise OverflowError
            except ArithmeticError:
                raise self._not_a(Kind.NANOSECONDS, name, cell, line) from None
        # An exact stamp that ends in zeros is also written short, so the longest one decides.
        if max(len(stamp.as_tuple().digits) for stamp in stamps) < STAMP_DIGITS - 1:
            raise UserError(
                f"{self.path}, line {lines[0]}: '{name}' has been rounded to {cells[0]}, as "
                "spreadsheets do. Use the file as it was downloaded."
            )
        return np.array([int(stamp) for stamp in stamps], np.int64)

    def _not_a(self, kind: Kind, name: str, cell: str, line: int) -> UserError:
        return UserError(
            f"{self.path}, line {line}: '{name}' is {cell[:40]!r}, but must be {kind.value}. "
            "Correct or remove the row."
        )
