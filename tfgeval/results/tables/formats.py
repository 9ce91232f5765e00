"""Tables for the terminal, Markdown, CSV and LaTeX (booktabs). In each, users' text stays text.

>>> print(render([Table(["System", "PSNR"], [["a_1", number(33.126, 2)]])], "csv"), end="")
System,PSNR
a_1,33.126
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Format = Literal["text", "markdown", "csv", "latex"]
MISSING = "\N{EN DASH}"
MOST_DECIMALS = 6
"""A value that needs more is written with an exponent."""
LATEX_ROWS = 36
"""A float cannot break across pages, so a longer table becomes several."""


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    """What CSV holds in place of the text. Columns with values are set flush right."""
    bold: bool = False


Value = Cell | str | int | float | None


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    title: str = ""
    notes: Sequence[str] = ()
    """Lines below the table. CSV leaves them out."""


def number(
    value: float | None, digits: int, interval: tuple[float, float] | None = None, sign: str = ""
) -> Cell:
    """A value with fixed decimals and any interval. `sign="+"` is for differences."""
    if value is None:
        return Cell(MISSING)
    shape = f"{sign}z.{digits}f" if digits <= MOST_DECIMALS else f"{sign}z.3e"
    span = f" [{interval[0]:{shape}}, {interval[1]:{shape}}]" if interval else ""
    return Cell(f"{value:{shape}}{span}", value)


def render(tables: Iterable[Table], form: Format = "text") -> str:
    """The tables one below another."""
    tables = list(tables)
    if form == "csv":
        return "\n".join(_csv(table, titled=len(tables) > 1) for table in tables)
    return "\n".join(map({"text": _text, "markdown": _markdown, "latex": _latex}[form], tables))


def one_line(text: str) -> str:
    """`text` with line breaks, control characters and direction overrides spelt out."""
    unsafe = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    return re.sub(unsafe, lambda found: ascii(found[0])[1:-1], text)


def markdown_text(text: str) -> str:
    """Also breaks up what GitHub would turn into a link, a mention, an emoji or a formula."""
    marks = (
        r"[\\`*<>|~&$@#]|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.|^[-+=]\B|(?<=\d)[.)](?= )"
    )
    return re.sub(marks, lambda found: "\\" + found[0], one_line(text))


def latex_text(text: str) -> str:
    """For plain pdfLaTeX. A character that it has no glyph for is written as its code point."""
    spelt = "".join(map(_latex_character, unicodedata.normalize("NFC", one_line(text))))
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<![^\s{])-(?=\d)|(?<=\{\[\})-(?=\d)", "$-$", spelt)).replace(
        "\0", "--"
    )


def _cell(value: Value) -> Cell:
    if isinstance(value, Cell):
        return value
    if value is None or isinstance(value, str):
        return Cell(MISSING if value is None else value)
    return Cell(str(value) if isinstance(value, int) else f"{value:.6g}", value)


def _grid(table: Table, escape: Callable[[str], str], bold: str = "{}") -> list[list[str]]:
    rows = [map(_cell, row) for row in [table.columns, *table.rows]]
    return [[(bold if cell.bold else "{}").format(escape(cell.text)) for cell in row] for row in rows]


def _flush_right(table: Table) -> list[bool]:
    return [
        any(_cell(row[index]).value is not None for row in table.rows) for index in range(len(table.columns))
    ]


def _padded(table: Table, grid: list[list[str]]) -> tuple[list[list[str]], list[int]]:
    from rich.cells import cell_len

    def pad(text: str, width: int, right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if right else text + space

    widths = [max(3, *map(cell_len, column)) for column in zip(*grid, strict=True)]
    sides = _flush_right(table)
    return [list(map(pad, row, widths, sides)) for row in grid], widths


def _text(table: Table) -> str:
    (header, *rows), widths = _padded(table, _grid(table, one_line))
    lines = ["  ".join(row).rstrip() for row in [header, ["-" * width for width in widths], *rows]]
    title = [one_line(table.title)] if table.title else []
    return "\n".join([*title, *lines, *map(one_line, table.notes)]) + "\n"


def _markdown(table: Table) -> str:
    (header, *rows), widths = _padded(table, _grid(table, markdown_text, "**{}**"))
    rule = ["-" * (width - 1) + "-:"[right] for width, right in zip(widths, _flush_right(table), strict=True)]
    parts = [
        f"### {markdown_text(table.title)}" if table.title else "",
        "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]),
        "\n".join(f"- {markdown_text(note)}" for note in table.notes),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _csv_field(value: Value) -> str | float:
    cell = _cell(value)
    if cell.value is not None:
        return cell.value
    text = "" if cell.text == MISSING else one_line(cell.text)
    # Spreadsheets in many locales split at semicolons, so a formula may also start after one.
    return re.sub(r"(^|;)(?=[\s\"]*[-=+@\uff0b\uff0d\uff1d\uff20])", r"\1'", text)


def _csv(table: Table, titled: bool) -> str:
    out = io.StringIO()
    title = [[table.title]] if titled and table.title else []
    csv.writer(out, lineterminator="\n").writerows(
        map(_csv_field, row) for row in [*title, table.columns, *table.rows]
    )
    return out.getvalue()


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
    MISSING: "\0",
}  # fmt: skip
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def _latex(table: Table) -> str:
    header, *rows = ("    " + " & ".join(row) + r" \\" for row in _grid(table, latex_text, "\\textbf{{{}}}"))
    sides = "".join("lr"[right] for right in _flush_right(table))
    lines = ["% Needs \\usepackage{booktabs}"]
    for start in range(0, len(rows) or 1, LATEX_ROWS):
        title = latex_text(table.title) + (" (continued)" if start else "")
        notes = table.notes if start + LATEX_ROWS >= len(rows) else ()
        lines += [
            r"\begin{table}[htbp]",
            r"  \centering\footnotesize\setlength{\tabcolsep}{4pt}",
            *([rf"  \caption{{{title}}}\smallskip"] if table.title else []),
            rf"  \makebox[\linewidth]{{\begin{{tabular}}{{{sides}}}",
            *[
                r"    \toprule",
                header,
                r"    \midrule",
                *rows[start : start + LATEX_ROWS],
                r"    \bottomrule",
            ],
            r"  \end{tabular}}",
            *(rf"  \par\smallskip\parbox{{\linewidth}}{{\scriptsize {latex_text(note)}}}" for note in notes),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"
