"""Timing a whole Python process."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

LAUNCHER = """
import json, os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen([sys.executable, *sys.argv[1:]]).pid, 0)
cost = [time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20]
print("\\n" + json.dumps(cost))
sys.exit(status != 0)
"""
"""A child's peak memory starts from its parent's, so the parent must be small."""


@dataclass(frozen=True)
class Timed:
    output: str
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def beside(self, peer):
        """The cost, with how many times faster than `peer` it was."""
        wall = f"{self.seconds:6.1f} s ({peer.seconds / self.seconds:.2f}x)"
        cpu = f"CPU {self.cpu_seconds:6.1f} s ({peer.cpu_seconds / self.cpu_seconds:.2f}x)"
        return f"{wall}  {cpu}  {self.gigabytes:.2f} GB"


def timed(arguments, cache, **variables):
    """Run `python ARGUMENTS` with that feature cache, and any further environment variables."""
    command = [sys.executable, "-S", "-c", LAUNCHER, *map(str, arguments)]
    environment = {**os.environ, "TFGEVAL_CACHE": str(cache), **variables}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    output, cost = done.stdout.rstrip().rsplit("\n", 1)
    return Timed(output, *json.loads(cost))
