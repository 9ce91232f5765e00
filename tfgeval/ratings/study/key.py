"""The key of a study says which system and clip each video shows. Raters never get it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from tfgeval.documents import read_model
from tfgeval.errors import InputError
from tfgeval.notices import Notice
from tfgeval.tables import TableLine

Kind = Literal["pairs", "scores"]
_COLUMNS = {"study", "rater", "trial", "video_a", "question", "answer"}
_SIDES = {"a": "first", "b": "second"}


@dataclass(frozen=True)
class Video:
    system: str
    clip: str
    expected: str = ""
    """For an attention check: the answer that the video itself asks for."""


class Key(BaseModel):
    format: Literal[1] = 1
    study: str
    """Also in every rater's file, so that another study's answers cannot be mixed in."""
    kind: Kind
    questions: dict[str, str]
    """What raters were asked, by the name that tables print. Their files number the questions from 1."""
    videos: dict[str, Video]
    """By the name of the file, without its ending."""


def read_key(path: Path) -> Key:
    try:
        return read_model(Key, path)
    except InputError as error:
        raise InputError(f"{error} Pass the key that `tfgeval study` wrote.") from error


def is_raters_file(row: TableLine) -> bool:
    return row.cells.keys() >= _COLUMNS


class Unblinder:
    """Turns the rows of raters' files into those of a ratings table."""

    def __init__(self, key: Key) -> None:
        self._key = key
        self._questions = dict(enumerate(key.questions, 1))
        self._seen: dict[tuple[str, float, float], str] = {}
        self._copies: dict[str, None] = {}

    def long_rows(self, rows: Iterable[TableLine]) -> Iterator[TableLine]:
        for row in rows:
            if not is_raters_file(row):
                raise InputError(f"{row.path} is not a rater's file from the study's page. Leave it out.")
            if row.cells["study"].casefold() != self._key.study:
                raise row.error(
                    f"this is the study {row.cells['study']}, and the key is that of {self._key.study}. "
                    "Pass the key that was written with the raters' folder."
                )
            if self._is_new(row):
                yield replace(row, cells=self._unblinded(row))

    def notices(self) -> list[Notice]:
        message = f"Answers that came twice were counted once: those of {', '.join(self._copies)}."
        return [Notice(code="sent_twice", message=message)] if self._copies else []

    def _is_new(self, row: TableLine) -> bool:
        rater, answer = row.cells["rater"].casefold(), row.cells["answer"].casefold()
        place = rater, row.number("trial"), row.number("question")
        if place not in self._seen:
            self._seen[place] = answer
            return True
        if self._seen[place] != answer:
            raise row.error(f"{rater} gave another answer to this trial in an earlier file. Remove one file.")
        self._copies[rater] = None
        return False

    def _unblinded(self, row: TableLine) -> dict[str, str]:
        if (question := self._questions.get(int(row.number("question")))) is None:
            raise row.error(
                f"the study has no question {row.cells['question']}. Use the file as it was saved."
            )
        first = self._video(row, "video_a")
        cells = {"rater": row.cells["rater"], "question": question, "clip": first.clip}
        if self._key.kind == "scores":
            return cells | {"system": first.system, "score": row.cells["answer"], "expected": first.expected}
        second = self._video(row, "video_b")
        answers = {"choice": row.cells["answer"], "expected": first.expected or second.expected}
        # A system may itself be called A or B.
        sides = {name: _SIDES.get(answer.casefold(), answer) for name, answer in answers.items()}
        return cells | {"system_a": first.system, "system_b": second.system} | sides

    def _video(self, row: TableLine, column: str) -> Video:
        if (video := self._key.videos.get(row.cells.get(column, "").casefold())) is None:
            raise row.error(f"{column} names no video of this study. Use the file as it was saved.")
        return video
