"""Answers from a table that has a row for each score, each choice, or each count of votes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.ratings.answers import UNNAMED, Answer, Answers, name_key
from tfgeval.ratings.columns import PLACES, kind_of
from tfgeval.ratings.model import Interval
from tfgeval.tables import TableLine, column_key

MOST_VOTES = 10**9
_TIES = {"tie", "same", "equal", "both", "neither", "none", "no_preference", "no_difference"}
_UNANSWERED = {"", "na", "n/a", "#n/a", "nan", "null", "-"}
_PLACE_OF = {"left": 0, "first": 0, "right": 1, "second": 1} | {
    f"{prefix}{name}": place
    for place, letter in enumerate(PLACES)
    for name in (letter, place + 1)
    for prefix in ("", "system_", "video_")
}


def parse_scale(text: str) -> Interval:
    """`1-5`, `0..100` or `-3 to 3`."""
    found = re.fullmatch(r"\s*([-+]?\d+(?:\.\d+)?)\s*(?:-|\.\.|:|,|to)\s*([-+]?\d+(?:\.\d+)?)\s*", text)
    if not found or float(found[1]) >= float(found[2]):
        raise InputError(f"--scale takes the lowest and the highest score, such as 1-5, not {text!r}.")
    return float(found[1]), float(found[2])


class Reader:
    """Gathers the answers of one or more tables. Each name is spelt as it first appears."""

    def __init__(self, scale: Interval) -> None:
        self._scale = scale
        self._answers = Answers()
        self._kinds: dict[Path, str] = {}
        self._spellings: dict[tuple[str, str], str] = {}
        self._unanswered: list[int] = []

    def read(self, rows: Iterable[TableLine]) -> None:
        for row in rows:
            kind = self._kinds.get(row.path) or self._start(row)
            given = list(self._counts(row)) if kind == "counts" else self._answer(row, kind)
            if not given:
                self._unanswered.append(row.line)
            elif row.cells.get("expected"):
                self._check(row, kind, given[0])
            else:
                self._answers.questions.setdefault(self._optional(row, "question"), []).extend(given)
                self._note_speaker(row, given[0].clip)

    def finish(self) -> Answers:
        answers = self._answers
        if not answers.questions:
            files = ", ".join(map(str, list(self._kinds)[:3]))
            raise InputError(f"{files} has no answer on any row. Fill in the ratings.")
        if lines := self._unanswered:
            message = f"Empty answers were left out: {len(lines)}, the first on line {lines[0]}."
            answers.notices.append(Notice(code="unanswered", message=message))
        if answers.are_choices and any(len(answer.shown) == 1 for answer in answers.all()):
            _show_all_systems(answers)
        return answers

    def _start(self, row: TableLine) -> str:
        kind = kind_of(row)
        if self._kinds and self._answers.are_choices != (kind != "scores"):
            raise InputError(
                f"Of {next(iter(self._kinds))} and {row.path}, one holds scores and one choices. "
                "Analyse them apart."
            )
        self._kinds[row.path], self._answers.are_choices = kind, kind != "scores"
        return kind

    def _spelt(self, what: str, typed: str) -> str:
        return self._spellings.setdefault((what, name_key(typed)), typed)

    def _name(self, row: TableLine, column: str) -> str:
        if not (typed := row.cells[column]):
            raise row.error(f"{column} is empty. Fill it in on every row.")
        return self._spelt(column.partition("_")[0], typed)

    def _optional(self, row: TableLine, column: str) -> str:
        return self._name(row, column) if column in row.cells else UNNAMED

    def _note_speaker(self, row: TableLine, clip: str) -> None:
        if row.cells.get("speaker"):
            speaker = self._name(row, "speaker")
            if (earlier := self._answers.speakers.setdefault(clip, speaker)) != speaker:
                raise row.error(f"the clip {clip!r} is both {earlier!r} and {speaker!r}. Rename one clip.")

    def _answer(self, row: TableLine, kind: str, column: str | None = None) -> list[Answer]:
        """One, or none for an empty cell."""
        column = column or ("score" if kind == "scores" else "choice")
        if row.cells[column].casefold() in _UNANSWERED:
            return []
        shown, points = self._score(row, column) if kind == "scores" else self._choice(row, column)
        return [Answer(self._name(row, "rater"), self._name(row, "clip"), shown, points)]

    def _check(self, row: TableLine, kind: str, given: Answer) -> None:
        """One check may ask several questions, and is passed where all are answered as told."""
        if kind == "counts":
            raise row.error("an attention check needs its rater. Remove the row.")
        passed, check = self._answers.checks.setdefault(given.rater, {}), (given.clip, given.shown)
        passed[check] = passed.get(check, True) and [given] == self._answer(row, kind, "expected")

    def _score(self, row: TableLine, column: str) -> tuple[tuple[str], tuple[float]]:
        low, high = self._scale
        if labelled := re.fullmatch(r"(\S*\d)[\s:=(\u2013-]+[^\W\d]\D*", row.cells[column]):  # "4 - Good"
            row = replace(row, cells=row.cells | {column: labelled[1]})
        if not low <= (score := row.number(column)) <= high:
            raise row.error(
                f"the score {score:g} is outside the scale {low:g} to {high:g}. Correct it, or pass --scale."
            )
        return (self._name(row, "system"),), (score,)

    def _shown(self, row: TableLine) -> tuple[str, ...]:
        if "system_a" in row.cells:
            further = [column for letter in PLACES[2:] if row.cells.get(column := f"system_{letter}")]
            shown = [self._name(row, column) for column in ["system_a", "system_b", *further]]
        else:
            listed = map(str.strip, re.split(r"[,;|]", row.cells.get("systems", "")))
            shown = [self._spelt("system", name) for name in listed if name]
            if "systems" in row.cells and len(shown) < 2:
                raise row.error("systems lists under two names. Separate them with commas, ; or |.")
        if twice := [name for name in shown if shown.count(name) > 1]:
            raise row.error(f"{twice[0]!r} is on both sides. Remove the row, or correct one name.")
        return tuple(shown)

    def _choice(self, row: TableLine, column: str) -> tuple[tuple[str, ...], tuple[float, ...]]:
        shown, typed = self._shown(row), row.cells[column]
        word = column_key(name_key(typed))
        if not shown:
            if word in _TIES:
                raise row.error(f"the choice {typed!r} needs the systems shown. Add a column `systems`.")
            return (self._spelt("system", typed),), (1.0,)
        readings = {
            _picked(at, len(shown)) for at, name in enumerate(shown) if name_key(name) == name_key(typed)
        }
        if _PLACE_OF.get(word, len(shown)) < len(shown):
            readings.add(_picked(_PLACE_OF[word], len(shown)))
        if word in _TIES:
            readings.add(_picked(None, len(shown)))
        if not readings:
            choices = ", ".join([*map(repr, shown), *PLACES[: len(shown)]])
            raise row.error(f"the choice is {typed!r}. Write {choices} or tie.")
        if len(readings) > 1:
            raise row.error(f"the choice {typed!r} could be a system or a side. Write system_a or the like.")
        return shown, readings.pop()

    def _counts(self, row: TableLine) -> Iterator[Answer]:
        shown = self._shown(row)
        places = [letter for letter in PLACES if row.cells.get(f"system_{letter}")]
        columns: dict[str, int | None] = {f"votes_{letter}": at for at, letter in enumerate(places)}
        if all(row.cells.get(column, "").casefold() in _UNANSWERED for column in columns):
            return
        if row.cells.get("votes_tie"):
            columns["votes_tie"] = None
        for column, place in columns.items():
            if times := _count(row, column):
                yield Answer(UNNAMED, self._optional(row, "clip"), shown, _picked(place, len(shown)), times)


def _picked(place: int | None, among: int) -> tuple[float, ...]:
    """The points of a choice. No place is a tie."""
    return tuple(1 / among if place is None else float(at == place) for at in range(among))


def _count(row: TableLine, column: str) -> int:
    if column not in row.cells:
        raise InputError(f"{row.path} has no column {column}. Give each system's votes.")
    if not (count := row.number(column)).is_integer() or not 0 <= count <= MOST_VOTES:
        raise row.error(f"{column} is {row.cells[column]!r}. Write the number of votes, not a share.")
    return int(count)


def _show_all_systems(answers: Answers) -> None:
    """A choice that names only its winner was made among all the systems that anyone picked."""
    systems = tuple(sorted({name for answer in answers.all() for name in answer.shown}))
    if len(systems) < 2:
        raise InputError(f"Every choice is {systems[0]!r}. Name its rivals in a column `systems`.")
    for given in answers.questions.values():
        for index, answer in enumerate(given):
            if len(answer.shown) == 1:
                points = _picked(systems.index(answer.shown[0]), len(systems))
                given[index] = answer._replace(shown=systems, points=points)
    message = (
        f"Each choice was read as the best of {', '.join(systems)}. "
        "If raters saw others, list them in a column `systems`."
    )
    answers.notices.append(Notice(code="best_of_all", message=message))
