"""Child processes that cannot outlive their time limit, or whoever started them."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil


def supervise(
    command: Sequence[str], request: str, log: Path, seconds: float, environment: Mapping[str, str]
) -> int | None:
    """The exit status, or None after `seconds`. `request` is a line for standard input, which stays open."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as file:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=subprocess.STDOUT,
            env=os.environ | environment,
            process_group=None if sys.platform == "win32" else 0,
            bufsize=0,
        )
    with process:
        try:
            assert process.stdin
            with suppress(BrokenPipeError):
                process.stdin.write(request.encode() + b"\n")
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            _end_group(process.pid, family(process.pid) if process.returncode is None else [])


def take_request() -> bytes:
    """In a child of `supervise`. From now on, it ends with all its children if its supervisor dies."""

    def watch() -> None:
        os.read(0, 1)
        _end_group(os.getpid(), family(os.getpid()))

    request = sys.stdin.buffer.readline()
    threading.Thread(target=watch, daemon=True).start()
    return request


@cache
def end_with(owner: int) -> None:
    """End this worker when its parent `owner` does. A pool's workers would wait for tasks for ever."""

    def watch() -> None:
        while os.getppid() == owner:
            time.sleep(0.2)
        os._exit(1)

    if sys.platform != "win32":
        threading.Thread(target=watch, daemon=True).start()


def family(pid: int) -> list[psutil.Process]:
    """A process's descendants, and last itself."""
    try:
        return [*(process := psutil.Process(pid)).children(recursive=True), process]
    except psutil.Error:
        return []


def _end_group(leader: int, members: Sequence[psutil.Process]) -> None:
    """Descendants may have left the group, and members may have lost their parent."""
    for process in members[:-1]:
        with suppress(psutil.Error):
            process.kill()
    with suppress(OSError, psutil.Error):
        if sys.platform != "win32":
            os.killpg(leader, signal.SIGKILL)
        elif members:
            members[-1].kill()
