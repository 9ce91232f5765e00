"""How well a command with a known delay for each frame is timed: python -m benchmarks.outside_timing"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tfgeval.experiments.loading import load_system
from tfgeval.experiments.system import Split
from tfgeval.networks.runtime import Runtime

ROOT = Path(__file__).parents[1]
DELAY, LOADING = 0.04, 1
FRAMES = [
    str(ROOT / "tests/experiments/talker.py"),
    "{audio}",
    "{output}",
    f"delay={DELAY}",
    f"loading={LOADING}",
]
VIDEO = f"""
import sys, time, wave
begun, frames = time.perf_counter(), wave.open(sys.argv[1]).getnframes() // 640
from tfgeval.media.write import np, write_video, Path
write_video(Path(sys.argv[2]), np.zeros((frames, 32, 32, 3), np.uint8))
time.sleep(max(begun + {LOADING} + {DELAY} * frames - time.perf_counter(), 0))
"""
SYSTEMS = {
    "frames, one by one": ("frames", FRAMES),
    "frames, 8 at a time": ("frames", [*FRAMES, "batch=8"]),
    "frames, all at the end": ("frames", [*FRAMES, "batch=1000"]),
    "a video": ("mp4", ["-c", VIDEO, "{audio}", "{output}"]),
}


def timed(output: str, words: list[str], folder: Path) -> dict[str, float]:
    file, runtime = folder / "system.toml", Runtime()
    file.write_text(f'output = "{output}"\ncommand = {json.dumps([sys.executable, *words])}\n')
    system, split = load_system(str(file)), Split(held_out_seconds=4, test_seconds=4)
    corpus = system.open(ROOT / "examples/demo/reference", split, folder, runtime)
    system.render(corpus, folder, folder / "run", None, runtime)
    return json.loads((folder / "run/timing.json").read_text())


if __name__ == "__main__":
    for name, (output, words) in SYSTEMS.items():
        with TemporaryDirectory() as folder:
            timing = timed(output, words, Path(folder))
        print(
            f"{name}: {timing.get('fps')} fps of {1 / DELAY:g}, latency {timing.get('latency_median_ms')} ms"
        )
    print(timing["hardware"])
