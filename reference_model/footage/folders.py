"""Output folders that appear whole or not at all, and never in place of somebody's other files."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfgeval.errors import InputError
from tfgeval.files import read_text


@contextmanager
def building(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a scratch folder whose files, on success, take the place of an earlier output of this kind.

    A hidden file lists what was written, so that only this is ever replaced.
    """
    contents = folder / f".avist-{kind}"
    _replaceable(folder, contents)
    scratch = folder / f".partial-{uuid.uuid4().hex}"
    existed = folder.exists()
    for abandoned in folder.glob(".partial-*/"):
        shutil.rmtree(abandoned)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        written = _files(scratch)
        for name in _replaceable(folder, contents):
            (folder / name).unlink()
        contents.write_text(json.dumps(written), encoding="utf-8")
        for name in written:
            (folder / name).parent.mkdir(exist_ok=True)
            (scratch / name).replace(folder / name)
        for child in folder.iterdir():
            if child.is_dir() and not any(child.iterdir()):
                child.rmdir()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if not existed and not any(folder.iterdir()):
            folder.rmdir()


def _files(folder: Path) -> list[str]:
    """Manifests come last, so that they vouch for the rest."""
    names = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    shown = [name.as_posix() for name in names if not name.parts[0].startswith(".")]
    return sorted(shown, key=lambda name: (name.endswith((".json", ".toml")), name))


def _replaceable(folder: Path, contents: Path) -> list[str]:
    """The files of an earlier output. Others may lie beside them, such as a result, but not alone."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the output.")
    present = _files(folder)
    if contents.is_file():
        earlier = set(json.loads(read_text(contents)))
        return [name for name in reversed(present) if name in earlier]
    if present:
        raise InputError(f"{folder} holds other files, such as {present[0]}. Name a new or empty folder.")
    return []
