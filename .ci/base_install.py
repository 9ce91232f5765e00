"""Install the wheel in a new environment, and check that it is light and gives release 0.1.0's scores.

python3 .ci/base_install.py [WHAT PIP INSTALLS, such as a git URL]
"""

import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_MEGABYTES = 900
UNWANTED = ("torch", "opencv", "pandas", "plotly", "nvidia", "transformers")
RELEASED = {
    "psnr": 34.312978,
    "psnr_face": 30.574138,
    "psnr_mouth": 27.973762,
    "ssim": 0.953869,
    "ssim_face": 0.913967,
    "ssim_mouth": 0.833766,
    "lpips_vgg": 0.118533,
    "fid_tv": 17.969897,
}
"""Of `tfgeval score examples/demo`, where the stand-ins take the place of `lpips` and `fid`."""


def output_of(*command: object, folder: Path) -> str:
    environment = os.environ | {"TFGEVAL_CACHE": str(folder / "cache"), "PYTHONPATH": ""}
    done = subprocess.run(
        list(map(str, command)), cwd=folder, env=environment, stdout=subprocess.PIPE, check=True
    )
    return done.stdout.decode()


def install(folder: Path) -> Path:
    """The environment's Python. Whatever has no wheel is refused, since it might need a compiler."""
    venv.create(folder / "base", with_pip=True)
    python = folder / "base" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    source = sys.argv[1:] or [
        shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    ]
    output_of(python, "-m", "pip", "install", "--quiet", "--only-binary=:all:", *source, folder=folder)
    return python


def faults_of_install(python: Path, folder: Path) -> list[str]:
    megabytes = sum(path.lstat().st_size for path in (folder / "base").rglob("*")) / 1e6
    print(f"The base install takes {megabytes:.0f} MB.")
    packages = output_of(python, "-m", "pip", "list", "--format=freeze", folder=folder).lower().split()
    faults = [f"{package} is installed" for package in packages if package.startswith(UNWANTED)]
    return faults + [f"it is over {MOST_MEGABYTES} MB"] * (megabytes > MOST_MEGABYTES)


def faults_of_scores(python: Path, folder: Path) -> list[str]:
    command = python, "-m", "tfgeval", "score", ROOT / "examples/demo", "--device=cpu", "--json"
    metrics = json.loads(output_of(*command, folder=folder))["metrics"]
    if absent := [name for name in RELEASED if name not in metrics]:
        stand_ins = output_of(*command, "--protocol=standard", f"--metrics={','.join(absent)}", folder=folder)
        metrics |= json.loads(stand_ins)["metrics"]
    return [
        f"{name} is {metrics[name]['value']}, not {expected}"
        for name, expected in RELEASED.items()
        if not math.isclose(metrics[name]["value"] or math.nan, expected, rel_tol=1e-4)
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        python = install(Path(scratch))
        faults = faults_of_install(python, Path(scratch)) + faults_of_scores(python, Path(scratch))
    sys.exit("The base install fails: " + "; ".join(faults) if faults else 0)
