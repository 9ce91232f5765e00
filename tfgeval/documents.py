"""TOML and JSON files checked against a model, with errors that name the file and the key."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from tfgeval.errors import InputError, unknown
from tfgeval.files import read_text
from tfgeval.tables import column_key

TypedFormat = Annotated[Literal[1], BeforeValidator(lambda typed: 1 if typed == "1" else typed)]
"""The format version of a typed file. Like its other numbers, it may stand in quotes."""


class Typed(BaseModel):
    """Something that people type: keys in any letter case, and an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        plain: dict[str, Any] = {}
        for typed, value in data.items():
            key = column_key(str(typed))
            if key not in cls.model_fields:
                raise unknown("key", str(typed), cls.model_fields)
            if key in plain:
                raise InputError(f"The key {key!r} is given twice. Remove one.")
            plain[key] = value
        return plain


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: object, source: object) -> Model:
    """`data` as a `model`, or an error that starts with `source`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{source}: {first_problem(error)}") from error


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    found = f", not {problem['input']!r:.60}" if message.startswith("Input should") else ""
    return f"{place + ': ' if place else ''}{message}{found}."


def read_document(path: Path) -> Any:
    """A file that people type: `.json`, which may hold comments and trailing commas, or else TOML."""
    import pyjson5

    kind = "JSON" if path.suffix.lower() == ".json" else "TOML"
    text = "\n".join(read_text(path).replace("\N{NO-BREAK SPACE}", " ").splitlines())
    try:
        return pyjson5.decode(text) if kind == "JSON" else tomllib.loads(text)
    except (ValueError, RecursionError, pyjson5.Json5Exception) as error:
        problem = getattr(error, "message", error)
        raise InputError(f"{path} is not valid {kind}: {problem}. Correct it there.") from error


def read_model(model: type[Model], path: Path) -> Model:
    return validate(model, read_document(path), path)
