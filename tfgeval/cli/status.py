"""The exit status: 0 when done, 1 for a failed gate and nothing else, 2 for all other failures."""

import atexit
import ctypes
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from tfgeval.errors import InputError, NoValue

_INTERRUPTED = 130


class GateFailed(Exception):
    """The one way to status 1."""


def status_of(command: Callable[[], object], arguments: Sequence[str]) -> int:
    """Run a command, and say on standard error why it failed."""
    try:
        command()
    except GateFailed:
        return 1
    except SystemExit as stop:  # Typer and Rich exit with 1 when the output's reader has left
        return _INTERRUPTED if stop.code == _INTERRUPTED else 2 if stop.code else 0
    except Exception as error:
        with suppress(Exception):
            _complain(_explained(error, arguments))
        return 2
    return 0


def _explained(error: Exception, arguments: Sequence[str]) -> str:
    if isinstance(error, InputError | NoValue):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Try fewer --jobs, a smaller --batch-size or fewer clips at once."
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}. Check the path and the free space."
    if str(error).startswith("Symlink loop"):
        return f"{error}. Remove the link that leads back to itself."
    if str(error).startswith("Could not determine home"):
        typed = next((word for word in arguments if "~" in word), "A path")
        return f"{typed} starts with the ~ of a user who does not exist. Write the path in full."
    details = "".join(traceback.format_exception(error))
    return f"tfgeval stopped unexpectedly. Please report it with these lines:\n{details}"


def _complain(message: str) -> None:
    from tfgeval.cli.terminal import printable

    sys.stderr.write(f"Error: {printable(message)}\n")


def reserve_status() -> Callable[[int], None]:
    """End this process with the status that is given to the returned function, and otherwise with 2.

    OpenBLAS calls C's `exit(1)` when memory runs out, past every handler of Python's. So C's `exit` is made
    to give 2, and Python's last exit handler leaves without it.
    """
    statuses = [2]
    if sys.platform != "win32":
        system = ctypes.CDLL(None)
        system["__cxa_atexit"](system["_exit"], ctypes.c_void_p(2), None)
        atexit.register(lambda: os._exit(statuses[-1]))
    return statuses.append


def flush_or_drop(stream: TextIO) -> None:
    """Text that cannot be delivered would change the status when Python exits."""
    try:
        stream.flush()
    except OSError:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
