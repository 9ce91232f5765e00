"""Reading a ratings table: one row per score, or one row per choice between two systems."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tfgeval.errors import InputError
from tfgeval.ratings.model import Interval
from tfgeval.tables import TableLine, column_key, read_table

_OTHER_NAMES = {
    "rater": "rater_id participant participant_id listener listener_id worker worker_id workerid user",
    "clip": "clip_id clip_name video video_id item sample stimulus utterance",
    "system": "method model",
    "score": "rating mos",
    "question": "criterion aspect",
    "system_a": "a left first systema system_1 system1 method_a model_a",
    "system_b": "b right second systemb system_2 system2 method_b model_b",
    "choice": "winner preferred preference chosen",
}
ALIASES = {alias: column for column, aliases in _OTHER_NAMES.items() for alias in aliases.split()}
SCORE_COLUMNS = ("system", "score")
CHOICE_COLUMNS = ("system_a", "system_b", "choice")
TIE = 0.5
_SIDES = {
    **dict.fromkeys(["a", "left", "first", "1", "system_a"], 1.0),
    **dict.fromkeys(["b", "right", "second", "2", "system_b"], 0.0),
    **dict.fromkeys(["tie", "same", "equal", "both", "neither", "none", "no_preference"], TIE),
}
_UNANSWERED = {"", "na", "n/a", "#n/a", "nan", "null", "-"}


class Rating(NamedTuple):
    """A score, or with `other` a choice: 1 where `system` won, 0 where it lost and 0.5 for a tie."""

    rater: str
    clip: str
    system: str
    other: str | None
    value: float


@dataclass
class Ratings:
    """Names alike but for letter case, spacing or a full stop are one name, spelt as it first appears."""

    paired: bool
    questions: dict[str, list[Rating]] = field(default_factory=lambda: defaultdict(list))
    unanswered: list[int] = field(default_factory=list)
    """Line numbers."""
    _spellings: dict[tuple[str, str], str] = field(default_factory=dict)

    def name(self, row: TableLine, column: str) -> str:
        if not (typed := row.cells[column]):
            raise row.error(f"{column} is empty. Fill it in on every row.")
        return self._spellings.setdefault((column.partition("_")[0], name_key(typed)), typed)


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(". ").split())


def parse_scale(text: str) -> Interval:
    """`1-5`, `0..100` or `-3 to 3`."""
    found = re.fullmatch(r"\s*([-+]?\d+(?:\.\d+)?)\s*(?:-|\.\.|:|,|to)\s*([-+]?\d+(?:\.\d+)?)\s*", text)
    if not found or float(found[1]) >= float(found[2]):
        raise InputError(f"--scale takes the lowest and the highest score, such as 1-5, not {text!r}.")
    return float(found[1]), float(found[2])


def read_ratings(path: Path, scale: Interval) -> Ratings:
    rows = read_table(path, ("rater", "clip"), ALIASES)
    if (first := next(rows, None)) is None:
        raise InputError(f"{path} has a header but no ratings. Add one row for each rating.")
    ratings = Ratings(paired=_holds_choices(first))
    for row in chain([first], rows):
        if row.cells["choice" if ratings.paired else "score"].casefold() in _UNANSWERED:
            ratings.unanswered.append(row.line)
            continue
        answer = _choice(ratings, row) if ratings.paired else _score(ratings, row, scale)
        question = ratings.name(row, "question") if "question" in row.cells else ""
        ratings.questions[question].append(
            Rating(ratings.name(row, "rater"), ratings.name(row, "clip"), *answer)
        )
    if not ratings.questions:
        raise InputError(f"{path} has no answer on any row. Fill in the ratings.")
    return ratings


def _holds_choices(row: TableLine) -> bool:
    lacking = [[name for name in kind if name not in row.cells] for kind in (SCORE_COLUMNS, CHOICE_COLUMNS)]
    if not any(lacking):
        raise InputError(f"{row.path} has columns for both scores and choices. Save them as two tables.")
    if all(lacking):
        missing = lacking[len(lacking[1]) < len(CHOICE_COLUMNS) and len(lacking[1]) <= len(lacking[0])]
        raise InputError(
            f"{row.path} has no column {', '.join(missing)}. Beside rater and clip, scores need "
            f"{', '.join(SCORE_COLUMNS)}; choices need {', '.join(CHOICE_COLUMNS)}."
        )
    return not lacking[1]


def _score(ratings: Ratings, row: TableLine, scale: Interval) -> tuple[str, None, float]:
    if not scale[0] <= (score := row.number("score")) <= scale[1]:
        raise row.error(
            f"the score {score:g} is outside the scale {scale[0]:g} to {scale[1]:g}. "
            "Correct it, or pass --scale."
        )
    return ratings.name(row, "system"), None, score


def _choice(ratings: Ratings, row: TableLine) -> tuple[str, str, float]:
    first, second, typed = ratings.name(row, "system_a"), ratings.name(row, "system_b"), row.cells["choice"]
    if first == second:
        raise row.error(f"{first!r} is on both sides. Remove the row, or correct one name.")
    by_name = {name_key(first): 1.0, name_key(second): 0.0}.get(name_key(typed))
    readings = {value for value in (by_name, _SIDES.get(column_key(name_key(typed)))) if value is not None}
    if not readings:
        raise row.error(f"the choice is {typed!r}. Write {first!r}, {second!r}, a, b or tie.")
    if len(readings) > 1:
        raise row.error(f"the choice {typed!r} could be a system or a side. Write first or second instead.")
    return first, second, readings.pop()
