import csv
import io
import re
import shutil
import subprocess

import numpy as np
import pytest

from tests.results.made import noisy, result, saved, shifted
from tfgeval.notices import Notice

CLIPS = noisy(np.random.default_rng(0), [50] * 4, frame_sd=0.1)
ABOUT = {
    "psnr": {"label": "PSNR", "aspect": "picture", "summary": "."},
    "lse_d": {
        "label": "Sync-D",
        "aspect": "sync",
        "summary": ".",
        "direction": "lower",
        "unit": "",
        "reference": 7,
    },
}


def run(name, by):
    return result(name, ABOUT, psnr=shifted(CLIPS, by), lse_d=shifted(CLIPS, by - 22))


def cells(markdown):
    rows = [line.strip("|").split("|") for line in markdown.splitlines() if line.startswith("|")]
    return {row[0].strip(): [cell.strip() for cell in row[1:]] for row in rows}


def marks(row):
    return ["best" if "**" in cell else "second" if "<ins>" in cell else "" for cell in row]


def test_one_table_with_the_fields_names_the_real_row_and_the_signatures(cli, tmp_path):
    files = saved(tmp_path, run("a", 1), run("b", 0), run("c", 2))
    out = cli("table", *files[:2], f"Ours={files[2]}", "--format", "markdown")[1]
    table = cells(out)
    assert [name for name in table if "--" not in name] == ["System", "Real video", "a", "b", "Ours"]
    assert (table["System"], table["Real video"]) == (["Sync-D ↓", "PSNR (dB) ↑"], ["7.00", "\N{EN DASH}"])
    assert [marks(table[name]) for name in ("a", "b", "Ours")] == [["second"] * 2, ["best", ""], ["", "best"]]
    assert out.splitlines()[-1] == r"- Signatures: lse_d\|v1, psnr\|v1"


def test_csv_holds_whole_numbers_and_intervals_on_request(cli, tmp_path):
    one = run("a", 1)
    arguments = ["table", *saved(tmp_path, one), "--metrics", "psnr", "--format", "csv"]
    assert cli(*arguments)[1] == f"System,PSNR (dB)\na,{one.metrics['psnr'].value}\n"
    (row,) = csv.DictReader(io.StringIO(cli(*arguments, "--intervals")[1]))
    assert (float(row["PSNR (dB) low"]), float(row["PSNR (dB) high"])) == one.metrics["psnr"].ci95


def test_neither_the_real_video_nor_a_frozen_photo_is_marked(cli, tmp_path):
    real, photo = run("truth", 9), run("photo", 5)
    for clip in real.clips.values():
        clip.generated = clip.reference
    photo.notices = [
        Notice(code="still_picture", clip=clip, message="/home/me/a.mp4 is still.") for clip in CLIPS
    ]
    files = saved(tmp_path, run("a", 1), photo, run("b", 0), real)
    _, out, err = cli("table", *files, "--format", "markdown")
    table = cells(out)
    assert list(table)[2:] == ["truth", "a", "photo", "b"]
    assert [marks(table[name])[1] for name in ("truth", "photo", "a", "b")] == ["", "", "best", "second"]
    assert "Not ranked: photo (it is a still picture)" in out
    assert "/home/me" in err and "/home/me" not in out


def test_a_broad_protocol_gives_its_main_metrics_and_the_scores_lead(cli, tmp_path):
    one = result("a", **dict.fromkeys(["psnr_mouth", "psnr", "motion_score", "sync_score"], CLIPS))
    for metric in one.metrics.values():
        metric.summary, metric.unit = ".", ""
    for protocol, columns in [("fast", "psnr"), ("mine", "psnr_mouth,psnr")]:
        one.protocol.name = protocol
        out = cli("table", *saved(tmp_path, one), "--format", "csv")[1]
        assert out.splitlines()[0] == f"System,sync_score,motion_score,{columns}"


def test_a_column_without_a_target_has_one_note_and_a_sparse_one_is_left_out(cli, tmp_path):
    about = {"head_diversity": {"direction": "reference", "label": "Diversity", "summary": "."}}
    runs = [result(name, about, head_diversity=shifted(CLIPS, by)) for by, name in enumerate("ab")]
    runs.append(result("c", about, head_diversity=CLIPS, coarticulation=CLIPS))
    for one in runs:
        one.protocol.name = one.task = "one-shot"
    out = cli("table", *saved(tmp_path, *runs), "--format", "markdown")[1]
    assert cells(out)["System"] == ["Diversity (dB) →real"]
    assert out.count("ranked") == 1 and "**" not in out


def test_unlike_results_make_no_table(cli, tmp_path):
    other = run("b", 0)
    other.task = "cross-driven"
    status, _, err = cli("table", *saved(tmp_path, run("a", 1), other))
    assert status == 2 and "one task" in err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("page", ["onecolumn", "twocolumn"])
def test_latex_for_8_systems_by_10_metrics_fits_the_page(cli, tmp_path, page):
    names = [f"metric_{index}" for index in range(10)]
    about = {name: {"signature": f"{name}|v1|{'feature1+' * 14}read1|net=0123456789"} for name in names}
    runs = [
        result(f"VideoReTalking_{by}", about, **dict.fromkeys(names, shifted(CLIPS, by))) for by in range(8)
    ]
    assert cli("table", *saved(tmp_path, *runs), "--intervals", "-o", tmp_path / "table.tex")[0] == 0
    source = (tmp_path / "table.tex").read_text()
    assert [source.count(mark) for mark in (r"\begin{tabular}", r"\textbf", r"\underline")] == [1, 10, 10]
    preamble = rf"\documentclass[{page}]{{article}}\usepackage{{booktabs,graphicx}}"
    (tmp_path / "paper.tex").write_text(preamble + r"\begin{document}\input{table}\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert re.findall("Overfull.*|Float too large.*", done.stdout) == []
