import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from platformdirs import macos, unix, windows

from tests.results.made import noisy, result, shifted

ROOT = Path(__file__).parents[1]
STEPS = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]


def documented_workflow():
    page = (ROOT / "docs/gate.md").read_text()
    return yaml.safe_load(page.split("```yaml\n")[1].split("```")[0].replace("\non:", '\n"on":'))


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_action_its_steps_and_the_documented_workflow(tmp_path):
    """It reads only an action's inputs and outputs, so the steps are also linted as a workflow."""
    (tmp_path / ".git").mkdir()
    (folder := tmp_path / ".github/workflows").mkdir(parents=True)
    action = yaml.safe_load(Path(shutil.copy(ROOT / "action.yml", tmp_path)).read_text())
    user = documented_workflow()
    (ours,) = [step for step in user["jobs"]["gate"]["steps"] if "tfgeval@" in step.get("uses", "")]
    ours["uses"] = "./"
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    own = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": STEPS}},
    }
    for name, workflow in [("user.yml", user), ("own.yml", own)]:
        (folder / name).write_text(yaml.safe_dump(workflow))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_input_is_pasted_into_a_script():
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.skipif(sys.platform == "win32", reason="the steps run in bash")
@pytest.mark.parametrize(("by", "status", "passed"), [(0, 0, "true"), (-3, 1, "false")])
def test_the_gate_step(tmp_path, by, status, passed):
    clips = noisy(np.random.default_rng(0), [30] * 3)
    result("old", m=clips).save(tmp_path / "base line.json")
    result("new", m=shifted(clips, by)).save(tmp_path / "new.json")
    given = {
        "BASELINE": "base line.json",
        "RESULT": "new.json",
        "RULES": "",
        "JUNIT": "j u.xml",
        "REPORT": "r.html",
    }
    runner = {"GITHUB_STEP_SUMMARY": "summary.md", "GITHUB_OUTPUT": "output"}
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-eo", "pipefail", "-c", STEPS[-1]["run"]]
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | given | runner | path).returncode == status
    assert (tmp_path / "output").read_text() == f"passed={passed}\n"
    assert all((tmp_path / name).stat().st_size for name in ["summary.md", "j u.xml", "r.html"])


def step(name):
    return next(step for step in STEPS if step.get("name", "").startswith(name))


@pytest.mark.skipif(sys.platform == "win32", reason="the steps run in bash")
@pytest.mark.parametrize("programs", ["bin", "Scripts"])
def test_the_install_step_finds_the_environment_s_programs_on_any_system(tmp_path, programs):
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\n[ "$2" = pip ] || {{ mkdir -p "$3/{programs}"; cp "$0" "$3/{programs}"; }}\n'
    )
    python.chmod(0o755)
    runner = {"PYTHON": str(python), "RUNNER_TEMP": "te mp", "GITHUB_ENV": "env", "GITHUB_ACTION_PATH": "."}
    subprocess.run(["bash", "-ec", step("Install")["run"]], cwd=tmp_path, env=os.environ | runner, check=True)
    assert (tmp_path / "env").read_text() == f"TFGEVAL_COMMAND=te mp/tfgeval/{programs}/tfgeval\n"


@pytest.mark.skipif(sys.platform == "win32", reason="it stands in for Windows' own folders")
def test_the_cache_step_keeps_each_system_s_cache_folder(monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setattr(windows, "get_win_folder", lambda _: str(Path.home() / "AppData/Local"))
    folders = [Path(system("tfgeval").user_cache_dir) for system in (unix.Unix, macos.MacOS, windows.Windows)]
    assert [Path(line).expanduser() for line in step("Keep")["with"]["path"].split()] == folders
