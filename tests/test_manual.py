"""The manual's commands and examples run as they are written."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.footage import DEMO

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(DEMO, tmp_path / "examples" / "demo")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_tutorial(clone, cli, need):
    need("face_mesh", "person_mask")
    printed = ""
    for line in "".join(blocks("tutorial.md", "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "tfgeval":
            status, out, err = cli(*arguments)
            assert status == line.endswith("# fails"), (line, err)
            printed += out
        else:
            subprocess.run([program, *arguments], check=True)
    assert "no problem found" in printed
    assert "boats" in printed.partition("Clips with problems")[2].splitlines()[1]
    assert "\\textbf" in (clone / "table.tex").read_text("utf-8")
    assert "<html" in (clone / "report.html").read_text("utf-8")


def test_the_first_metric_of_ones_own(clone, capsys):
    exec(blocks("own-metric.md", "python")[0], {"__name__": "example"})
    assert 50 < float(capsys.readouterr().out) < 200
