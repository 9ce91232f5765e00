"""What raters answered, whatever file it came in."""

import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from tfgeval.notices import Notice

TIE = 0.5
UNNAMED = ""
"""The rater of votes that were given as counts, and the question of a study that has only one."""


class Answer(NamedTuple):
    """A score for one system, or a choice among several.

    A choice gives one point to the system that was picked. A tie shares the point among all that were shown.
    """

    rater: str
    clip: str
    shown: tuple[str, ...]
    points: tuple[float, ...]
    times: int = 1
    """How many raters gave it, where votes come as counts."""


@dataclass
class Answers:
    questions: dict[str, list[Answer]] = field(default_factory=dict)
    checks: dict[str, dict[object, bool]] = field(default_factory=dict)
    """By rater, then by attention check: whether it was passed."""
    speakers: dict[str, str] = field(default_factory=dict)
    """By clip, where the table names them."""
    are_choices: bool = False
    notices: list[Notice] = field(default_factory=list)

    def all(self) -> list[Answer]:
        return [answer for answers in self.questions.values() for answer in answers]


def name_key(name: str) -> str:
    """Names alike but for letter case, spacing or a full stop are one name."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(". ").split())
