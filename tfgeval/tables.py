"""Tables as people save them: any separator or letter case, empty rows, a title above the header."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tfgeval import limits
from tfgeval.errors import InputError
from tfgeval.files import read_text

SEPARATORS = ",;\t|"
TITLE_ROWS = 30
TELLING_COLUMNS = 3
"""A row of data may happen to hold fewer columns' names."""


@dataclass(frozen=True)
class TableLine:
    """One record. `cells` is keyed by `column_key`; a short row has empty cells."""

    path: Path
    line: int
    separator: str
    cells: dict[str, str]
    headings: Mapping[str, str] = field(default_factory=dict)
    """Each column's name as it was typed."""

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {problem}")

    def label(self, column: str) -> str:
        """A name that reads the same however its accents and spaces were typed."""
        return " ".join(unicodedata.normalize("NFC", self.cells.get(column, "")).split())

    def number(self, column: str) -> float:
        """A finite number, with a decimal point or a decimal comma."""
        text = unicodedata.normalize("NFKC", self.cells[column]).replace("\N{MINUS SIGN}", "-")
        if self.separator == "," and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise self.error(f"{column} is {text!r}: a fraction or thousands? Write it without the comma.")
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text!r}, which is not a number. Correct the cell.")
        return value


def column_key(name: str) -> str:
    """`" Clip Name"` and `"clip-name"` are both `clip_name`."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def read_table(
    path: Path,
    required: Collection[str],
    aliases: Mapping[str, str] = {},
    optional: Collection[str] | None = None,
) -> Iterator[TableLine]:
    """The records below the first row that names all the `required` columns.

    With none required, the header is the row that names most of the columns in `aliases`, or else the first
    of the fullest rows. With `optional`, no other column is kept, which is far quicker for a wide table.
    """
    stream = io.StringIO(read_text(path, limits.TABLE_BYTES), newline=None)
    try:
        separator, skip, columns = _find_header(path, stream, required, aliases)
        kept = columns if optional is None else [*required, *optional]
        places = {name: place for place, name in enumerate(columns) if name in kept}
        stream.seek(0)
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        header = next(islice(reader, skip - 1, None))
        headings = {name: header[at].strip() for name, at in places.items()}
        for record in reader:
            if not any(map(str.strip, record)) or record == header:  # joined files repeat their header
                continue
            record += [""] * (len(columns) - len(record))
            cells = {name: record[at].strip() for name, at in places.items()}
            row = TableLine(path, reader.line_num, separator, cells, headings)
            if any(map(str.strip, record[len(columns) :])):
                raise row.error(f"more cells than columns. Put quotes around cells that hold {separator!r}.")
            yield row
    except csv.Error as error:
        raise InputError(f"{path} is not a readable table ({error}). Save it as CSV.") from error


def _keys(cells: list[str], aliases: Mapping[str, str]) -> list[str]:
    return [aliases.get(key, key) for key in map(column_key, cells)]


def _find_header(
    path: Path, stream: io.StringIO, required: Collection[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    candidates = []
    for separator in SEPARATORS:
        stream.seek(0)
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        for number, record in enumerate(islice(reader, TITLE_ROWS), 1):
            candidates.append((separator, number, _keys(record, aliases)))
    nothing: tuple[str, int, list[str]] = (",", 0, [])
    telling = set(required or aliases.values())

    def likeness(candidate: tuple[str, int, list[str]]) -> tuple[int, ...]:
        _, number, keys = candidate
        named = len(telling.intersection(keys))
        if not required and named < TELLING_COLUMNS:
            return 0, sum(map(bool, keys)), -number, len(keys)
        return named, 0, -number, len(keys)

    best = max(candidates, key=likeness, default=nothing)
    columns = best[2]
    if missing := [name for name in required if name not in columns]:
        raise InputError(f"{path} has no column {', '.join(missing)}. It needs: {', '.join(required)}.")
    if not columns:
        raise InputError(f"{path} is empty. Save the table again.")
    if twice := sorted({name for name in columns if name and columns.count(name) > 1}):
        raise InputError(f"{path} has the column {twice[0]} twice. Remove or rename one.")
    return best
