"""What raters are asked."""

from collections.abc import Sequence

from tfgeval.errors import InputError
from tfgeval.ratings.answers import name_key
from tfgeval.ratings.study.key import Kind

USUAL = {
    "pairs": {
        "lip sync": "In which video do the lips match the speech better?",
        "motion": "In which video do the head and face move more naturally?",
        "picture": "Which video has the better picture?",
    },
    "scores": {
        "lip sync": "How well do the lips match the speech?",
        "motion": "How natural is the motion of the head and face?",
        "picture": "How good is the picture?",
    },
}


def questions(kind: Kind, asked: Sequence[str]) -> dict[str, str]:
    """The words by name. Each of `asked` is a usual question's name, `NAME=WORDS`, or the words alone."""
    found: dict[str, str] = {}
    for question in asked:
        name, _, words = map(str.strip, question.partition("="))
        if not name or name_key(name) in map(name_key, found):
            raise InputError(
                f"--question {question!r} needs a name of its own, as in 'teeth=Are they sharp?'."
            )
        found[name] = words or USUAL[kind].get(name_key(name), name)
    return found or USUAL[kind]
