"""Praat TextGrids: the phone and word tiers of one speaker."""

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from tfgeval.errors import InputError
from tfgeval.files import read_text

_PHONE_TIER = re.compile(r"phon|^mau$|segment", re.IGNORECASE)
_WORD_TIER = re.compile(r"word|^ort(-mau)?$", re.IGNORECASE)


class Interval(NamedTuple):
    start: float
    end: float
    label: str


class Tiers(NamedTuple):
    phones: list[Interval] | None
    words: list[Interval] | None


def is_textgrid(path: Path) -> bool:
    return path.suffix.lower() == ".textgrid"


def read_tiers(path: Path) -> Tiers:
    """The labelled intervals of the tiers named like `phones` and `words`. A lone other tier holds words."""
    tiers = _interval_tiers(path)
    phones, words = _only(path, tiers, _PHONE_TIER), _only(path, tiers, _WORD_TIER)
    if phones is None and words is None:
        if len(tiers) != 1:
            names = ", ".join(repr(name) for name in tiers) or "none"
            raise InputError(f"{path} has these interval tiers: {names}. Name one 'phones' or 'words'.")
        [words] = tiers.values()
    return Tiers(phones, words)


def _only(path: Path, tiers: dict[str, list[Interval]], pattern: re.Pattern[str]) -> list[Interval] | None:
    names = [name for name in tiers if pattern.search(name.rpartition(" - ")[2].strip())]
    if len(names) > 1:
        raise InputError(f"{path} has the tiers {' and '.join(map(repr, names))}. Keep those of one speaker.")
    return tiers[names[0]] if names else None


def _interval_tiers(path: Path) -> dict[str, list[Interval]]:
    from praatio import textgrid

    text = "\n".join(line.rstrip() for line in read_text(path).splitlines() if line.strip())
    with tempfile.TemporaryDirectory() as folder:  # praatio reads only from a file, and few encodings
        clean = Path(folder) / "clean.TextGrid"
        clean.write_text(text.replace('"TextGrid"\n', '"TextGrid"\n\n', 1) + "\n", encoding="utf-8")
        try:
            grid = textgrid.openTextgrid(str(clean), True, "silence", "rename")
        except Exception as error:  # its parser lets any built-in error through
            raise InputError(f"{path} is no valid TextGrid. Save it from Praat as a text file.") from error
    tiers = {tier.name: tier for tier in grid.tiers if isinstance(tier, textgrid.IntervalTier)}
    held = sum(len(tier.entries) for tier in tiers.values())
    if held < (promised := _promised_intervals(text)):
        raise InputError(f"{path} is cut off: it holds {held} of {promised} intervals. Save it again.")
    return {
        name: [Interval(start, end, label.strip()) for start, end, label in tier.entries if label.strip()]
        for name, tier in tiers.items()
    }


def _promised_intervals(text: str) -> int:
    """The sum of the sizes that the interval tiers state, in the long or the short form."""
    sizes = re.findall(r'"IntervalTier"\n(?:.*\n){3}\D*(\d+)$', text, re.MULTILINE)
    return sum(map(int, sizes))
