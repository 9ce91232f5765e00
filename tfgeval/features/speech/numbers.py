"""Whole numbers in English words.

>>> cardinal(1204), ordinal(22), year(1905)
('one thousand two hundred four', 'twenty second', 'nineteen oh five')
"""

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_IRREGULAR = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth", "nine": "ninth",
    "twelve": "twelfth",
}  # fmt: skip


def cardinal(number: int) -> str:
    if number < 20:
        return _SMALL[number]
    if number < 100:
        head, rest = _TENS[number // 10 - 2], number % 10
    else:
        scale = next(scale for scale in _SCALES if scale <= number)
        head, rest = f"{cardinal(number // scale)} {_SCALES[scale]}", number % scale
    return f"{head} {cardinal(rest)}" if rest else head


def ordinal(number: int) -> str:
    *words, last = cardinal(number).split()
    regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
    return " ".join([*words, _IRREGULAR.get(last, regular)])


def year(number: int) -> str:
    """A number of four digits, read in pairs."""
    century, rest = divmod(number, 100)
    if rest >= 10:
        return f"{cardinal(century)} {cardinal(rest)}"
    if century % 10 == 0:
        return cardinal(number)
    return f"{cardinal(century)} oh {cardinal(rest)}" if rest else f"{cardinal(century)} hundred"
