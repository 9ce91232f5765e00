"""From the files that a user names to the answers in them."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.ratings import form
from tfgeval.ratings.answers import Answers
from tfgeval.ratings.columns import ALIASES, has_a_row_for_each_answer
from tfgeval.ratings.model import Interval
from tfgeval.ratings.study.key import Unblinder, is_raters_file, read_key
from tfgeval.ratings.table import Reader
from tfgeval.tables import TableLine, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")


def read_answers(
    paths: Sequence[Path], scale: Interval, key: Path | None = None, systems: Collection[str] = ()
) -> Answers:
    """`key` is a study's key, or a table that explains a form's columns. `systems` holds any known names."""
    unblinder = Unblinder(read_key(key)) if key and key.suffix.lower() == ".json" else None
    reader, notices = Reader(scale), list[Notice]()
    for path in table_files(paths):
        first, rows = _rows(path)
        if unblinder:
            reader.read(unblinder.long_rows(rows))
        elif is_raters_file(first):
            raise InputError(f"{path} comes from `tfgeval study`. Pass that study's key as --key FILE.json.")
        elif key:
            reader.read(form.long_rows(list(rows), form.read_meanings(key)))
        elif has_a_row_for_each_answer(first):
            reader.read(rows)
        else:
            meanings, notice = form.meanings_of_headings(first, systems)
            reader.read(form.long_rows(list(rows), meanings))
            notices.append(notice)
    answers = reader.finish()
    answers.notices += notices + (unblinder.notices() if unblinder else [])
    return answers


def table_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once. A folder stands for the tables in it."""
    files = chain.from_iterable(_tables_in(path) if path.is_dir() else [path] for path in paths)
    return list({file.resolve(): file for file in files}.values())


def _tables_in(folder: Path) -> list[Path]:
    files = [file for file in sorted(folder.iterdir()) if not file.name.startswith(".")]
    if not (tables := [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]):
        raise InputError(f"{folder} holds no CSV file. Put the raters' files in it.")
    return tables


def _rows(path: Path) -> tuple[TableLine, Iterator[TableLine]]:
    rows = read_table(path, (), ALIASES)
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} has no ratings below its header. Add one row for each rating.")
    return first, chain([first], rows)
