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

POLL_SECONDS = 0.2


def supervise(
    command: Sequence[str], request: str, log: Path, seconds: float, environment: Mapping[str, str]
) -> int | None:
    """The exit status, or None after `seconds`. `request` is its standard input."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as file:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=subprocess.STDOUT,
            env=os.environ | environment,
            process_group=None if sys.platform == "win32" else 0,
        )
    with process:
        try:
            process.communicate(request.encode(), seconds)
            return process.returncode
        except subprocess.TimeoutExpired:
            return None
        finally:
            _end_group(process.pid, family(process.pid) if process.returncode is None else [])


@cache
def end_with(owner: int, descendants: bool = False) -> None:
    """End this process when the process `owner` does. A pool's workers would wait for tasks for ever.

    It polls: on Windows, a thread that waits on standard input blocks the loading of libraries.
    """

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(owner)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        if descendants:
            _end_group(os.getpid(), family(os.getpid()))
        os._exit(1)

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
