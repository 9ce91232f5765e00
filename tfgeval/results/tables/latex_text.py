"""Any text as LaTeX that plain pdfLaTeX prints."""

import re
import unicodedata

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*'"},
    **{
        mark: f"\\{name}{{}}"
        for mark, name in {
            "\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless",
            ">": "textgreater", "|": "textbar", "`": "textasciigrave", "ß": "ss", "ø": "o", "Ø": "O",
            "æ": "ae", "Æ": "AE", "ł": "l", "Ł": "L", "†": "dag", "°": "textdegree",
        }.items()
    },
    **{
        mark: f"$\\{name}$"
        for mark, name in {
            "↑": "uparrow", "↓": "downarrow", "→": "rightarrow", "±": "pm", "≈": "approx", "β": "beta",
            "\N{MULTIPLICATION SIGN}": "times", "Δ": "Delta", "≤": "leq", "≥": "geq", "µ": "mu",
        }.items()
    },
    '"': '\\texttt{"}',
    "²": "$^2$",
    "\N{EN DASH}": "\0",
}  # fmt: skip
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def latex_text(line: str) -> str:
    """One line without control characters. A character that has no glyph is written as its code point."""
    spelt = "".join(map(_latex_character, unicodedata.normalize("NFC", line)))
    with_minus = re.sub(r"(?<![^\s{])-(?=\d)|(?<=\{\[\})-(?=\d)", "$-$", spelt)
    return re.sub(r"-(?=-)", "-{}", with_minus).replace("\0", "--")


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
