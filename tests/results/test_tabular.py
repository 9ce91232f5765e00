import csv
import io
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.results.made import noisy, result, saved
from tfgeval.results.tables.formats import Table, number, one_line, render

NAMES = [
    "a b##c é",
    r"\input{x}$&%_^~",
    "[1]*",
    "=1+1",
    "<b>|`x`",
    "模型 🙂 ą",
    "a\nb\x1b[0m",
    "![a](b)",
    "--\"'",
]
TEXT = st.text("ab1 \n\t\\`*_{}[]()<>#+-=.!|&;:~$@\"',") | st.sampled_from(NAMES)


@given(TEXT)
def test_markdown_cells_stay_text(name):
    source = render([Table(["x", "y"], [[name, 1]])], "markdown")
    cells = [token for token in MarkdownIt("js-default").parse(source) if token.type == "inline"]
    assert len(cells) == 4
    assert {child.type for child in cells[2].children} <= {"text"}
    assert "".join(child.content for child in cells[2].children) == one_line(name).strip()


@given(TEXT)
def test_csv_holds_no_formula_but_keeps_negative_numbers(name):
    text = render([Table(["x", "y"], [[name, number(-1.25, 1)]])], "csv")
    _, (cell, value) = csv.reader(io.StringIO(text))
    assert float(value) == -1.25
    assert cell.replace("'", "") == one_line(name).replace("'", "")
    assert not any(part.lstrip(' "').startswith(tuple("=+-@")) for part in cell.split(";"))


def test_numbers():
    assert number(-0.001, 2, (-1, 2), "+").text == "+0.00 [-1.00, +2.00]"
    assert number(2.4472e-6, 10).text == "2.447e-06"


def test_text_is_aligned_and_cannot_drive_a_terminal():
    assert render([Table(["name", "n"], [["模型", 1], ["\x1b[m", 1000]])]).splitlines() == [
        "name       n",
        "------  ----",
        "模型       1",
        "\\x1b[m  1000",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_whatever_the_names(cli, tmp_path):
    random, metrics = np.random.default_rng(0), [f"metric_{index}" for index in range(7)]
    files = saved(tmp_path, *(result(name, **{m: noisy(random, [9] * 3) for m in metrics}) for name in NAMES))
    assert cli("compare", *files, "-o", tmp_path / "compare.tex")[0] == 0
    board = ["leaderboard", "show", "--board", tmp_path, "--reported", *files]
    assert cli(*board, "-o", tmp_path / "board.tex")[0] == 0
    body = r"\begin{document}\input{compare}\clearpage\input{board}\end{document}"
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\usepackage{booktabs}" + body)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout
