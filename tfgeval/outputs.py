"""The guard on every file that a command writes: it replaces no input, and no file of another kind."""

import json
import mimetypes
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tfgeval.errors import InputError
from tfgeval.files import write_text

_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Kind:
    """What a command writes, and how to know an earlier file of that kind."""

    name: str
    mark: str
    """A regular expression that matches the start of such a file."""
    keys: frozenset[str] = frozenset()
    """For JSON that another program has reordered: the keys of its object."""

    def holds(self, path: Path) -> bool:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        text = head.decode(json.detect_encoding(head), errors="replace")
        return not text.strip() or bool(re.match(self.mark, text)) or self._has_keys(path, text)

    def _has_keys(self, path: Path, head: str) -> bool:
        if not self.keys or not head.lstrip().startswith("{"):
            return False
        try:
            return self.keys <= json.loads(path.read_bytes()).keys()
        except (ValueError, RecursionError):
            return False


def json_kind(name: str, keys: Iterable[str]) -> Kind:
    """An object with these keys. The first three also tell a file that was cut off."""
    keys = list(keys)
    start = r"[^{}]*?".join(rf'"{re.escape(key)}"\s*:' for key in keys[:3])
    return Kind(name, rf"\s*\{{\s*{start}", frozenset(keys))


def csv_kind(text: str) -> Kind:
    """A CSV file whose first column has the same heading as in `text`."""
    return Kind(
        "a CSV table of this command", re.escape(re.split(r"[,\n]", text, maxsplit=1)[0]) + r"[,\r\n]"
    )


RESULT = json_kind("a result", ["format", "tfgeval", "name", "clips"])
TABLES = Kind(
    "a table that tfgeval wrote",
    r"(.*\n){1,4}[| ]*-{2,}:?[| ]+-{2,}|% Needs \\usepackage|## Gate (passed|FAILED)",
)
"""As text, Markdown or LaTeX."""
PAGE = Kind("a page that tfgeval wrote", r"(?is)\s*<!doctype html.*tfgeval")
JUNIT = Kind("a JUnit file", r"\s*(<\?xml[^>]*>)?\s*<testsuite")


def check_output(path: Path, kind: Kind, inputs: Iterable[Path | None] = ()) -> None:
    """Raise `InputError` unless `path` may be written. Call it before long work, so that none is lost."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if path.is_file() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input and would be overwritten. Choose another output file.")
    if path.is_file() and not kind.holds(path):
        raise InputError(
            f"{path} exists and is not {kind.name}, so it is kept. Choose another output file, or delete it."
        )
    if (mimetypes.guess_type(f"x{path.suffix}")[0] or "").startswith(("video/", "audio/", "image/")):
        raise InputError(f"{path} is named like a recording, but would hold {kind.name}. Change its ending.")
    require_writable(path)


def require_writable(path: Path) -> None:
    existing = next(one for one in (path, *path.absolute().parents) if one.exists())
    if not os.access(existing, os.W_OK) or (existing != path and not existing.is_dir()):
        raise InputError(f"{path}: {existing} cannot be written to. Choose another path.")


def write_output(path: Path, text: str, kind: Kind, inputs: Iterable[Path | None] = ()) -> None:
    check_output(path, kind, inputs)
    write_text(path, text)
