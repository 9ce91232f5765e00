"""A run described by a table: one row a clip, with paths relative to the table."""

import os
import unicodedata
from difflib import get_close_matches
from pathlib import Path

from tfgeval import limits
from tfgeval.media.clip import Clip
from tfgeval.notices import Notice
from tfgeval.runs.groups import angle_group
from tfgeval.runs.listing import name_of, too_many
from tfgeval.runs.model import Item, SoundFile
from tfgeval.tables import TableLine, read_table

NAMES = ("manifest.csv", "manifest.tsv", "manifest.txt")
SUFFIXES = {".csv", ".tsv", ".txt"}
_ALIASES = {
    **dict.fromkeys(("name", "id", "clip_name", "clip_id"), "clip"),
    **dict.fromkeys(("gen", "output", "prediction", "generated_path"), "generated"),
    **dict.fromkeys(("ref", "gt", "real", "ground_truth", "reference_path"), "reference"),
    **dict.fromkeys(("sound", "wav", "audio_path"), "audio"),
    **dict.fromkeys(("transcript", "textgrid", "text_path"), "text"),
}
_COLUMNS = (
    "clip",
    "generated",
    "reference",
    "photo",
    "audio",
    "audio_start",
    "text",
    "group",
    "yaw",
    "pitch",
)


def read_manifest(path: Path) -> tuple[list[Item], list[Notice]]:
    items: dict[str, Item] = {}
    notices, columns = [], set()
    for row in read_table(path, ["generated"], _ALIASES):
        columns |= set(row.cells)
        generated = _path(row, "generated")
        if generated is None:
            raise row.error("the generated cell is empty. Give the clip's path, or remove the row.")
        name = row.label("clip") or name_of(generated)
        if name in items:
            raise row.error(
                f"the clip {name!r} is listed twice. Give each row its own name in a clip column."
            )
        if len(items) >= limits.CLIPS:
            raise too_many(path)
        if os.path.lexists(generated):
            items[name] = _item(row, name, generated)
        else:
            message = (
                f"{generated} (line {row.line} of {path}) does not exist. Generate it or remove the row."
            )
            notices.append(Notice(code="clip_missing", clip=name, message=message))
    if unused := sorted(
        name for name in columns - set(_COLUMNS) if get_close_matches(name, _COLUMNS, cutoff=0.7)
    ):
        message = f"{path}: these columns look misspelt, and are not used: {', '.join(unused)}. "
        message += f"Known are: {', '.join(_COLUMNS)}."
        notices.append(Notice(code="unused_columns", message=message))
    return [items[name] for name in sorted(items)], notices


def _item(row: TableLine, name: str, generated: Path) -> Item:
    reference = _existing(row, "reference") or _existing(row, "photo")
    audio, text = _existing(row, "audio"), _existing(row, "text")
    yaw, pitch, start = (row.number(c) if row.cells.get(c) else None for c in ("yaw", "pitch", "audio_start"))
    return Item(
        name,
        Clip(generated),
        reference=Clip(reference) if reference else None,
        audio=SoundFile(audio, start or 0.0) if audio else None,
        text=text,
        group=row.label("group") or angle_group(yaw, pitch),
    )


def _path(row: TableLine, column: str) -> Path | None:
    if not (cell := row.cells.get(column)):
        return None
    if "\0" in cell or max(len(part.encode()) for part in cell.replace("\\", "/").split("/")) > 255:
        raise row.error(f"the {column} cell is no path. It takes the name of a file.")
    portable = cell.replace("\\", "/")
    spellings = [cell, portable, *(unicodedata.normalize(form, portable) for form in ("NFC", "NFD"))]
    return next(
        filter(Path.exists, (row.path.parent / name for name in spellings)), row.path.parent / portable
    )


def _existing(row: TableLine, column: str) -> Path | None:
    if (path := _path(row, column)) and not path.exists():
        raise row.error(f"the {column} file {path} does not exist. Paths start from the table's folder.")
    return path
