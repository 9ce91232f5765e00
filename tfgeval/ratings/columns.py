"""The columns of a ratings table, and the other names that they go by."""

from string import ascii_lowercase

from tfgeval.errors import InputError
from tfgeval.tables import TableLine

PLACES = ascii_lowercase[:18]
"""The letters of the systems that one trial shows. With an s, `systems` would be one of them."""

_OTHER_NAMES = {
    "rater": "rater_id participant participant_id listener listener_id worker worker_id workerid user",
    "clip": "clip_id clip_name video video_id item sample stimulus utterance",
    "speaker": "speaker_id",
    "system": "method model",
    "score": "rating mos",
    "question": "criterion aspect",
    "system_a": "a left first",
    "system_b": "b right second",
    "systems": "shown options candidates",
    "choice": "winner preferred preference chosen best",
    "votes_tie": "votes_ties ties tie tied",
    "expected": "expected_answer",
}
_NAMES_BY_PLACE = {
    "system_{letter}": "system{letter} system_{number} system{number} method_{letter} model_{letter}",
    "votes_{letter}": "votes{letter} votes_{number} count_{letter} wins_{letter} {letter}_votes",
}
ALIASES = {alias: column for column, aliases in _OTHER_NAMES.items() for alias in aliases.split()} | {
    alias: column.format(letter=letter)
    for column, aliases in _NAMES_BY_PLACE.items()
    for number, letter in enumerate(PLACES, 1)
    for alias in aliases.format(letter=letter, number=number).split()
}
KINDS = {
    "scores": ("rater", "clip", "system", "score"),
    "choices": ("rater", "clip", "system_a", "system_b", "choice"),
    "counts": ("system_a", "system_b", "votes_a", "votes_b"),
}
_ANSWER_COLUMNS = {"scores": "score", "choices": "choice", "counts": "votes_a"}


def has_a_row_for_each_answer(row: TableLine) -> bool:
    """False for a form's export, which has a row for each rater."""
    return any(name in row.cells for name in ("clip", "system", "system_a", "choice"))


def kind_of(row: TableLine) -> str:
    """One of `KINDS`. A choice may name no systems: it is then the best of all."""
    lacking = {kind: [name for name in names if name not in row.cells] for kind, names in KINDS.items()}
    if lacking["choices"] == ["system_a", "system_b"] and lacking["scores"]:
        return "choices"
    complete = [kind for kind in KINDS if not lacking[kind]]
    if complete[:1] == ["scores"] and complete[1:]:
        raise InputError(f"{row.path} has columns for both scores and choices. Save them as two tables.")
    if complete:
        return complete[0]
    nearest = min(KINDS, key=lambda kind: (_ANSWER_COLUMNS[kind] not in row.cells, len(lacking[kind])))
    needs = "; ".join(f"{kind} need {', '.join(names)}" for kind, names in KINDS.items())
    raise InputError(f"{row.path} has no column {', '.join(lacking[nearest])}. {needs.capitalize()}.")
