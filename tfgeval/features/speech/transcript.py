"""Transcripts as the words that are spoken.

>>> spoken_words("Dr. O'Neil paid $5 on the 2nd [laughs].")
['doctor', "o'neil", 'paid', 'five', 'dollars', 'on', 'the', 'second']
"""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from tfgeval.errors import Unmeasurable
from tfgeval.features.speech.numbers import cardinal, ordinal, year
from tfgeval.features.speech.textgrid import is_textgrid, read_tiers
from tfgeval.files import read_text

LONGEST_NUMBER = 15
"""Longer runs of digits are read out one by one."""

_APOSTROPHES = dict.fromkeys(map(ord, "\u2018\u2019\u02bc\u00b4`"), "'")
_ANNOTATION = re.compile(r"\[[^\[\]\n]{0,80}\]|<[^<>\n]{0,80}>|\{[^{}\n]{0,80}\}")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_LRS_TEXT = re.compile(r"\A\s*text:(.*)\n\s*conf:", re.IGNORECASE)
_NUMBER = re.compile(
    r"(?P<currency>[$£€])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)"
    r"(?:\.(?P<fraction>[0-9]+)|:(?P<minutes>[0-5][0-9])\b|(?P<suffix>st|nd|rd|th|'?s)\b)?"
    r"(?P<scale> (?:thousand|million|billion|trillion)\b)?"
)
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_SYMBOLS = str.maketrans({"%": " percent ", "&": " and ", "+": " plus ", "@": " at ", "°": " degrees "})
_SHORT_FORMS = {"mr": "mister", "mrs": "missus", "dr": "doctor", "vs": "versus", "ok": "okay"}
_PAUSE_LABELS = {"sil", "sp", "spn"}


def read_words(path: Path) -> list[str]:
    """The spoken words of a `.txt` or `.TextGrid` file."""
    return spoken_words(read_transcript(path))


def read_transcript(path: Path) -> str:
    """The text as written, without annotations such as `[laughs]`. Takes LRS's `Text:` files too."""
    if not is_textgrid(path):
        text = "\n".join(_COLOUR_CODE.sub("", read_text(path)).splitlines())
        return _ANNOTATION.sub(" ", found[1] if (found := _LRS_TEXT.match(text)) else text)
    if (words := read_tiers(path).words) is None:
        raise Unmeasurable("the TextGrid has no tier named 'words'")
    return _ANNOTATION.sub(" ", " ".join(w.label for w in words if w.label.lower() not in _PAUSE_LABELS))


def spoken_words(text: str) -> list[str]:
    """Lower-case words without punctuation or annotations; numbers and symbols are spelt out in English."""
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).lower()
    text = _NUMBER.sub(_spelt, _ANNOTATION.sub(" ", text)).translate(_SYMBOLS)
    kept = "".join(c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return [_SHORT_FORMS.get(word, word) for typed in kept.split() if (word := typed.strip("'"))]


def _spelt(number: re.Match[str]) -> str:
    whole, fraction, minutes = number["whole"], number["fraction"], number["minutes"]
    unit = _CURRENCIES.get(number["currency"], "")
    if unit and (whole != "1" or number["scale"]):
        unit += "s"
    if unit and fraction and len(fraction) == 2 and not number["scale"]:
        return f" {_whole(whole)} {unit} {_whole(str(int(fraction))) if int(fraction) else ''} "
    if number["suffix"] in ("st", "nd", "rd", "th"):
        words = _whole(whole, ordinal)
    elif fraction:
        words = f"{_whole(whole)} point {_digits(fraction)}"
    elif minutes:
        past = "" if minutes == "00" else f"oh {_digits(minutes[1])}" if minutes < "10" else _whole(minutes)
        words = f"{_whole(whole.lstrip('0') or '0')} {past}"
    else:
        words = _whole(whole, year if not unit and re.fullmatch(r"1[1-9]..|20..", whole) else cardinal)
        if number["suffix"]:
            words = re.sub(r"y$", "ie", words) + "s"
    return f" {words}{number['scale'] or ''} {unit} "


def _whole(typed: str, form: Callable[[int], str] = cardinal) -> str:
    digits = typed.replace(",", "")
    if len(digits) > LONGEST_NUMBER or (len(digits) > 1 and digits[0] == "0"):
        return _digits(digits)
    return form(int(digits))


def _digits(digits: str) -> str:
    return " ".join(map(_whole, digits))
