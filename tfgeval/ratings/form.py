"""A form's export, with a row for each rater and a column for each video, as a row for each answer."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse, product
from pathlib import Path

from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.ratings.answers import name_key
from tfgeval.ratings.columns import ALIASES
from tfgeval.tables import TableLine, column_key, read_table
from tfgeval.wording import listing

Meanings = Mapping[str, dict[str, str]]
"""By a form's column: its clip, its system or systems, and any question."""

_CLIP_WORD = "(?i:clip|video|sample)"
_SEPARATORS = (
    r"\s*[/\\]\s*",
    r"\s*\|\s*",
    r"\s+[-\u2013]\s+",
    "__",
    f"[_ -](?={_CLIP_WORD})",
    "_",
    "-",
    r"\s+",
)
_SUMMARIES = {"total", "sum", "mean", "average", "avg", "mos", "median", "std", "stdev"}
_VIDEO_ENDING = r"(?i)\.(mp4|mov|webm|mkv|avi)$"
_QUESTION_AND_VIDEO = (
    r"(?s)(?P<question>.*?)\s*\[(?P<video>[^\[\]]+)\]",
    r"(?P<question>.+):\s+(?P<video>.+)",
)


def read_meanings(key: Path) -> Meanings:
    """From a table that says what each column of a form showed."""
    meanings: dict[str, dict[str, str]] = {}
    for row in read_table(key, ("column", "clip"), ALIASES):
        if (column := column_key(row.cells["column"])) in meanings:
            raise row.error(f"the column {row.cells['column']!r} is listed twice. Remove one row.")
        meanings[column] = row.cells
    if not meanings:
        raise InputError(f"{key} lists no column. Add a row for each column of the form.")
    return meanings


def long_rows(rows: Sequence[TableLine], meanings: Meanings) -> Iterator[TableLine]:
    columns = {column_key(heading): name for name, heading in rows[0].headings.items()}
    if lacking := [cells.get("column", name) for name, cells in meanings.items() if name not in columns]:
        raise InputError(f"{rows[0].path} has no column {listing(lacking)}. Correct the key.")
    for row in filterfalse(_is_summary, _without_qualtrics_headers(rows)):
        rater = row.cells.get("rater") or f"{row.path.name}, line {row.line}"
        for name, cells in meanings.items():
            answer = {"score" if "system" in cells else "choice": row.cells[columns[name]]}
            yield replace(row, cells={**cells, "rater": rater, **answer})


def _is_summary(row: TableLine) -> bool:
    """A row of means that somebody added in a spreadsheet is no rater."""
    return name_key(next(iter(row.cells.values()))).rstrip(":") in _SUMMARIES


def _without_qualtrics_headers(rows: Sequence[TableLine]) -> Sequence[TableLine]:
    """Qualtrics writes the questions' words and their ids on two more rows."""
    ids = [cell for row in rows[1:2] for cell in row.cells.values() if cell.startswith('{"ImportId"')]
    return rows[2:] if ids else rows


def meanings_of_headings(row: TableLine, systems: Collection[str]) -> tuple[Meanings, Notice]:
    """From headings such as `ours/clip1` or `Lip sync [ours_clip1.mp4]`. `systems` holds any known names."""
    headings = [heading for name, heading in row.headings.items() if name != "rater" and heading]
    parts = {heading: _question_and_video(heading) for heading in headings}
    videos = _system_and_clip({video for _, video in parts.values()}, systems, row.path)
    asked = {heading: question for heading, (question, video) in parts.items() if video in videos}
    several = len(set(asked.values())) > 1
    meanings = {
        column_key(heading): videos[parts[heading][1]] | ({"question": question} if several else {})
        for heading, question in asked.items()
    }
    found = [
        listing(list(dict.fromkeys(cells[of] for cells in meanings.values()))) for of in ("system", "clip")
    ]
    message = f"{row.path.name} was read as a form, with the systems {found[0]} and the clips {found[1]}."
    if others := [heading for heading in headings if heading not in asked]:
        message += f" Columns left out: {listing(others)}."
    return meanings, Notice(code="form_read", message=message)


def _question_and_video(heading: str) -> tuple[str, str]:
    found = next(filter(None, (re.fullmatch(shape, heading) for shape in _QUESTION_AND_VIDEO)), None)
    question, video = (found["question"], found["video"]) if found else ("", heading)
    return question, re.sub(_VIDEO_ENDING, "", video)


def _system_and_clip(videos: Collection[str], systems: Collection[str], path: Path) -> Meanings:
    """The way of cutting the names in two that makes the fullest grid of systems and clips."""
    grids = [_grid(videos, separator, at) for separator, at in product(_SEPARATORS, (0, -1))]
    grid = max(grids, key=lambda grid: (len(grid), -sum(map(len, _sides(grid)))))
    if not grid or _is_numbering(*_sides(grid)):
        raise InputError(
            f"{path} has no column clip, and its headings name no systems and clips. Head each column "
            "like ours/clip1, or pass --key with the study's key or a table of column, clip and system."
        )
    is_path = all(re.search(_SEPARATORS[0], video) for video in grid)
    first = _systems_come_first(*_sides(grid), systems, is_path)
    if first is None:
        video, (one, other) = next(iter(grid.items()))
        raise InputError(
            f"{path}: in the heading {video!r}, the system could be {one!r} or {other!r}. Head each column "
            "like ours/clip1, or pass --key with a table of column, clip and system."
        )
    columns = ("system", "clip") if first else ("clip", "system")
    return {video: dict(zip(columns, halves, strict=True)) for video, halves in grid.items()}


def _grid(videos: Collection[str], separator: str, at: int) -> dict[str, tuple[str, str]]:
    """The names cut at their first or last separator. Those that share no half with another are no videos."""
    halves = {}
    for video in sorted(videos):
        if cuts := list(re.finditer(separator, video)):
            halves[video] = video[: cuts[at].start()], video[cuts[at].end() :]
    uses = Counter(side for pair in halves.values() for side in enumerate(pair))
    shared = {video: [uses[side] > 1 for side in enumerate(pair)] for video, pair in halves.items()}
    in_grid = all if any(map(all, shared.values())) else any
    firsts, seconds = _sides({video: pair for video, pair in halves.items() if in_grid(shared[video])})
    return {video: pair for video, pair in halves.items() if pair[0] in firsts or pair[1] in seconds}


def _sides(grid: Mapping[str, tuple[str, str]]) -> tuple[set[str], set[str]]:
    return {first for first, _ in grid.values()}, {second for _, second in grid.values()}


def _is_numbering(firsts: set[str], seconds: set[str]) -> bool:
    """Such as Video 1, Video 2 and so on."""
    return len(firsts) == 1 and all(map(str.isdigit, seconds))


def _systems_come_first(
    firsts: set[str], seconds: set[str], systems: Collection[str], is_path: bool
) -> bool | None:
    """Known by the results' names, by a word such as clip, by the form SYSTEM/CLIP, or by numbered clips."""
    known = set(map(name_key, systems))
    named = [bool(known & set(map(name_key, side))) for side in (firsts, seconds)]
    if named[0] != named[1]:
        return named[0]
    numbered = [all(name[-1:].isdigit() for name in side) for side in (firsts, seconds)]
    called_clip = [all(re.match(_CLIP_WORD, name) for name in side) for side in (firsts, seconds)]
    if called_clip[0] != called_clip[1]:
        return called_clip[1]
    if is_path:
        return True
    return True if numbered == [False, True] else None
