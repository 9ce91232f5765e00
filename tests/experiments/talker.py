"""An outside system with a known delay for each frame: talker.py AUDIO OUTPUT [KEY=VALUE ...].

Its frames are grey, at a level that follows the sound. Files in its folder make it misbehave.
"""

import array
import os
import struct
import subprocess
import sys
import time
import wave
from pathlib import Path

SIDE, FRAME = 32, 640


def bitmap(grey):
    pixels = bytes([grey]) * (3 * SIDE * SIDE)
    return b"BM" + struct.pack("<IHHIIHHHH", 26 + len(pixels), 0, 0, 26, 12, SIDE, SIDE, 1, 24) + pixels


def misbehave(fault):
    if fault == "crash":
        sys.exit("out of luck")
    if fault == "nothing":
        sys.exit(0)
    if fault == "hang":
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
        Path("pids").write_text(f"{os.getpid()} {child.pid}")
        time.sleep(300)


def main(audio, output, *pairs):
    stated = dict(pair.partition("=")[::2] for pair in pairs)
    delay, batch = float(stated.get("delay", 0)), int(stated.get("batch", 1))
    with Path("calls").open("a") as calls:
        calls.write(f"{sys.argv[1:]}\n")
    if (fault := Path(f"fault-{len(Path('calls').read_text().splitlines())}")).exists():
        misbehave(fault.read_text())
    ballast = b"x" * int(float(stated.get("megabytes", 0)) * 1e6)
    time.sleep(float(stated.get("loading", 0)))
    with wave.open(audio) as file:
        samples = array.array("h", file.readframes(file.getnframes()))
    count, begun = len(samples) // FRAME, time.perf_counter()
    for index in range(count):
        due = min((index // batch + 1) * batch, count) * delay
        time.sleep(max(begun + due - time.perf_counter(), 0))
        level = max(samples[index * FRAME : (index + 1) * FRAME]) // 128
        Path(output, f"{index:04}.bmp").write_bytes(bitmap(min(max(level, 0), 255)))
    return len(ballast)


if __name__ == "__main__":
    main(*sys.argv[1:])
