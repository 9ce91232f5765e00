"""Tables for the terminal, Markdown, CSV and LaTeX (booktabs). In each, users' text stays text.

>>> print(render([Table(["System", "PSNR"], [["a_1", number(33.126, 2)]])], "csv"), end="")
System,PSNR
a_1,33.126
"""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tfgeval.results.tables.latex_text import latex_text

Format = Literal["text", "markdown", "csv", "latex"]
MISSING = "\N{EN DASH}"
MOST_DECIMALS = 6
"""A value that needs more is written with an exponent."""
LATEX_ROWS = 36
"""A float cannot break across pages, so a longer table becomes several."""
WIDE_COLUMNS = 6
"""In LaTeX, a table with more spans both columns of a page and has its headings wrapped."""
HEADING_WIDTH = 9
LONG_NOTE = 400
"""In LaTeX, a note of more characters is set in the smallest type."""
_BOLD, _UNDERLINE = "\x1b[1m{}\x1b[0m", "\x1b[4m{}\x1b[0m"


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    """What CSV holds in place of the text. Columns with values are set flush right."""
    bold: bool = False
    underline: bool = False
    small: bool = False
    """In LaTeX, in smaller type."""
    interval: tuple[float, float] | None = None
    """The one that the text shows."""


Value = Cell | str | int | float | None


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    title: str = ""
    notes: Sequence[str] = ()
    """Lines below the table. CSV leaves them out."""
    breaks: Collection[int] = ()
    """The rows that start a new part: below an empty line in text, and below a rule in LaTeX."""


def number(
    value: float | None, digits: int, interval: tuple[float, float] | None = None, sign: str = ""
) -> Cell:
    """A value with fixed decimals and any interval. `sign="+"` is for differences."""
    if value is None:
        return Cell(MISSING)
    shape = f"{sign}z.{digits}f" if digits <= MOST_DECIMALS else f"{sign}z.3e"
    span = f" [{interval[0]:{shape}}, {interval[1]:{shape}}]" if interval else ""
    return Cell(f"{value:{shape}}{span}", value, interval=interval)


def render(tables: Iterable[Table], form: Format = "text", styled: bool = False) -> str:
    """The tables one below another. `styled` text has a terminal's codes for bold and underlined cells."""
    tables = list(tables)
    if form == "text":
        return "\n".join(_text(table, styled) for table in tables)
    if form == "csv":
        return "\n".join(_csv(table, titled=len(tables) > 1) for table in tables)
    return "\n".join(map(_markdown if form == "markdown" else _latex, tables))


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


def _cell(value: Value) -> Cell:
    if isinstance(value, Cell):
        return value
    if value is None or isinstance(value, str):
        return Cell(MISSING if value is None else value)
    return Cell(str(value) if isinstance(value, int) else f"{value:.6g}", value)


def _grid(
    table: Table, escape: Callable[[str], str], bold: str = "{}", underline: str = "{}", small: str = "{}"
) -> list[list[str]]:
    def marked(cell: Cell) -> str:
        shape = bold if cell.bold else underline if cell.underline else small if cell.small else "{}"
        return shape.format(escape(cell.text))

    return [[marked(_cell(value)) for value in row] for row in [table.columns, *table.rows]]


def _flush_right(table: Table) -> list[bool]:
    return [
        any(_cell(row[index]).value is not None for row in table.rows) for index in range(len(table.columns))
    ]


def _padded(table: Table, grid: list[list[str]]) -> tuple[list[list[str]], list[int]]:
    def pad(text: str, width: int, right: bool) -> str:
        space = " " * (width - _width(text))
        return space + text if right else text + space

    widths = [max(3, *map(_width, column)) for column in zip(*grid, strict=True)]
    sides = _flush_right(table)
    return [list(map(pad, row, widths, sides)) for row in grid], widths


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(re.sub(r"\x1b\[\dm", "", text))


def _text(table: Table, styled: bool) -> str:
    bold, underline = (_BOLD, _UNDERLINE) if styled else ("{}", "{}")
    (header, *rows), widths = _padded(table, _grid(table, one_line, bold, underline))
    lines = [bold.format(one_line(table.title))] if table.title else []
    lines += ["  ".join(header), "  ".join("-" * width for width in widths)]
    for index, row in enumerate(rows):
        lines += [""] * (index in table.breaks) + ["  ".join(row)]
    return "\n".join([*map(str.rstrip, lines), *map(one_line, table.notes)]) + "\n"


def _markdown(table: Table) -> str:
    (header, *rows), widths = _padded(table, _grid(table, markdown_text, "**{}**", "<ins>{}</ins>"))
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


def _latex_line(text: str) -> str:
    return latex_text(one_line(text))


def _latex_note(note: str) -> str:
    """A signature has no spaces, and may be longer than the line."""
    breakable = re.sub(r"\+|\\textbar\{\}", r"\g<0>\\allowbreak{}", _latex_line(note))
    size = r"\tiny" if len(note) > LONG_NOTE else r"\scriptsize"
    return rf"\par\smallskip\parbox{{\linewidth}}{{{size}\raggedright {breakable}}}"


def _stacked(heading: str) -> str:
    """On as many lines as make it narrow. An arrow stays with the word before it."""
    glued = re.sub(r" (?=\S$)", "\N{NO-BREAK SPACE}", one_line(heading))
    wrapped = textwrap.wrap(glued, HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    lines = [_latex_line(line.replace("\N{NO-BREAK SPACE}", " ")) for line in wrapped]
    return r"\shortstack[r]{" + r"\\\strut ".join(lines) + "}" if len(lines) > 1 else "".join(lines)


def _latex(table: Table) -> str:
    wide = len(table.columns) > WIDE_COLUMNS
    header, *grid = _grid(table, _latex_line, r"\textbf{{{}}}", r"\underline{{{}}}", r"{{\tiny {}}}")
    rows = [r"\midrule " * (at in table.breaks) + " & ".join(row) + r" \\" for at, row in enumerate(grid)]
    heading = " & ".join(map(_stacked, table.columns) if wide else header) + r" \\"
    sides = "".join("lr"[right] for right in _flush_right(table))
    floats = []
    for start in range(0, len(rows) or 1, LATEX_ROWS):
        body = [r"\toprule", heading, r"\midrule", *rows[start : start + LATEX_ROWS], r"\bottomrule"]
        title = table.title + (" (continued)" if start and table.title else "")
        notes = table.notes if start + LATEX_ROWS >= len(rows) else ()
        floats.append(_float("table*" if wide else "table", title, sides, body, notes))
    return "% Needs \\usepackage{booktabs}. With graphicx, a wide table shrinks to fit.\n" + "".join(floats)


def _float(kind: str, title: str, sides: str, body: Sequence[str], notes: Sequence[str]) -> str:
    lines = [
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        r"\providecommand{\resizebox}[3]{\makebox[#1]{#3}}",
        *([rf"\caption{{{_latex_line(title)}}}\smallskip"] if title else []),
        rf"\sbox0{{\begin{{tabular}}{{{sides}}}",
        *(f"  {line}" for line in body),
        r"\end{tabular}}",
        r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
        *map(_latex_note, notes),
    ]
    return "\n  ".join([rf"\begin{{{kind}}}[htbp]", *lines]) + f"\n\\end{{{kind}}}\n"
