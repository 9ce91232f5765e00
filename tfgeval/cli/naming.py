"""Arguments that may give a path a name."""

from pathlib import Path
from typing import TYPE_CHECKING

from tfgeval.files import expanded

if TYPE_CHECKING:
    from tfgeval.results.model import Result


def named_path(argument: str) -> tuple[str, Path]:
    """`NAME=PATH`, or a path alone, whose name is empty."""
    name, _, path = argument.partition("=")
    return ("", Path(argument)) if not path or Path(argument).exists() else (name, expanded(path))


def named_result(name: str, path: Path) -> "Result":
    from tfgeval.results.model import load_result

    result = load_result(path)
    return result.model_copy(update={"name": name or result.name})
