"""One table of phone classes for ARPAbet and IPA.

Every label is reduced to the English phone that looks most like it on the lips.

>>> [nearest(label) for label in ("AH0", "tʲ", "aj", "ø", "sil", "spn")]
['AH', 'T', 'AY', 'UW', 'SIL', 'SPN']
"""

# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

PAUSE = "SIL"
UNKNOWN = "SPN"
"""Speech or noise whose phones are not known."""

# The class on the lips, its ARPAbet phones, and the IPA symbols that go with each.
_VOWELS = {
    "open": {"AA": "ɑ a ä ɶ", "AE": "æ", "AY": "aj aɪ ai ɑɪ ɑj", "AW": "aw aʊ au ɑʊ"},
    "mid": {"AH": "ə ʌ ɐ ɘ ɤ", "EH": "ɛ", "EY": "e ej eɪ ei ɛɪ"},
    "close": {"IH": "ɪ ɨ ᵻ ɯ", "IY": "i"},
    "half-rounded": {"AO": "ɔ ɒ œ ɞ", "OY": "ɔj ɔɪ ɔʏ oj oɪ", "ER": "ɚ ɝ ɜ", "OW": "o ow oʊ əw əʊ ɵ"},
    "rounded": {"UH": "ʊ ʏ", "UW": "u ʉ y ø"},
}
_CONSONANTS = {
    "bilabial": {"P": "p ʘ", "B": "b ɓ ʙ gb", "M": "m"},
    "labiodental": {"F": "f ɸ pf", "V": "v β ʋ ɱ ⱱ"},
    "labialised": {"W": "w ʍ ɥ", "R": "ɹ ɻ"},
    "postalveolar": {"SH": "ʃ ʂ ɕ ɧ", "ZH": "ʒ ʐ ʑ", "CH": "tʃ ʧ tɕ tʂ ʈʂ", "JH": "dʒ ʤ dʑ dʐ ɖʐ"},
    "sibilant": {"S": "s ts ʦ", "Z": "z dz ʣ"},
    "coronal": {"T": "t ʈ", "D": "d ɖ ɗ ɾ ɽ r", "N": "n ɳ ɲ", "TH": "θ", "DH": "ð", "L": "l ɫ ɭ ʎ ɬ ɮ ɺ ʟ"},
    "back": {"K": "k c q x χ ç", "G": "ɡ g ɟ ɢ ɠ ʄ ɣ ɰ ʁ ʀ", "NG": "ŋ ɴ", "Y": "j ʝ", "HH": "h ɦ ħ ʕ ʔ"},
}
_OTHER_ARPABET = {
    "AX": "AH", "AXR": "ER", "IX": "IH", "UX": "UW", "DX": "D", "NX": "N", "HV": "HH", "Q": "HH", "WH": "W",
    "EL": "L", "EM": "M", "EN": "N", "ENG": "NG",
}  # fmt: skip
_PAUSES = {"", "sil", "sp", "pau", "h#", "<sil>", "<eps>", "<p:>", "_", "#", "silence"}

CLASS_OF = {phone: name for name, phones in (_VOWELS | _CONSONANTS).items() for phone in phones}
VOWELS = [phone for phones in _VOWELS.values() for phone in phones]
CONSONANTS = [phone for phones in _CONSONANTS.values() for phone in phones]
BILABIALS = list(_CONSONANTS["bilabial"])
_FROM_IPA = {
    symbol: phone
    for phones in (_VOWELS | _CONSONANTS).values()
    for phone, symbols in phones.items()
    for symbol in symbols.split()
}


class Phone(NamedTuple):
    start: float
    end: float
    label: str
    word: int
    """Equal for the phones of one word; -1 where the word is not known."""


def nearest_all(labels: Iterable[str]) -> list[str]:
    """`nearest` for one tier. Lower-case `y` and `r` mean other sounds in ARPAbet than in IPA."""
    labels = list(labels)
    kinds = set(labels)
    arpabet = sum(_arpabet(label) is not None for label in kinds if len(label) > 1)
    ipa = sum(_arpabet(label) is None and _ipa(label) is not None for label in kinds if _is_phone(label))
    table = {label: nearest(label.upper() if arpabet > ipa and label.isascii() else label) for label in kinds}
    return [table[label] for label in labels]


def nearest(label: str) -> str:
    """An ARPAbet phone without stress, `PAUSE` or `UNKNOWN`."""
    label = label.strip()
    if not _is_phone(label):
        return PAUSE if label.lower() in _PAUSES else UNKNOWN
    if label.isascii() and label[0].isupper():
        return _arpabet(label) or UNKNOWN
    return _ipa(label) or _arpabet(label) or UNKNOWN


def _is_phone(label: str) -> bool:
    return label.lower() not in {*_PAUSES, "spn", "nsn"} and label[0] not in "<[{+("


def _arpabet(label: str) -> str | None:
    bare = re.sub(r"[0-2]?(_[BIES])?$", "", label.upper())
    return bare if bare in CLASS_OF else _OTHER_ARPABET.get(bare)


def _ipa(label: str) -> str | None:
    """Length, tone and secondary articulation are dropped; a sequence counts as its first symbol."""
    letters = unicodedata.normalize("NFD", label.replace("ç", "x"))
    bare = "".join(c for c in letters if unicodedata.category(c) in ("Ll", "Lo"))
    if bare.isascii() and len(bare) > 1 and bare not in _FROM_IPA and (_arpabet(bare) or len(bare) > 3):
        return None
    return _FROM_IPA.get(bare) or _FROM_IPA.get(bare[:1])
