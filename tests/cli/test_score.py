"""The public contract of `score` and `check`: output, exit status and timings."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import tfgeval
from tests.footage import DEMO, MADE, REAL, place, values
from tfgeval.metrics.catalogue import catalogue
from tfgeval.protocol import load_protocol, shipped


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_json_is_the_result_file_and_the_python_result(cli, tmp_path):
    status, out, _ = cli(
        "score", DEMO, "--metrics", "psnr,ssim", "--json", "-o", tmp_path / "new" / "result.json"
    )
    result = strict(out)
    assert (status, out) == (0, (tmp_path / "new" / "result.json").read_text())
    assert (result["format"], result["notices"], result["clips"]["boats"]["frames"]) == (1, [], 110)
    psnr = result["metrics"]["psnr"]
    assert psnr["ci95"][0] < psnr["value"] < psnr["ci95"][1]
    assert (psnr["clips"], psnr["signature"]) == (3, "psnr|v1|read1+psnr1")
    assert tfgeval.load_result(tmp_path / "new" / "result.json") == tfgeval.score(
        DEMO, metrics=["psnr", "ssim"]
    )


def test_the_table_gives_unit_direction_and_interval(cli):
    psnr = tfgeval.score(DEMO, metrics="psnr").metrics["psnr"]
    row = next(line for line in cli("score", DEMO, "--metrics", "psnr")[1].splitlines() if "dB" in line)
    low, high = psnr.ci95
    assert " ".join(row.split()) == f"Picture psnr {psnr.value:.2f} dB higher [{low:.2f}, {high:.2f}] 3"


def test_several_runs_give_a_list_and_a_folder_of_results(cli, tmp_path):
    runs = [place(MADE, tmp_path / system / "out.mp4") for system in "ab"]
    arguments = ["score", *runs, "--ref", REAL, "--metrics", "psnr"]
    assert [
        result["name"] for result in strict(cli(*arguments, "--json", "-o", tmp_path / "results")[1])
    ] == [
        "out",
        "out-2",
    ]
    assert sorted(path.name for path in (tmp_path / "results").iterdir()) == ["out-2.json", "out.json"]
    assert cli(*arguments, "-o", tmp_path / "one.json")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "does not exist"),
        ([DEMO, "--ref", "nowhere"], "does not exist"),
        ([DEMO, "--metrics", "pnsr"], "Did you mean 'psnr'"),
        ([DEMO, "--metrics", ""], "is empty"),
        ([DEMO, "--protocol", "fats"], "Did you mean 'fast'"),
        ([DEMO, "--protocol", "mine.toml"], "does not exist"),
        ([DEMO, "--colour"], "No such option"),
        ([DEMO, "--task", "dubbing"], "cross-driven"),
        ([DEMO, "--panel", "3/2"], "second of three"),
        ([DEMO, "--device", "tpu"], "Unknown device"),
        ([DEMO, "--device", "cuda:99"], "no such GPU"),
        ([DEMO, "--weights", "alexnet"], "NAME=FILE"),
        ([DEMO, "--weights", f"alex={REAL}"], "Did you mean 'alexnet'"),
        ([DEMO, "-o", REAL / "result.json"], "cannot be written"),
        ([MADE, "--metrics", "psnr"], "needs a reference"),
    ],
)
def test_bad_input_gives_a_message_and_status_2(cli, arguments, words):
    status, _, err = cli("score", *arguments)
    assert status == 2
    assert words in err


@pytest.mark.parametrize("command", [["score", "--metrics", "psnr"], ["check"]])
@pytest.mark.parametrize(("files", "code"), [([], "no_clips"), (["a.mp4"], "unreadable")])
def test_nothing_to_score_still_prints_its_json(cli, tmp_path, command, files, code):
    for name in files:
        (tmp_path / name).write_text("not a video")
    status, out, err = cli(*command, tmp_path, "--json")
    assert (status, [notice["code"] for notice in strict(out)["notices"]]) == (2, [code])
    assert str(tmp_path) in err


def test_an_unknown_option_from_python_is_an_error():
    with pytest.raises(tfgeval.InputError, match="Did you mean 'shift'"):
        tfgeval.score(DEMO, shfit=1)


def test_check_shows_the_pairs_and_keeps_names_as_text(cli, tmp_path):
    made = place(MADE, tmp_path / "[red]\x1b[2J:smile:.mp4")
    status, out, _ = cli("check", made, "--ref", REAL)
    assert status == 0
    assert "[red]\\x1b[2J:smile:" in out
    assert "\x1b" not in out
    assert "288x288, 110 at 25 fps, bt601 (tag)" in out


def timings(tmp_path, document):
    place(MADE, tmp_path / "a.mp4")
    (tmp_path / "timing.json").write_text(json.dumps(document))
    return tfgeval.score(tmp_path, metrics="fps,latency,latency_p95,train_time,peak_memory")


@pytest.mark.parametrize(
    "document",
    [
        {
            "fps": 22,
            "latency_median_ms": 45,
            "latency_p95_ms": 60,
            "train_time_s": 5400,
            "peak_memory_mb": 2200,
        },
        {
            "FPS": "22",
            "Latency": {"median_s": 0.045, "p95": "60 ms"},
            "Train time": "1.5 h",
            "peak-memory": "2.2GB",
        },
    ],
)
def test_timings_in_any_stated_unit(tmp_path, document):
    result = timings(tmp_path, document | {"hardware": "RTX 3090"})
    expected = {"fps": 22, "latency": 45, "latency_p95": 60, "train_time": 5400, "peak_memory": 2200}
    assert values(result) == pytest.approx(expected)
    assert result.metrics["fps"].conditions.startswith(
        "reported by the system; hardware: RTX 3090; warmup: not"
    )


def test_a_timing_file_typed_by_hand(tmp_path):
    place(MADE, tmp_path / "a.mp4")
    (tmp_path / "timing.json").write_text('// lab machine\r\n{"fps":\u00a022.5,}', encoding="utf-16")
    assert values(tfgeval.score(tmp_path, metrics="fps")) == {"fps": 22.5}


def test_a_timing_without_a_unit_or_a_number_is_null(tmp_path):
    metrics = timings(tmp_path, {"fps": -3, "latency": 45, "train_time_s": True}).metrics
    assert all(metric.value is None for metric in metrics.values())
    assert "name the key latency_ms" in metrics["latency"].reason


def test_the_shipped_protocols():
    protocols = {name: load_protocol(name, Path()) for name in shipped()}
    assert set(protocols["standard"].metrics) == {
        *protocols["fast"].metrics,
        "lpips",
        "fid",
        "fvd",
        "lse_c",
        "lse_d",
        *("brow_dynamics", "pose_error", "lmd_face", "expression_fid"),
    }
    assert protocols["one-shot"].options.task == "one-shot"
    assert protocols["paper"].metrics[:7] == ["psnr", "lpips", "lmd", "fid", "ssim", "lse_c", "lse_d"]
    assert not protocols["paper"].fallbacks
    assert not any("identity" in protocol.metrics for protocol in protocols.values())


def test_every_metric_is_in_the_manual():
    manual = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").rglob("*.md"))
    assert [name for name in catalogue() if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    ("code", "light"),
    [
        ("from tfgeval.cli.main import build_app; build_app()", ["numpy", "pydantic", "rich.console"]),
        (
            "import tfgeval.scoring, tfgeval.metrics.catalogue as m; m.catalogue()",
            ["av", "scipy", "numba", "cv2"],
        ),
    ],
)
def test_start_up_imports_nothing_heavy(code, light):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"torch", *light} & set(loaded.split())
